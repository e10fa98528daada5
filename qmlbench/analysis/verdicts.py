"""From the bounds on two costs to a verdict on their ratio."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlbench.analysis.bootstrap import ALPHA
from qmlbench.analysis.matching import NOT_REACHED, Reading

EQUIVALENT_WITHIN = 1.5
QUANTUM_WINS = ("quantum_cheaper", "only_quantum_reached")
CLAIMS = ("quantum_cheaper", "classical_cheaper")


def cheapest_bounds(
    rivals: Sequence[Reading], learned: Sequence[bool]
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on the cheapest classical cost in each draw.

    A model that misses the target might reach it just past its dearest budget, so its bound
    counts. Where others learn, the bound of one that never beats guessing does not.
    """
    lower = [
        np.where(rival.status == NOT_REACHED, np.inf, rival.lower)
        if any(learned) and not learns
        else rival.lower
        for rival, learns in zip(rivals, learned, strict=True)
    ]
    return np.min(lower, axis=0), np.min([rival.upper for rival in rivals], axis=0)


def ratio_bounds(
    quantum: Reading, classical: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = quantum.lower / classical[1], quantum.upper / classical[0]
    return np.where(np.isnan(lower), 0, lower), np.where(np.isnan(upper), np.inf, upper)


def dissent(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """How many draws leave room for a ratio of 1 or more, and how many for 1 or less."""
    return np.array([np.sum(upper[1:] >= 1), np.sum(lower[1:] <= 1)])


def ratio_is(status: str, rival_status: str) -> str:
    """What the quotient of two stated costs says about the true ratio."""
    could_be_more = status == "not_reached" or rival_status == "at_most"
    could_be_less = status == "at_most" or rival_status == "not_reached"
    return ("estimate", "at_least", "at_most", "unknown")[could_be_more + 2 * could_be_less]


def verdict(status: str, rival_status: str, low: float, high: float) -> str:
    """The verdict from both statuses and the ratio's interval."""
    ours, theirs = status != "not_reached", rival_status != "not_reached"
    if ours and theirs and low >= 1 / EQUIVALENT_WITHIN and high <= EQUIVALENT_WITHIN:
        return "equivalent"  # even where the interval excludes 1: so slight a lead is no win
    if ours and high < 1:
        return "quantum_cheaper"
    if theirs and low > 1:
        return "classical_cheaper"
    if ours and theirs:
        return "inconclusive"
    if ours or theirs:
        return "only_quantum_reached" if ours else "only_classical_reached"
    return "neither_reached"


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment, which holds under any dependence between the tests."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def draws_for(claims: int) -> int:
    """Draws for the strictest of Holm's levels, 0.05 / claims; two-sided, that takes 40 a claim."""
    return max(min(200 * claims, 20_000), 50 * claims)


def corrected(verdicts: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    """Withhold what Holm's correction, a failed rival or too few rows leave unsupported."""
    table = verdicts.copy()
    families = table[table.headline].groupby(["currency", "mode"]).p_value
    table.loc[table.headline, "p_value"] = families.transform(holm)
    facts = findings.set_index("dataset").loc[table.dataset].set_axis(table.index)

    unsure = [
        verdict(*pair, 0, np.inf) for pair in zip(table.status, table.rival_status, strict=True)
    ]
    for why, applies, affected, instead in (
        ("holm", table.p_value > ALPHA, CLAIMS, unsure),
        ("few_rows", facts.too_few_rows, (*CLAIMS, "equivalent"), unsure),
        ("failed_run", facts.failed_classical_runs > 0, QUANTUM_WINS, "inconclusive"),
    ):
        withheld = applies & table.verdict.isin(affected)
        table["verdict"] = np.where(withheld, instead, table.verdict)
        table["withheld"] = table.withheld.mask(withheld, why)
    return table
