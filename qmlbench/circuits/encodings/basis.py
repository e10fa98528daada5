"""The basis encoding."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, model_validator

from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.core.errors import InputError

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class Basis(EncodingSpec):
    """Each feature is quantised, and its bits, highest first, are written on qubits."""

    kind: str = "basis"
    bits: int = Field(1, ge=1, le=32)
    """Qubits per feature. With one bit and the default range, a positive value sets it."""
    low: float = -np.pi / 2
    """The start of the range that is cut into equal bins. Smaller values join the first bin."""
    high: float = np.pi / 2
    """The end of that range. Larger values join the last bin."""

    @model_validator(mode="after")
    def _check_range(self) -> Basis:
        if self.low >= self.high:
            raise InputError(f"`low` ({self.low}) must be less than `high` ({self.high}).")
        return self

    def num_qubits(self, features: int) -> int:
        return features * self.bits

    def num_inputs(self, features: int) -> int:
        return features * self.bits

    def values(self, X: np.ndarray) -> np.ndarray:
        bins = 2**self.bits
        level = np.ceil((X - self.low) / (self.high - self.low) * bins).clip(1, bins) - 1
        bits = level.astype(np.int64)[:, :, None] >> np.arange(self.bits)[::-1] & 1
        return np.pi * bits.reshape(len(X), X.shape[1] * self.bits)

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        for qubit, angle in enumerate(x):
            circuit.ry(angle, qubit)
