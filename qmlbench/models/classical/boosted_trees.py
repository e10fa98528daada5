from typing import Any

from pydantic import PositiveFloat, PositiveInt

from qmlbench.models.base import Model, Run, Workload


class BoostedTrees(Model):
    """Gradient boosting of shallow trees on binned features."""

    trees: PositiveInt = 100
    """Boosting rounds."""
    learning_rate: PositiveFloat = 0.1
    """The share of each tree that is added."""
    depth: PositiveInt = 3
    """The greatest depth of a tree."""
    min_leaf: PositiveInt = 2
    """The fewest rows in a leaf. The library's 20 would allow no split of a small training set."""

    space = {"learning_rate": [0.03, 0.1, 0.3], "depth": [1, 2, 3, 6], "min_leaf": [1, 2, 5, 10]}

    def estimator(self, run: Run) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        kind = HistGradientBoostingClassifier if run.classes else HistGradientBoostingRegressor
        return kind(
            max_iter=self.trees,
            learning_rate=self.learning_rate,
            max_depth=self.depth,
            min_samples_leaf=self.min_leaf,
            early_stopping=False,
            random_state=run.seed,
        )

    def workload(self, run: Run, predictions: int) -> Workload:
        per_round = run.classes if run.classes > 2 else 1
        return Workload(seconds=self.trees * per_round * (5e-4 + 1e-7 * run.train_size))
