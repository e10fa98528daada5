from typing import Any

from pydantic import PositiveFloat

from qmlbench.models.base import Model, Run, Space, Workload
from qmlbench.models.classical.targets import on_standard_labels


class RbfSvm(Model):
    """A support vector machine on the kernel exp(−γ‖x − x′‖²)."""

    C: PositiveFloat = 1.0
    """Inverse strength of the penalty."""
    gamma: PositiveFloat | None = None
    """γ itself, in place of `gamma_factor`."""
    gamma_factor: PositiveFloat = 1.0
    """γ times the number of features, which suits standardised inputs of any width."""

    space = {"C": [0.1, 1, 10, 100, 1000], "gamma_factor": [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]}

    def default_space(self, run: Run) -> Space:
        gamma_given = self.gamma is not None or "gamma" in self.search
        return {"C": self.space["C"]} if gamma_given else self.space

    def estimator(self, run: Run) -> Any:
        from sklearn.svm import SVC, SVR

        settings = {"C": self.C, "gamma": self.gamma or self.gamma_factor / run.features}
        return SVC(**settings) if run.classes else on_standard_labels(SVR(**settings))

    def workload(self, run: Run, predictions: int) -> Workload:
        return Workload(seconds=0.003 + 4e-8 * run.train_size**2)
