"""Learning problems. A task owns its folds and its error; the pipeline does the rest."""

from qmlbench.tasks.base import Task
from qmlbench.tasks.classification import Classification
from qmlbench.tasks.generative import Generative
from qmlbench.tasks.quantum_data import GroundStates, HiddenPauli
from qmlbench.tasks.regression import Regression

TASKS: dict[str, type[Task]] = {
    "classification": Classification,
    "regression": Regression,
    "generative": Generative,
    "hidden_pauli": HiddenPauli,
    "ground_states": GroundStates,
}
