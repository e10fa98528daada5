"""The four tabular families of Bowles, Ahmed and Schuld 2024 (arXiv:2403.07059)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from qmlbench.datasets.base import Generated, Sample, balanced, binary
from qmlbench.datasets.data import Data

Count = Annotated[int, Field(ge=1, le=100)]
NonNegative = Annotated[float, Field(ge=0)]


class LinearlySeparable(Generated):
    """Uniform points in [−1, 1]^d, labelled by the sign of their sum."""

    margin: NonNegative = 0.02
    """Points are kept where |Σx| exceeds this times the number of features."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        def draw() -> Sample:
            X = rng.uniform(-1, 1, (rows, self.features))
            X = X[np.abs(X.sum(axis=1)) > self.margin * self.features]
            return X, X.sum(axis=1) > 0

        return balanced(draw, rows, "Lower `margin`.")


class HiddenManifold(Generated):
    """Normal points c, seen as tanh(cF/√k − b) and labelled by a random tanh network of c."""

    dimensions: Count = 6
    """The manifold's dimension, k."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        k = self.dimensions
        hidden, output = rng.normal(size=(k, k)), rng.normal(size=k)
        F, b = rng.normal(size=(k, self.features)), rng.uniform(-1, 1, self.features)
        c = rng.normal(size=(rows, k))
        score = np.tanh(c @ hidden / np.sqrt(k)) @ output
        return binary(np.tanh(c @ F / np.sqrt(k) - b), score > np.median(score))


class TwoCurves(Generated):
    """Points on two copies of a random Fourier curve, one shifted along every axis."""

    degree: Count = 5
    """The highest frequency of each coordinate's series."""
    offset: NonNegative = 0.1
    """The shift between the two classes."""
    noise: NonNegative = 0.01
    """The standard deviation of the noise on each feature."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        weights = rng.uniform(size=(2 * (self.degree + 1), self.features))
        weights /= np.linalg.norm(weights)

        def draw(rows: int) -> Sample:
            phases = np.pi * rng.uniform(size=(rows, 1)) * np.arange(self.degree + 1)
            X = np.hstack([np.cos(phases), np.sin(phases)]) @ weights
            shifted = np.arange(rows) % 2
            return rng.normal(X + self.offset * shifted[:, None], self.noise), shifted

        # The published sets are standardised. Rows drawn apart set the scale, so no test row does.
        reference, _ = draw(2000)
        X, shifted = draw(rows)
        return binary((X - reference.mean(axis=0)) / reference.std(axis=0), shifted)


class Hyperplanes(Generated):
    """Normal points, labelled by the parity of the sides of random hyperplanes that they lie on."""

    hyperplanes: Count = 3
    """How many hyperplanes there are."""
    dimensions: Count = 3
    """The dimension of the points, before a random linear map takes them to the features."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        normals = rng.normal(size=(self.dimensions, self.hyperplanes))
        normals /= np.linalg.norm(normals, axis=0)
        offsets = rng.uniform(-1, 1, self.hyperplanes)
        embedding = rng.normal(size=(self.dimensions, self.features))
        embedding /= np.linalg.norm(embedding, axis=0)  # unit variance, as published

        def draw() -> Sample:
            points = rng.normal(size=(rows, self.dimensions))
            return points @ embedding, (points @ normals > offsets).sum(axis=1) % 2

        return balanced(draw, rows, "Set another `seed`.")
