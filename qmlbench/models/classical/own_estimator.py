from typing import Any

from pydantic import Field
from sklearn.base import clone, is_classifier, is_regressor

from qmlbench.core.errors import InputError
from qmlbench.core.usercode import Reference, load_reference
from qmlbench.models.base import Model, Run, Workload


class OwnEstimator(Model):
    """Any scikit-learn estimator. `search` takes its parameters by their own names."""

    users_code = True

    source: Reference = Field(alias="estimator")
    """A class, an instance or a function that returns one: `file.py:name` or `module:name`."""
    params: dict[str, Any] = {}
    """Parameters that are not searched."""

    def estimator(self, run: Run) -> Any:
        found = load_reference(self.source)
        estimator = (
            found() if isinstance(found, type) or not hasattr(found, "fit") else clone(found)
        )
        unseeded = {
            name: run.seed
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        return estimator.set_params(**{**unseeded, **self.params})

    def setting_path(self, name: str) -> list[str]:
        return [name] if name == "scaling" else ["params", name]

    def workload(self, run: Run, predictions: int) -> Workload:
        try:
            estimator = self.estimator(run)
            wrong_task = is_regressor(estimator) if run.classes else is_classifier(estimator)
        except InputError:
            raise
        except Exception as error:  # users' code can raise anything
            raise InputError(f"cannot build {self.source}: {error}") from None
        if wrong_task:
            raise InputError(f"{type(estimator).__name__} cannot do {run.task}.")
        return Workload(seconds=0.05)
