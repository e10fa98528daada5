"""The discrete-logarithm encoding of Liu, Arunachalam and Temme 2021."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field

from qmlbench.circuits.encodings.amplitude import draw_preparation, preparation_angles
from qmlbench.circuits.encodings.spec import EncodingSpec
from qmlbench.core.errors import InputError

if TYPE_CHECKING:
    from qiskit.circuit import ParameterVector, QuantumCircuit


class DiscreteLog(EncodingSpec):
    """The state uniform on {x gⁱ mod p : i < L}: k = max(0, 1 − δ/L)², δ the distance of logs.

    The efficient circuit needs Shor's algorithm. Here the amplitudes are computed and injected,
    so the model has no hardware price.
    """

    priced = False

    kind: str = "discrete_log"
    p: int | None = Field(None, ge=3, lt=2**14)
    """The prime. By default, the dataset's."""
    g: int | None = Field(None, ge=2)
    """The generator. By default, the dataset's."""
    length: int | None = Field(None, ge=1)
    """The length of the interval, L. By default, the power of two nearest to p/8."""

    @property
    def scalable(self) -> bool:
        return False

    def with_facts(self, facts: Mapping[str, Any]) -> Self:
        group = {"p": self.p or facts.get("p"), "g": self.g or facts.get("g")}
        return self.parse({**self.model_dump(), **group})

    def num_qubits(self, features: int) -> int:
        return self._group()[0].bit_length()

    def num_inputs(self, features: int) -> int:
        return 2 ** self.num_qubits(features) - 1

    def values(self, X: np.ndarray) -> np.ndarray:
        p, g = self._group()
        length = min(self.length or 2 ** max(0, round(np.log2(p / 8))), p - 1)
        members = group_elements(X, p)[:, None] * [pow(g, i, p) for i in range(length)] % p
        amplitudes = np.zeros((len(X), 2 ** p.bit_length()))
        np.put_along_axis(amplitudes, members, 1.0, axis=1)
        return preparation_angles(amplitudes)

    def draw(self, circuit: QuantumCircuit, x: ParameterVector) -> None:
        draw_preparation(circuit, x)

    def _group(self) -> tuple[int, int]:
        if self.p is None or self.g is None:
            raise InputError(
                "the discrete_log encoding needs `p` and `g`. "
                "Give them, or run it on a discrete_log dataset."
            )
        return self.p, self.g


def group_elements(X: np.ndarray, p: int) -> np.ndarray:
    """(rows,) integers from 1 to p - 1, given as one column or as their bits, highest first."""
    numbers = X @ 2.0 ** np.arange(X.shape[1])[::-1]
    wrong = (np.round(X) != X).any(axis=1) | (numbers < 1) | (numbers >= p)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"row {row} stands for {numbers[row]:g}, not for a whole number from 1 to {p - 1}. "
            "Leave the features unscaled: `scaling: none` and `scale: 1`."
        )
    return numbers.astype(np.int64)
