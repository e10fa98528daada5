from sklearn.dummy import DummyClassifier, DummyRegressor

from qmlbench.models.base import Model, Run


class Constant(Model):
    """The most frequent class, or the mean label."""

    def estimator(self, run: Run) -> DummyClassifier | DummyRegressor:
        return DummyClassifier(strategy="prior") if run.classes else DummyRegressor()
