"""The amplitude encoding, as the RY and CNOT circuit of Möttönen et al. 2005."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.core.errors import InputError

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Amplitude(EncodingSpec):
    """The padded, normalised row as amplitudes: k(x, x′) = ⟨x, x′⟩² / (‖x‖² ‖x′‖²)."""

    kind: str = "amplitude"
    keep_norm: bool = False
    """Append a 1 before normalising, so that its amplitude records the norm of the row."""
    pad: float | Literal["uniform"] = 0.0
    """The value that fills the row up to 2ᵏ entries. `uniform` is 2⁻ᵏ."""
    qubits: int = Field(1, ge=1, le=16)
    """The fewest qubits of one copy, k. More are used if the row needs them."""
    copies: int = Field(1, ge=1, le=100)
    """How many copies of the state are prepared side by side."""

    @property
    def scalable(self) -> bool:
        return self.keep_norm or self.pad != 0

    def num_qubits(self, features: int) -> int:
        return self.copies * self.num_inputs(features).bit_length()

    def num_inputs(self, features: int) -> int:
        return 2 ** max(self.qubits, (features + self.keep_norm - 1).bit_length()) - 1

    def amplitudes(self, X: np.ndarray) -> np.ndarray:
        """(rows, features) -> (rows, 2**k) unit vectors: the state of one copy."""
        features = X.shape[1]
        size = self.num_inputs(features) + 1
        rows = np.full((len(X), size), 1 / size if self.pad == "uniform" else self.pad, float)
        rows[:, :features] = X
        rows[:, features : features + self.keep_norm] = 1
        norms = np.hypot.reduce(rows, axis=1)
        if not norms.all():
            raise InputError(
                f"row {np.argmin(norms)} is all zeros, and so has no amplitude encoding. "
                "Set `keep_norm: true`, or leave the row out."
            )
        return rows / norms[:, None]

    def values(self, X: np.ndarray) -> np.ndarray:
        return preparation_angles(self.amplitudes(X))

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        width = len(x).bit_length()
        for first in range(0, circuit.num_qubits, width):
            draw_preparation(circuit, x, first)


def draw_preparation(circuit: QuantumCircuit, x: ParameterVector, first: int = 0) -> None:
    """Turn each of k qubits by an angle that the earlier ones select, with 2**k - 1 RY gates."""
    angles = iter(x)
    for level in range(len(x).bit_length()):
        target = first + level
        for step in range(2**level):
            if step:  # the control is the bit in which this Gray code differs from the last
                circuit.cx(target - (step & -step).bit_length(), target)
            circuit.ry(next(angles), target)


def preparation_angles(amplitudes: np.ndarray) -> np.ndarray:
    """(rows, 2**k) real amplitudes, of any norm -> (rows, 2**k - 1) for `draw_preparation`."""
    levels = []
    while amplitudes.shape[1] > 1:
        zero, one = amplitudes[:, 0::2], amplitudes[:, 1::2]
        turns, size = 2 * np.arctan2(one, zero), zero.shape[1]
        if size > 1:  # the Gray cycle's last CNOT is saved, which flips the target in this half
            turns[:, size // 2 :] = np.pi - turns[:, size // 2 :]
        steps = np.arange(size)
        levels.append(_walsh(turns)[:, steps ^ (steps >> 1)] / size)
        amplitudes = np.hypot(zero, one)
    return np.hstack(levels[::-1])


def _walsh(rows: np.ndarray) -> np.ndarray:
    """The unnormalised Walsh–Hadamard transform of each row."""
    for _ in range(rows.shape[1].bit_length() - 1):
        even, odd = rows[:, 0::2], rows[:, 1::2]
        rows = np.hstack([even + odd, even - odd])
    return rows
