"""The real tables that scikit-learn ships."""

from typing import Literal

import numpy as np

from qmlbench.datasets.base import Table
from qmlbench.datasets.data import Data


class Bundled(Table):
    """A table that scikit-learn ships, under the name of its loader."""

    task: Literal["classification"] = "classification"
    """What is learned."""

    def read(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        import sklearn.datasets

        table = getattr(sklearn.datasets, f"load_{self.kind}")()
        rows, columns = table.data.shape
        return Data(
            table.data,
            table.target,
            classes=tuple(map(str, table.get("target_names", ()))),
            columns=tuple(map(str, table.feature_names)),
            notes=[f"scikit-learn's {self.kind} table: {rows:,} rows and {columns} features."],
        )


class Diabetes(Bundled):
    """scikit-learn's table of disease progression in 442 patients."""

    task: Literal["regression"] = "regression"  # type: ignore[assignment]
    """What is learned."""
