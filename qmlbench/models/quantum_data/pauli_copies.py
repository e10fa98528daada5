"""All that a learner of a hidden Pauli string holds."""

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.models.quantum_data.pauli_experiments import Experiment, Tally


class PauliCopies:
    """Copies of a hidden state for each row. They can be measured once, and nothing else."""

    def __init__(
        self, experiment: Experiment, candidates: np.ndarray, *, revealed_first: bool
    ) -> None:
        self.__experiment: Experiment | None = experiment
        self.__candidates = candidates
        self.revealed_first = revealed_first

    def __len__(self) -> int:
        return len(self.__candidates)

    def candidates(self) -> np.ndarray:
        """(rows, k, n) letters. Unless they are `revealed_first`, asking gives up the copies."""
        if not self.revealed_first:
            self.__experiment = None
        return self.__candidates

    def measure_singly(self, bases: np.ndarray | None = None) -> Tally:
        """Each copy on its own: in its row's basis of (rows, n) letters, or in a random one."""
        return self.__use_up().singly(bases)

    def measure_in_pairs(self) -> Tally:
        """Two copies at a time, in the Bell basis, which measures Q ⊗ Q for every string Q."""
        return self.__use_up().in_pairs()

    def __use_up(self) -> Experiment:
        experiment, self.__experiment = self.__experiment, None
        if experiment is None:
            raise InputError(
                "the copies are gone: they were measured, or the candidates were revealed."
            )
        return experiment
