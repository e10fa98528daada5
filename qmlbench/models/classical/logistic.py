from typing import Any

from pydantic import PositiveFloat

from qmlbench.models.base import Model, Run


class Logistic(Model):
    """Logistic regression, or ridge regression for a numeric label."""

    C: PositiveFloat = 1.0
    """Inverse strength of the L2 penalty."""

    space = {"C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000]}

    def estimator(self, run: Run) -> Any:
        from sklearn.linear_model import LogisticRegression, Ridge

        return LogisticRegression(C=self.C, max_iter=1000) if run.classes else Ridge(1 / self.C)
