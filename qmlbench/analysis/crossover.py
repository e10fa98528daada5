"""For which numbers of predictions A is the quantum side cheaper?

Each side offers several cost lines T + A·P, and pays the least of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CASES = ("never", "always", "after", "before", "unknown")
NEVER, ALWAYS, AFTER, BEFORE, UNKNOWN = range(5)


class Lines(NamedTuple):
    """Each (lines, draws). A line that does not reach the target is only a lower bound."""

    train: np.ndarray
    predict: np.ndarray
    reaches: np.ndarray

    @property
    def offered(self) -> np.ndarray:
        """The lines that reach the target or, in a draw where none does, the bounds."""
        return self.reaches | ~self.reaches.any(axis=0)


class Crossover(NamedTuple):
    case: str
    predictions: float  # A*; NaN unless the case is `after` or `before`
    until: float  # where an `after` ends, because another rival takes over; else NaN


def crossover(quantum: ArrayLike, classical: ArrayLike, near: float = 0.0) -> Crossover:
    """The crossover of two sides, each a (training cost, prediction cost) pair or a list of them.

    Where quantum is cheaper in several ranges of A, this is the one nearest to `near`.
    """
    pairs = (np.reshape(side, (-1, 2, 1)).astype(float) for side in (quantum, classical))
    ours, theirs = (Lines(p[:, 0], p[:, 1], np.ones((len(p), 1), bool)) for p in pairs)
    case, at, until = cross_envelopes(ours, theirs, near)
    return Crossover(CASES[case[0]], float(at[0]), float(until[0]))


def cross_envelopes(
    quantum: Lines, classical: Lines, near: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Crossover` in each draw, with the case as an index into `CASES`."""
    start, end = _window(quantum, classical, near)
    case = np.select([start >= end, start > 0, np.isinf(end)], [NEVER, AFTER, ALWAYS], BEFORE)
    # A bound settles the case only against the side that it bounds.
    ours, theirs = quantum.reaches.any(axis=0), classical.reaches.any(axis=0)
    settled = (ours | (case == NEVER)) & (theirs | (case == ALWAYS))
    case = np.where(settled, case, UNKNOWN)
    at = np.select([case == AFTER, case == BEFORE], [start, end], np.nan)
    return case, at, np.where((case == AFTER) & np.isfinite(end), end, np.nan)


def _window(quantum: Lines, classical: Lines, near: float) -> tuple[np.ndarray, np.ndarray]:
    """The range of A nearest to `near` in which some quantum line is below every classical one."""
    # (quantum lines, classical lines, draws): quantum is below where extra < A · saving.
    extra = quantum.train[:, None] - classical.train
    saving = classical.predict - quantum.predict[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        equal_at = extra / saving
    rival = classical.offered
    starts = np.where(rival & (saving > 0), equal_at, 0).max(axis=1, initial=0)
    ends = np.where(rival & (saving < 0), equal_at, np.inf).min(axis=1)
    parallel_above = (rival & (saving == 0) & (extra >= 0)).any(axis=1)
    empty = (starts >= ends) | parallel_above | ~quantum.offered
    starts, ends = np.where(empty, np.inf, starts), np.where(empty, 0, ends)

    nearest = np.maximum(starts - near, near - ends).argmin(axis=0)[None]
    start, end = (np.take_along_axis(side, nearest, axis=0)[0] for side in (starts, ends))
    for _ in starts:  # join the ranges that overlap it
        touching = (starts <= end) & (ends >= start)
        start = np.where(touching, starts, start).min(axis=0)
        end = np.where(touching, ends, end).max(axis=0)
    return start, end


def break_even(cost: float, host: float, rival_cost: float, rival_host: float) -> float:
    """The factor by which QPU prices must fall for two costs to be equal.

    `host` is the part of a cost that is not paid to the QPU. Infinite where even a free QPU
    would not do, and NaN where the quantum side is not the one that pays the QPU more.
    """
    extra_qpu = (cost - host) - (rival_cost - rival_host)
    if extra_qpu <= 0:
        return np.nan
    return extra_qpu / (rival_host - host) if rival_host > host else np.inf
