"""A regression target of the form that re-uploading circuits express."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qmlbench.datasets.base import Features, Generated
from qmlbench.datasets.data import Data


class FourierSeries(Generated):
    """y = Σ aₖ cos(ωₖ·x + φₖ) + noise, for uniform angles x and random integer frequencies ωₖ."""

    task: Literal["regression"] = "regression"  # type: ignore[assignment]
    """What is learned."""
    features: Features = 2
    """The number of features."""
    degree: Annotated[int, Field(ge=1, le=100)] = 2
    """The highest frequency along each feature."""
    terms: Annotated[int, Field(ge=1, le=1000)] = 6
    """How many frequencies are drawn. Repeats are merged."""
    noise: Annotated[float, Field(ge=0)] = 0.1
    """The standard deviation of the noise; that of the series itself is 1."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        drawn = rng.integers(-self.degree, self.degree + 1, (self.terms, self.features))
        drawn[~drawn.any(axis=1), 0] = 1
        # ω and −ω are one wave. With each wave once, the variance is half of Σ aₖ².
        leading = drawn[np.arange(self.terms), (drawn != 0).argmax(axis=1)]
        frequencies = np.unique(drawn * np.sign(leading)[:, None], axis=0)
        amplitudes = rng.normal(size=len(frequencies))
        amplitudes *= np.sqrt(2) / np.linalg.norm(amplitudes)
        phases = rng.uniform(0, 2 * np.pi, len(frequencies))
        X = rng.uniform(-np.pi, np.pi, (rows, self.features))
        y = rng.normal(0, self.noise, rows)
        for amplitude, frequency, phase in zip(amplitudes, frequencies, phases, strict=True):
            y += amplitude * np.cos(X @ frequency + phase)
        return Data(X, y, angles=True)
