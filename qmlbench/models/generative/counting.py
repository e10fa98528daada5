"""Generators that are fitted by counting: `histogram`, `independent_bits` and `chow_liu`."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat

from qmlbench.core.distributions import frequencies
from qmlbench.models.generative.base import ClassicalGenerator, Mixture


class Smoothed(ClassicalGenerator):
    smoothing: PositiveFloat = 1.0
    """How many rows' worth of uniformly random bits are added to the counts."""

    space = {"smoothing": [0.01, 0.1, 0.3, 1, 2, 4, 8, 16, 32, 64, 128, 256]}


@dataclass(frozen=True)
class Resampler:
    bits: np.ndarray
    uniform: float  # the chance of random bits in place of a training row

    def sample(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        samples, fresh = rng.choice(self.bits, rows), rng.random(rows) < self.uniform
        samples[fresh] = rng.integers(2, size=samples[fresh].shape)
        return samples

    def distribution(self) -> np.ndarray:
        seen = frequencies(self.bits)
        return (1 - self.uniform) * seen + self.uniform / len(seen)


class Histogram(Smoothed):
    """The frequencies of the training rows."""

    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Resampler:
        return Resampler(bits, self.smoothing / (len(bits) + self.smoothing))


class IndependentBits(Smoothed):
    """Each bit with its own frequency, and no correlation."""

    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Mixture:
        means = (bits.sum(axis=0) + self.smoothing / 2) / (len(bits) + self.smoothing)
        return Mixture(np.ones(1), means[None])


@dataclass(frozen=True)
class Tree:
    edges: list[tuple[int, int]]  # (parent, child), every parent before its children; 0 is the root
    joint: np.ndarray  # (n, n, 2, 2): the chances of each pair of bits

    def sample(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        uniforms = rng.random((len(self.joint), rows))
        bits = (uniforms < self.joint[0, 0, 1].sum()).astype(np.uint8)
        for parent, child in self.edges:
            bits[child] = uniforms[child] < self._given(parent, child)[bits[parent], 1]
        return bits.T

    def distribution(self) -> np.ndarray:
        values = np.indices([2] * len(self.joint), sparse=True)
        table = self.joint[0, 0].sum(axis=1)[values[0]]
        for parent, child in self.edges:
            table = table * self._given(parent, child)[values[parent], values[child]]
        return table.ravel()

    def _given(self, parent: int, child: int) -> np.ndarray:
        pair = self.joint[parent, child]
        return pair / pair.sum(axis=1, keepdims=True)


class ChowLiu(Smoothed):
    """The likeliest tree of dependencies: the spanning tree of most mutual information."""

    def learn(self, bits: np.ndarray, rng: np.random.Generator) -> Tree:
        rows, n = bits.shape
        marks = np.eye(2)[bits].reshape(rows, 2 * n)
        counts = (marks.T @ marks).reshape(n, 2, n, 2).transpose(0, 2, 1, 3)
        joint = (counts + self.smoothing / 4) / (rows + self.smoothing)
        apart = joint.sum(axis=3, keepdims=True) * joint.sum(axis=2, keepdims=True)
        information = (joint * np.log(joint / apart)).sum(axis=(2, 3))

        edges, joined = [], np.arange(n) == 0
        for _ in range(n - 1):  # Prim's algorithm
            parent, child = divmod(np.where(joined[:, None] > joined, information, -1).argmax(), n)
            edges.append((int(parent), int(child)))
            joined[child] = True
        return Tree(edges, joint)
