"""Generative targets whose distribution is known. X has no columns, and y is (rows, bits)."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qmlbench.backends.outcomes import bits_of
from qmlbench.core.distributions import MOST_BITS, mixture
from qmlbench.datasets.base import Generated
from qmlbench.datasets.data import Data


def as_samples(bits: np.ndarray) -> Data:
    return Data(np.empty((len(bits), 0)), bits.astype(np.uint8), features=bits.shape[1])


def drawn_from(truth: np.ndarray, rng: np.random.Generator, rows: int) -> Data:
    outcomes = rng.choice(len(truth), rows, p=truth)
    return replace(as_samples(bits_of(outcomes, len(truth).bit_length() - 1)), truth=truth)


class Target(Generated):
    task: Literal["generative"] = "generative"  # type: ignore[assignment]
    """What is learned."""
    features: Annotated[int, Field(ge=1, le=MOST_BITS)] = 6
    """The number of bits."""
    validation_rows: Annotated[int, Field(ge=2)] = 200
    """The size of each validation set."""


class BitMixture(Target):
    """A few random bit strings, equally likely, each of whose bits may be flipped."""

    modes: Annotated[int, Field(ge=1, le=1024)] = 3
    """How many strings. They are distinct, where there are that many."""
    flips: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """The chance that a bit is flipped."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        strings = 2**self.features
        modes = bits_of(rng.choice(strings, min(self.modes, strings), replace=False), self.features)
        means = np.where(modes, 1 - self.flips, self.flips)
        return drawn_from(mixture(np.full(len(modes), 1 / len(modes)), means), rng, rows)


class PlantedIsing(Target):
    """Samples of a random Ising Born machine, which `ansatz: ising` can therefore represent."""

    strength: Annotated[float, Field(gt=0)] = 0.3
    """The standard deviation of its couplings, fields and final turns."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        from qmlbench.backends import native
        from qmlbench.circuits.born import ising

        template = ising(self.features)
        weights = rng.normal(0, self.strength, (1, len(template.parameters)))
        truth = native.probabilities(template, template.angles(weights))[0]
        return replace(drawn_from(truth / truth.sum(), rng, rows), control="positive")
