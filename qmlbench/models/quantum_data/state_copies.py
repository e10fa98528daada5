"""All that a learner holds of a set of unknown states."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from qmlbench.backends import open_backend
from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.encodings.amplitude import preparation_angles
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import Ids
from qmlbench.models.base import Run
from qmlbench.models.kernels.reductions import shadow_expectations, shadow_shots


@lru_cache(maxsize=16)
def preparation(qubits: int) -> Template:
    """The circuit that stands in for the source of the states. Its shape is no secret."""
    return build_encoding("amplitude", 2**qubits).template


class StateCopies:
    """A source of copies for each row. Every shot of a measurement uses up new ones."""

    def __init__(self, run: Run, amplitudes: np.ndarray, ids: Ids) -> None:
        self.__run, self.__amplitudes, self.__ids = run, amplitudes, ids
        self.shape = len(ids), run.features  # rows and qubits

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> StateCopies:
        return StateCopies(self.__run, self.__amplitudes[rows], self.__ids[rows])

    def __array__(self, *_: object, **__: object) -> np.ndarray:
        raise InputError("copies of a state can be measured, and have no amplitudes to read.")

    def swap_tests(self, others: StateCopies | None = None) -> np.ndarray:
        """(rows, other rows) estimates of Tr ρ ρ′ or, without `others`, the Gram matrix."""
        right = (None, None) if others is None else (others.__prepared()[1], others.__ids)
        return open_backend(self.__run.backend).overlaps(
            *self.__prepared(),
            right[0],
            test="swap",
            shots=self.__run.shots,
            left_ids=self.__ids,
            right_ids=right[1],
        )

    def expectations(self, paulis: tuple[str, ...]) -> np.ndarray:
        """(rows, paulis), with the run's shots in each of the bases that they need."""
        backend, shots = open_backend(self.__run.backend), self.__run.shots
        return backend.expectations(*self.__prepared(), paulis, shots=shots, draws=self.__ids)

    def shadows(self, paulis: tuple[str, ...], bases: int) -> np.ndarray:
        """(rows, paulis), with the run's shots dealt out over at most `bases` random bases."""
        backend, shares = open_backend(self.__run.backend), shadow_shots(self.__run.shots, bases)
        return shadow_expectations(
            backend, *self.__prepared(), paulis, shares=shares, draws=self.__ids
        )

    def __prepared(self) -> tuple[Template, np.ndarray]:
        template = preparation(self.shape[1])
        return template, template.angles(preparation_angles(self.__amplitudes))
