"""Reading off the cost at a target error, in many bootstrap draws at once.

Arrays are (budgets, draws) or (draws,).
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

STATUSES = ("reached", "at_most", "not_reached")
REACHED, AT_MOST, NOT_REACHED = range(3)
ROUNDING = 1e-7  # an error equal to the target passes, also after sums in single precision


def non_increasing(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Isotonic regression of each column's kept entries; the others come back meaningless.

    The fit at i is the least, over j ≤ i, of the greatest mean of entries j..k for k ≥ i.
    """
    fit, greatest = np.empty(values.shape), np.full(values.shape, -np.inf)
    weights = kept.astype(float)
    weighted = values * weights
    # Row j of `sums` and `counts` covers entries j..k, as k falls from the last.
    sums, counts = (_running(np.add, each[::-1])[::-1] for each in (weighted, weights))
    for k in reversed(range(len(values))):
        j = slice(k + 1)
        np.maximum(greatest[j], sums[j] / np.maximum(counts[j], 1), out=greatest[j])
        fit[k] = greatest[j].min(axis=0)
        sums[j] -= weighted[k]
        counts[j] -= weights[k]
    return fit


@dataclass(frozen=True)
class Crossing:
    """Where an error curve meets the target: `weight` of the way between two budgets."""

    status: np.ndarray
    before: np.ndarray
    after: np.ndarray
    weight: np.ndarray

    def interpolate(self, costs: np.ndarray) -> np.ndarray:
        """In the logarithm, or linearly where a cost is zero."""
        start, end = _pick(costs, self.before), _pick(costs, self.after)
        positive = (start > 0) & (end > 0)
        growth = np.divide(end, start, out=np.ones_like(end), where=positive)
        return np.where(positive, start * growth**self.weight, start + self.weight * (end - start))


class Frontier:
    """The budgets worth their cost by validation error, and their smoothed test errors."""

    def __init__(self, cost: np.ndarray, val: np.ndarray, test: np.ndarray) -> None:
        self.order = np.lexsort((val, cost), axis=0)
        cost, val, test = (_pick(values, self.order) for values in (cost, val, test))
        self.kept = val <= _running(np.minimum, val)
        self.kept[1:] &= cost[1:] > cost[:-1]  # of budgets that cost the same, only the best
        self.error = non_increasing(test, self.kept)

    @cached_property
    def _last_kept(self) -> np.ndarray:
        return _running(np.maximum, np.arange(len(self.kept))[:, None] * self.kept)

    def cross(self, target: float) -> Crossing:
        """A curve that never crosses stands at its dearest budget, which is then a bound."""
        passes = self.kept & (self.error <= target + ROUNDING)
        first = passes.argmax(axis=0)
        status = np.where(first > 0, REACHED, np.where(passes[0], AT_MOST, NOT_REACHED))
        after = np.where(status == NOT_REACHED, len(passes) - 1, first)
        before = np.where(status == REACHED, _pick(self._last_kept, first - 1), after)
        above, below = _pick(self.error, before), _pick(self.error, after)
        weight = np.divide(
            above - target, above - below, out=np.zeros_like(above), where=status == REACHED
        )
        return Crossing(
            status, _pick(self.order, before), _pick(self.order, after), np.minimum(weight, 1)
        )


def _running(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
    """`combine.accumulate` over budgets, which NumPy does several times slower, draw by draw."""
    running = values.copy()
    for previous, row in pairwise(running):
        combine(previous, row, out=row)
    return running


def _pick(values: np.ndarray, budgets: np.ndarray) -> np.ndarray:
    """`values[budgets[..., d], d]` for each draw d."""
    draws = values.shape[1]
    return values.ravel().take(budgets * draws + np.arange(draws))


@dataclass(frozen=True)
class Reading:
    """A cost at matched error in each draw, with the bounds that its status implies."""

    crossing: Crossing
    train: np.ndarray
    predict: np.ndarray
    cost: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def status(self) -> np.ndarray:
        return self.crossing.status


def read_off(
    crossing: Crossing,
    train: np.ndarray,
    predict: np.ndarray,
    predictions: float,
    floor: tuple[float, float] = (0.0, 0.0),
) -> Reading:
    """C(A) at a crossing. `floor` is the least that training and a prediction could cost."""
    train, predict = crossing.interpolate(train), crossing.interpolate(predict)
    cost = train + predictions * predict
    least = np.minimum(floor[0], train) + predictions * np.minimum(floor[1], predict)
    lower = np.where(crossing.status == AT_MOST, least, cost)
    upper = np.where(crossing.status == NOT_REACHED, np.inf, cost)
    return Reading(crossing, train, predict, cost, lower, upper)
