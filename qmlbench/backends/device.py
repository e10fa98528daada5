"""What a backend needs of the machine behind it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from qmlbench.circuits.template import Template
from qmlbench.core.seeds import Ids


class Counts(NamedTuple):
    """One circuit's result. The first measured qubit is an outcome's most significant bit."""

    outcomes: np.ndarray  # (distinct,) integers, ascending
    counts: np.ndarray  # (distinct,) how often each came up


class Device(Protocol):
    """All that a QPU can do. `simulator.Simulator` adds what only a simulator can."""

    def chunk_rows(self, template: Template, shots: int | None) -> int:
        """How many rows to hand to `run` at once."""

    def run(
        self,
        template: Template,
        angles: np.ndarray,
        *,
        qubits: Sequence[int],
        shots: int,
        draws: Ids,
    ) -> list[Counts]:
        """Measure `qubits` after each row of (rows, slots) angles. May return fewer shots."""
