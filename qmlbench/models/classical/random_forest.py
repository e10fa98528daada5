from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from qmlbench.models.base import Model, Run, Workload


class RandomForest(Model):
    """The mean of deep trees, each grown on a bootstrap sample."""

    trees: PositiveInt = 100
    """Trees in the forest."""
    max_features: Literal["sqrt"] | Annotated[float, Field(gt=0, le=1)] = "sqrt"
    """The share of features that each split considers."""
    min_leaf: PositiveInt = 1
    """The fewest rows in a leaf."""

    space = {"max_features": ["sqrt", 0.2, 0.7, 1.0], "min_leaf": [1, 2, 4, 8]}

    def estimator(self, run: Run) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        kind = RandomForestClassifier if run.classes else RandomForestRegressor
        return kind(
            self.trees,
            max_features=self.max_features,
            min_samples_leaf=self.min_leaf,
            random_state=run.seed,
        )

    def workload(self, run: Run, predictions: int) -> Workload:
        return Workload(seconds=self.trees * (1e-3 + 2e-6 * run.train_size))
