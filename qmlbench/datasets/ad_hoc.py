"""The artificial data of Havlíček et al. 2019 (arXiv:1804.11326)."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from qmlbench.circuits.encodings import build_encoding
from qmlbench.datasets.base import Generated, Sample, balanced
from qmlbench.datasets.data import Data


class AdHoc(Generated):
    """A positive control: the sign of f = ⟨V† Z…Z V⟩ in the `zz` state of x, for a random V."""

    features: Annotated[int, Field(ge=1, le=6)] = 2
    """The number of features and qubits. Beyond 6, almost no point clears the gap."""
    gap: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """Points are kept where |f| exceeds this."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        from qmlbench.backends import native

        encoding = build_encoding("zz", self.features)
        V = haar_unitary(rng, 2**self.features)
        parity = (-1.0) ** np.bitwise_count(np.arange(len(V)))

        def draw() -> Sample:
            X = 2 * np.pi * (1 - rng.uniform(size=(min(rows, 50_000), self.features)))
            f = np.abs(native.states(encoding.template, encoding.angles(X)) @ V.T) ** 2 @ parity
            clear = np.abs(f) > self.gap
            return X[clear], f[clear] > 0

        data = balanced(draw, rows, "Lower `gap` or `features`.")
        note = "The labels are a measurement of the zz encoding's state."
        return replace(data, angles=True, control="positive", notes=[note])


def haar_unitary(rng: np.random.Generator, size: int) -> np.ndarray:
    Q, R = np.linalg.qr(rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size)))
    return Q * np.exp(1j * np.angle(R.diagonal()))
