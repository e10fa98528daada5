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
        "bars_and_stripes": "qmlbench.datasets.bars_and_stripes:BarsAndStripes",
        "fourier_series": "qmlbench.datasets.fourier_series:FourierSeries",
        "breast_cancer": "qmlbench.datasets.bundled:Bundled",
        "wine": "qmlbench.datasets.bundled:Bundled",
        "iris": "qmlbench.datasets.bundled:Bundled",
        "digits": "qmlbench.datasets.bundled:Bundled",
        "diabetes": "qmlbench.datasets.bundled:Diabetes",
        "file": "qmlbench.datasets.tables.kinds:File",
        "python": "qmlbench.datasets.tables.kinds:Function",
        "ad_hoc": "qmlbench.datasets.ad_hoc:AdHoc",
        "engineered": "qmlbench.datasets.engineered:Engineered",
        "discrete_log": "qmlbench.datasets.discrete_log:DiscreteLog",
        "bit_mixture": "qmlbench.datasets.bit_strings:BitMixture",
        "planted_ising": "qmlbench.datasets.bit_strings:PlantedIsing",
        "bit_file": "qmlbench.datasets.tables.bit_file:BitFile",
        "hidden_pauli": "qmlbench.datasets.quantum_states:HiddenPauli",
        "ground_states": "qmlbench.datasets.quantum_states:GroundStates",
    },
)
