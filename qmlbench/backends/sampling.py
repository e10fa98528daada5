"""Exact binomial and multinomial shots, as a pure function of probabilities and draw ids.

Random numbers are hashes of an id and a counter, so no draw depends on which rows are sampled
with it.
"""

import math

import numpy as np
from numba import njit, types

from qmlbench.core.jit import compiled

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_GRID = 2.0**40
_ids = types.Array(types.uint64, 1, "A", readonly=True)
_table = types.Array(types.float64, 2, "A", readonly=True)


@njit(inline="always")
def _mix(z: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(inline="always")
def _branch(key: np.uint64, part: int) -> np.uint64:
    """The key of an independent stream."""
    return _mix(_mix(key) + _GOLDEN * np.uint64(part))


@njit(inline="always")
def _uniform(key: np.uint64, counter: int) -> float:
    """Strictly between 0 and 1."""
    return (float(_mix(key + _GOLDEN * np.uint64(counter)) >> np.uint64(12)) + 0.5) * 2.0**-52


@njit(error_model="numpy")
def _by_inversion(n: int, p: float, key: np.uint64) -> int:
    """Walk up the distribution from 0, which is quick for a small mean."""
    u, mass, odds, k = _uniform(key, 0), math.exp(n * math.log1p(-p)), p / (1 - p), 0
    while u > mass > 0 and k < n:
        u -= mass
        k += 1
        mass *= odds * (n - k + 1) / k
    return k


@njit(error_model="numpy")
def _by_rejection(n: int, p: float, key: np.uint64) -> int:
    """Hörmann's transformed rejection (BTRS, 1993), for a mean of 10 or more and p <= 1/2."""
    deviation = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * p
    counter = 0
    while True:
        u, v = _uniform(key, counter) - 0.5, _uniform(key, counter + 1)
        counter += 2
        edge = 0.5 - abs(u)
        k = np.floor((2 * a / edge + b) * u + n * p + 0.5)
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return int(k)
        if 0 <= k <= n:
            mode = np.floor((n + 1) * p)
            log_ratio = (k - mode) * math.log(p / (1 - p))
            log_ratio += math.lgamma(mode + 1) - math.lgamma(k + 1)
            log_ratio += math.lgamma(n - mode + 1) - math.lgamma(n - k + 1)
            if math.log(v * (2.83 + 5.1 / b) * deviation / (a / edge**2 + b)) <= log_ratio:
                return int(k)


@njit
def _binomial(n: int, p: float, key: np.uint64) -> int:
    # Rounded, so that simulators which differ in the last bit take the same branch at p = 1/2.
    p = np.rint(p * _GRID) / _GRID
    rare = min(p, 1 - p)
    if not rare > 0:
        k = 0
    else:
        k = _by_inversion(n, rare, key) if n * rare < 10 else _by_rejection(n, rare, key)
    return n - k if p > 0.5 else k


@compiled(types.float64[:, ::1](_table, types.int64, _ids))
def multinomial(probabilities: np.ndarray, shots: int, draws: np.ndarray) -> np.ndarray:
    """Counts from (rows, 2**k) probabilities, splitting the shots binomially bit by bit."""
    rows, size = probabilities.shape
    counts = np.empty((rows, size))
    mass, share = np.empty(2 * size), np.empty(2 * size, np.int64)  # binary trees, rooted at 1
    for row in range(rows):
        key = _branch(draws[row], shots)
        for outcome in range(size):
            mass[size + outcome] = max(probabilities[row, outcome], 0.0)
        for node in range(size - 1, 0, -1):
            mass[node] = mass[2 * node] + mass[2 * node + 1]
        share[1] = shots
        for node in range(1, size):
            n = share[node]
            zeros = _binomial(n, mass[2 * node] / mass[node], _branch(key, node)) if n else 0
            share[2 * node], share[2 * node + 1] = zeros, n - zeros
        for outcome in range(size):
            counts[row, outcome] = share[size + outcome]
    return counts


@compiled(types.void(types.float64[:, :], types.float64, types.int64, _ids, _ids, types.b1))
def sample_pairs(
    kernel: np.ndarray, floor: float, shots: int, left: np.ndarray, right: np.ndarray, mirror: bool
) -> None:
    """Replace each k by its estimate from a test that succeeds with chance floor + (1 − floor) k.

    `left` and `right` are the rows' draw ids. With `mirror`, the upper triangle is drawn.
    """
    for i in range(len(left)):
        key = _branch(left[i], shots)
        for j in range(i if mirror else 0, len(right)):
            hits = _binomial(shots, floor + (1 - floor) * kernel[i, j], _branch(key, right[j]))
            kernel[i, j] = (hits / shots - floor) / (1 - floor)
            if mirror:
                kernel[j, i] = kernel[i, j]


@compiled(types.int64[:, ::1](types.int64[::1], types.int64[::1], types.int64, _ids))
def shuffled(outcomes: np.ndarray, sizes: np.ndarray, shots: int, draws: np.ndarray) -> np.ndarray:
    """(rows, shots): each row's `sizes[row]` outcomes in a random order, repeated if too few."""
    drawn, first = np.empty((len(sizes), shots), np.int64), 0
    for row, size in enumerate(sizes):
        key, own = _branch(draws[row], 0), outcomes[first : first + size]
        for i in range(size - 1, 0, -1):
            j = int(_uniform(key, i) * (i + 1))
            own[i], own[j] = own[j], own[i]
        for shot in range(shots):
            drawn[row, shot] = own[shot % size]
        first += size
    return drawn
