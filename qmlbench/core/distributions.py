"""Distributions over strings of n bits, as (2**n,) probabilities with the first bit highest."""

from math import lgamma

import numpy as np
from numpy.typing import ArrayLike

MOST_BITS = 20  # of a distribution that is written out in full
SMOOTHING = 0.001


def outcomes_of(bits: np.ndarray) -> np.ndarray:
    """(..., n) bits -> (...) integers."""
    return bits @ (1 << np.arange(bits.shape[-1])[::-1])


def frequencies(bits: np.ndarray) -> np.ndarray:
    """(rows, n) bits -> (2**n,) the share of the rows with each outcome."""
    return np.bincount(outcomes_of(bits), minlength=2 ** bits.shape[1]) / len(bits)


def mixture(weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    """(k,) weights, and (k, n) chances of a 1 on independent bits -> (2**n,)."""

    def products(means: np.ndarray) -> np.ndarray:
        table = np.ones((len(means), 1))
        for chance in means.T[::-1, :, None]:
            table = np.hstack([table * (1 - chance), table * chance])
        return table

    half = means.shape[1] // 2  # two small tables in place of one with 2**n columns
    return ((products(means[:, :half]).T * weights) @ products(means[:, half:])).ravel()


def total_variation(p: ArrayLike, q: ArrayLike) -> float:
    return float(np.abs(np.subtract(p, q)).sum() / 2)


def sampling_floor(p: ArrayLike, samples: int) -> float:
    """The expected total variation between p and the frequencies of its own samples.

    It sums de Moivre's closed form for the mean absolute deviation of a binomial count.
    """
    p = np.asarray(p, float)
    p = p[(p > 0) & (p < 1)]
    above = np.floor(samples * p).astype(np.int64) + 1
    log_factorial = np.array([lgamma(count + 1) for count in range(samples + 1)])
    logs = log_factorial[samples] - log_factorial[above] - log_factorial[samples - above]
    logs += above * np.log(p) + (samples - above + 1) * np.log1p(-p)
    return float(above @ np.exp(logs) / samples)


def smoothed_log_loss(q: np.ndarray, bits: np.ndarray) -> float:
    """Mean nats a row, with a little of the uniform distribution mixed in to keep it finite."""
    return float(-np.log((1 - SMOOTHING) * q[outcomes_of(bits)] + SMOOTHING / len(q)).mean())
