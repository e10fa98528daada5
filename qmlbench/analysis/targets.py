"""Whether anything was learned, and the errors to match. No test label is used here."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from qmlbench.analysis.bootstrap import ALPHA
from qmlbench.analysis.curves import Curve

PARITY_MARGIN = 0.02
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
        # Replicates share validation rows, and one's training rows are another's validation rows.
        shared = min(1.0, 1 / replicates + 2 * val_rows / pool_rows)
        variance = max(constant_error * (1 - constant_error), 0.0) / val_rows
        return np.full(budgets, z * np.sqrt(variance * shared))

    return [needed(curve) for curve in curves]


def _variance(curve: Curve) -> np.ndarray:
    return curve.val.var(axis=1, ddof=min(1, curve.val.shape[1] - 1))


def ladder(constant_error: float, best_error: float, rival_error: float) -> list[float]:
    """Parity with `rival_error`, then a few targets between guessing and the best model."""
    # Guessing must not reach parity, however little there is to learn.
    parity = rival_error + min(PARITY_MARGIN, (constant_error - rival_error) / 2)
    gain = constant_error - best_error
    rungs = (float(f"{constant_error - share * gain:.3g}") for share in RUNGS)
    return [parity, *dict.fromkeys(rung for rung in rungs if abs(rung - parity) > gain / 25)]
