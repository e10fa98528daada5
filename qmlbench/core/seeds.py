"""Seeds and draw ids, derived from what a thing means and never from the order of work.

Paid results are keyed by draw ids, so these functions must give the same values for ever.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qmlbench.core.hashing import digest

Ids = NDArray[np.uint64]


def derive_seed(*parts: object) -> int:
    """A 32-bit seed, which scikit-learn accepts too, hashed from named parts."""
    return int(digest(*parts)[:8], 16)


def derive_rng(*parts: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*parts), 16))


def draw_ids(*parts: ArrayLike) -> Ids:
    """Hash non-negative integers into one id per element. Parts broadcast, and order matters."""
    ids = np.zeros(1, np.uint64)
    for part in parts:
        ids = _scramble(ids + np.asarray(part).astype(np.uint64))
    return ids


def row_ids(rows: ArrayLike) -> Ids:
    """One id per row of a (rows, columns) array, from its values rounded to 1e-9."""
    rounded = np.round(np.asarray(rows, np.float64), 9) + 0.0  # adding zero turns -0.0 into 0.0
    return draw_ids(np.zeros(len(rounded), np.uint64), *rounded.view(np.uint64).T)


def _scramble(z: Ids) -> Ids:
    """One step of SplitMix64, a bijection in which every input bit moves every output bit."""
    z = z + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
