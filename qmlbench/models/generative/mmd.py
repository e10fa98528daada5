"""The maximum mean discrepancy between distributions of bit strings.

A kernel that depends only on which bits differ is diagonal in the Walsh–Hadamard basis, so it is
applied in n 2ⁿ steps and never written out as a matrix.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qmlbench.core.distributions import frequencies, outcomes_of
from qmlbench.core.errors import InputError
from qmlbench.core.jit import compiled

_PAIRS_AT_ONCE = 2**22


class MMD:
    """MMD² under the mean over `bandwidths` σ² of exp(−h / 2σ²), for h bits that differ.

    A bandwidth of 0 is the delta kernel. The default is 1/4, which tells single strings apart,
    and n/4, which sees the correlations of a few bits at any width.
    """

    def __init__(self, bits: int, bandwidths: Sequence[float] | None = None) -> None:
        widths = (0.25, bits / 4) if bandwidths is None else bandwidths
        self.bits = bits
        self._ratios = np.array([[np.exp(-0.5 / width) if width else 0.0] for width in widths])

    def __call__(self, p: np.ndarray, q: np.ndarray) -> float:
        """Between two distributions, each (2**n,)."""
        return self.with_gradient(p, q)[0]

    def with_gradient(self, p: np.ndarray, q: np.ndarray) -> tuple[float, np.ndarray]:
        """MMD², and its (2**n,) derivatives in q."""
        if not len(p) == len(q) == len(self._spectrum):
            raise InputError(f"distributions of {self.bits} bits have {2**self.bits} entries.")
        return _square_and_slopes(np.subtract(q, p, dtype=float), self._spectrum)

    def shot_bias(self, seen: np.ndarray, shots: int) -> float:
        """What to take from MMD² to unbias it, where q is the frequencies `seen` in some shots."""
        return (1 - self(np.zeros(len(seen)), seen)) / max(shots - 1, 1)

    def held_out(self, q: np.ndarray, rows: np.ndarray) -> float:
        """Unbiased, between a distribution and the source of (rows, n) bits."""
        seen = frequencies(rows)
        return self(seen, q) - self.shot_bias(seen, len(rows))

    def between_samples(self, a: np.ndarray, b: np.ndarray) -> float:
        """Unbiased, between the sources of two sets of rows. It needs no 2**n of anything."""
        own = [(self._total(x, x) - len(x)) / max(len(x) * (len(x) - 1), 1) for x in (a, b)]
        return sum(own) - 2 * self._total(a, b) / (len(a) * len(b))

    def _total(self, a: np.ndarray, b: np.ndarray) -> float:
        """The sum of the kernel over all pairs."""
        left, right = outcomes_of(a), outcomes_of(b)
        blocks = np.array_split(left, 1 + len(left) * len(right) // _PAIRS_AT_ONCE)
        distances = (np.bitwise_count(block[:, None] ^ right).ravel() for block in blocks)
        counts = sum(np.bincount(found, minlength=self.bits + 1) for found in distances)
        return float((self._ratios ** np.arange(self.bits + 1)).mean(axis=0) @ counts)

    @cached_property
    def _spectrum(self) -> np.ndarray:
        """The kernel's eigenvalues, over 2**n to make up for the unnormalised transforms."""
        order, ratios = np.arange(self.bits + 1), self._ratios
        by_order = ((1 - ratios) / 2) ** order * ((1 + ratios) / 2) ** (self.bits - order)
        return by_order.mean(axis=0)[np.bitwise_count(np.arange(2**self.bits))]


@compiled("void(f8[::1], f8[::1], f8[::1])")
def _butterflies(pairs: np.ndarray, sums: np.ndarray, differences: np.ndarray) -> None:
    for i in range(len(sums)):
        sums[i] = pairs[2 * i] + pairs[2 * i + 1]
        differences[i] = pairs[2 * i] - pairs[2 * i + 1]


@compiled("UniTuple(f8[::1], 2)(f8[::1], f8[::1])")
def _walsh(values: np.ndarray, spare: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The transform, and the other array. Every pass has the same strides, so all vectorise."""
    half, done = len(values) // 2, 1
    while done <= half:
        _butterflies(values, spare[:half], spare[half:])
        values, spare, done = spare, values, 2 * done
    return values, spare


@compiled("Tuple((f8, f8[::1]))(f8[::1], f8[::1])", fastmath={"reassoc"})
def _square_and_slopes(gap: np.ndarray, spectrum: np.ndarray) -> tuple[float, np.ndarray]:
    """gap · K gap and 2 K gap. It overwrites `gap`."""
    modes, spare = _walsh(gap, np.empty_like(gap))
    square = 0.0
    for i in range(len(modes)):
        square += spectrum[i] * modes[i] ** 2
        modes[i] *= 2 * spectrum[i]
    return square, _walsh(modes, spare)[0]
