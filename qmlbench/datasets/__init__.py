"""Datasets: generators and tables, their splits, and what is fitted on the training rows."""

from qmlbench.core.spec import Registry
from qmlbench.datasets.base import Dataset
from qmlbench.datasets.data import Data
from qmlbench.datasets.preparation import prepare
from qmlbench.datasets.splits import Split, split

__all__ = ["DATASETS", "Data", "Dataset", "Split", "prepare", "split"]

DATASETS: Registry[Dataset] = Registry(
    "dataset",
    {
        "linearly_separable": "qmlbench.datasets.synthetic:LinearlySeparable",
        "hidden_manifold": "qmlbench.datasets.synthetic:HiddenManifold",
        "two_curves": "qmlbench.datasets.synthetic:TwoCurves",
        "hyperplanes": "qmlbench.datasets.synthetic:Hyperplanes",
    },
)
