from typing import Any

from qmlbench.models.base import Model, Run


class Constant(Model):
    """The most frequent class, or the mean label."""

    def estimator(self, run: Run) -> Any:
        from sklearn.dummy import DummyClassifier, DummyRegressor

        return DummyClassifier(strategy="prior") if run.classes else DummyRegressor()
