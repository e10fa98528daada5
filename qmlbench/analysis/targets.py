"""Whether anything was learned, and the errors to match. No test label is used here."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.analysis.bootstrap import ALPHA

if TYPE_CHECKING:  # it imports pandas, which reading a study does not need
    from qmlbench.analysis.curves import Curve

PARITY_MARGIN = 0.02
RESOLVING_ERRORS = 2.5  # standard errors in a margin that the rows can resolve
RUNGS = (0.5, 0.75, 0.9)  # shares of the way from guessing to the best model


def gains_needed(
    curves: Sequence[Curve], task: str, constant_error: float, val_rows: float, pool_rows: float
) -> list[np.ndarray]:
    """By how much each budget's mean validation error must beat guessing, for each curve.

    The test is one-sided at 5%, divided among all models and budgets. Validation rows are
    drawn from `pool_rows` rows, so replicates share some of them.
    """
    z = NormalDist().inv_cdf(1 - ALPHA / sum(len(curve.val) for curve in curves))
    typical = np.sqrt(np.mean(np.concatenate([_variance(curve) for curve in curves])))

    def needed(curve: Curve) -> np.ndarray:
        budgets, replicates = curve.val.shape
        if task == "generative":  # no rows; a few replicates can agree by chance, hence `typical`
            return z * np.maximum(np.sqrt(_variance(curve)), typical) / np.sqrt(replicates)
        if task == "regression":
            # Predictions unrelated to the labels explain a share r² of their variance at best,
            # and rows · r² is χ² with one degree of freedom.
            guessing = min(constant_error, 1.0)
            return np.full(budgets, constant_error - guessing * (1 - z**2 / val_rows))
        variance = max(constant_error * (1 - constant_error), 0.0)
        return np.full(budgets, z * np.sqrt(variance / worth(val_rows, pool_rows, replicates)))

    return [needed(curve) for curve in curves]


def _variance(curve: Curve) -> np.ndarray:
    return curve.val.var(axis=1, ddof=min(1, curve.val.shape[1] - 1))


def worth(val_rows: float, pool_rows: float, replicates: int) -> float:
    """As how many independent rows the validation rows of all replicates count.

    Replicates share some, and one's training rows are another's validation rows.
    """
    return val_rows / min(1.0, 1 / replicates + 2 * val_rows / pool_rows)


def resolvable_margin(task: str, error: float, rows: float) -> float:
    """How far a test error may lie above its validation `error` by chance alone.

    Their difference varies like a mean over `rows` rows. Under a smaller margin, the model that
    sets parity often misses it. The variance is taken halfway there, so an error of 0 has some.
    """
    reach, margin = RESOLVING_ERRORS / np.sqrt(rows), PARITY_MARGIN
    for _ in range(20):  # to a fixed point
        halfway = min(error + margin / 2, 1.0)
        # The square of a normal residual has twice its squared mean as variance.
        variance = 2 * halfway**2 if task == "regression" else halfway * (1 - halfway)
        margin = max(PARITY_MARGIN, float(reach * np.sqrt(variance)))
    return margin


def ladder(
    constant_error: float, best_error: float, rival_error: float, margin: float
) -> list[float]:
    """Parity with `rival_error`, by `margin` and by the usual one, then a few more targets."""
    # Guessing must not reach parity, however little there is to learn.
    most, gain = (constant_error - rival_error) / 2, constant_error - best_error
    parity, usual = (rival_error + min(each, most) for each in (margin, PARITY_MARGIN))
    rungs = [usual, *(float(f"{constant_error - share * gain:.3g}") for share in RUNGS)]
    targets = [parity]
    for rung in rungs:
        if all(abs(rung - target) > gain / 25 for target in targets):
            targets.append(rung)
    return targets
