"""Arithmetic on measured bits.

A *product observable* gives each outcome the product of one number per bit, so k bits need a
(k, 2) table. Parities, the all-zeros projector and their readout-corrected forms are all such.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from qmlbench.backends.device import Counts


def bits_of(outcomes: np.ndarray, width: int) -> np.ndarray:
    """(...) integers -> (..., width) bits, the most significant first."""
    bits = np.empty((*outcomes.shape, width), np.uint8)
    for place in range(width):
        bits[..., place] = (outcomes >> (width - 1 - place)) & 1
    return bits


def marginal(probabilities: np.ndarray, qubits: Sequence[int]) -> np.ndarray:
    """(rows, 2**n) -> (rows, 2**k): the distribution of `qubits`, in the order given."""
    rows, n = len(probabilities), probabilities.shape[1].bit_length() - 1
    if tuple(qubits) == tuple(range(n)):
        return probabilities
    axes = [0, *(1 + q for q in qubits), *(1 + q for q in range(n) if q not in qubits)]
    kept_first = probabilities.reshape(rows, *[2] * n).transpose(axes)
    return kept_first.reshape(rows, 2 ** len(qubits), 2 ** (n - len(qubits))).sum(axis=2)


def per_bit(matrices: np.ndarray, distributions: np.ndarray) -> np.ndarray:
    """Apply one of the (k, 2, 2) matrices to each bit of (rows, 2**k) distributions."""
    shape = distributions.shape
    for matrix in matrices:  # each pass moves the leading bit to the end
        leading = distributions.reshape(shape[0], 2, shape[1] // 2)
        distributions = leading.transpose(0, 2, 1) @ matrix.T
    return distributions.reshape(shape)


def values_of(observables: np.ndarray) -> np.ndarray:
    """(observables, k, 2) -> (2**k, observables): each one's value on every outcome."""
    values = np.ones((1, len(observables)))
    for factors in observables.transpose(1, 2, 0):
        values = (values[:, None] * factors).reshape(-1, len(observables))
    return values


def means(distributions: np.ndarray, observables: np.ndarray) -> np.ndarray:
    """(rows, 2**k) and (observables, k, 2) -> (rows, observables)."""
    high, low = _half_tables(observables.tobytes(), observables.shape)
    partial = distributions.reshape(-1, len(low)) @ low
    return np.einsum("rho,ho->ro", partial.reshape(len(distributions), *high.shape), high)


@lru_cache(maxsize=256)
def _half_tables(content: bytes, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The values on the first and on the last bits: two small tables in place of one of 2**k."""
    observables, half = np.frombuffer(content).reshape(shape), shape[1] // 2
    return values_of(observables[:, :half]), values_of(observables[:, half:])


def joined(results: Sequence[Counts]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All outcomes and all counts end to end, and where each result begins."""
    outcomes, counts = (np.concatenate(c).astype(np.int64) for c in zip(*results, strict=True))
    return outcomes, counts, np.cumsum([0, *(len(result.counts) for result in results[:-1])])


def counted_means(results: Sequence[Counts], observables: np.ndarray) -> np.ndarray:
    """`means` for counts, in memory that does not grow as 2**k."""
    outcomes, counts, starts = joined(results)
    width = observables.shape[1]
    values = np.repeat(counts[:, None].astype(float), len(observables), axis=1)
    for place, bits in enumerate(bits_of(outcomes, width).T):
        values *= observables[:, place].T[bits]
    return np.add.reduceat(values, starts) / np.add.reduceat(counts, starts)[:, None]


def counted_frequencies(results: Sequence[Counts], width: int) -> np.ndarray:
    """(rows, 2**width) shares of the shots that came back."""
    frequencies = np.zeros((len(results), 2**width))
    for row, (outcomes, counts) in zip(frequencies, results, strict=True):
        np.add.at(row, outcomes, counts)
    return frequencies / frequencies.sum(axis=1, keepdims=True)
