"""One row of the verdicts table in words."""

from math import isfinite
from typing import Any

from qmlbench.analysis.bootstrap import ALPHA
from qmlbench.analysis.verdicts import CLAIMS, EQUIVALENT_WITHIN
from qmlbench.analysis.wording import amount, counted, error, number, span

_LABELS = {
    "quantum_cheaper": "quantum cheaper",
    "classical_cheaper": "classical cheaper",
    "equivalent": "equivalent",
    "neither_reached": "neither reached",
    "only_quantum_reached": "only quantum reached",
    "only_classical_reached": "only classical reached",
    "inconclusive": "inconclusive",
}
_SIMULATION_LABELS = {
    "quantum_cheaper": "simulation cheaper",
    "only_quantum_reached": "only simulation reached",
}
_OPENINGS = {
    "quantum_cheaper": "{quantum} is cheaper{unit}",
    "classical_cheaper": "classical is cheaper{unit}",
    "equivalent": f"both sides cost the same{{unit}}, within a factor of {EQUIVALENT_WITHIN}",
    "neither_reached": "neither side reaches the target",
    "only_quantum_reached": "only {quantum} reaches the target",
    "only_classical_reached": "only the classical side reaches the target",
    "inconclusive": "there is no firm verdict{unit}",
}
_FAR = 10  # a ratio that is worth stating even without a verdict
_COST_BOUNDS = {"reached": "", "at_most": "at most ", "not_reached": "more than "}
_RATIO_BOUNDS = {"estimate": "", "at_least": "at least ", "at_most": "at most "}
_WITHHELD = {
    "holm": "the difference does not survive correction for multiple comparisons",
    "few_rows": "there are too few test rows or replicates to rely on",
    "failed_run": "a classical run failed",
}


def verdict_label(verdict: str, mode: str) -> str:
    """A few words for a table cell. A simulation's win never reads as one for hardware."""
    return (_SIMULATION_LABELS if mode == "simulation" else {}).get(verdict, _LABELS[verdict])


def answer(row: Any, finding: Any, *, opening: bool = False, noiseless: bool = False) -> str:
    """The verdict, both costs, their ratio and its interval. An opening also names the target."""
    simulation = row.mode == "simulation"
    currency = finding.labels if row.currency == "labels" else row.currency
    unit = currency if currency != "usd" else "CPU cost" if simulation else "dollars"
    verdict = _OPENINGS[row.verdict]
    if _looks_settled(row):
        verdict = "classical looks far cheaper{unit}"
    verdict = verdict.format(
        quantum="the simulation" if simulation else "quantum", unit=f" in {unit}"
    )
    if opening:
        work = f" with {counted(finding.predictions, 'prediction')}" * (row.currency == "usd")
        verdict = f"At error {error(row.target)}{work}, {verdict}"
    start = f"{verdict[0].upper()}{verdict[1:]}"
    if row.verdict == "neither_reached":
        return (
            f"{start}: the best model, {finding.best_model}, has a test error of "
            f"{error(finding.best_error)} ± {error(finding.error_margin)}"
        )
    return f"{start}: {_costs(row, currency, noiseless)}{_ratio(row)}{_doubt(row)}"


def _costs(row: Any, currency: str, noiseless: bool) -> str:
    model = f"{row.model} in exact simulation" if row.mode == "simulation" else row.model
    cost, rival_cost = amount(row.cost, currency), amount(row.rival_cost, currency)
    verb = "needs" if row.currency == "labels" else "costs"
    if row.basis == "modelled":
        verb, cost = "would cost", f"{cost} on {'noiseless ' * noiseless}hardware"
    if row.status == "not_reached":
        ours = f"{model} still misses the target at {cost}"
    else:
        ours = f"{model} {verb} {_COST_BOUNDS[row.status]}{cost}"
    if row.rival_status == "not_reached":
        return f"{ours}, while the best classical model, {row.rival}, misses it at {rival_cost}"
    bound = _COST_BOUNDS[row.rival_status]
    if row.status == "not_reached":
        return f"{ours}, while {row.rival} reaches it with {bound}{rival_cost}"
    return f"{ours} against {bound}{rival_cost} for {row.rival}"


def _ratio(row: Any) -> str:
    ends = "" if row.withheld == "few_rows" else span(row.low, row.high)
    within = f" (95% interval: {ends})" if ends else ""
    empty_bound = row.verdict.startswith("only_") and 0.5 < row.ratio < 2
    if row.ratio_is == "unknown" or not isfinite(row.ratio) or empty_bound:
        return within.replace("interval", "interval of the ratio")
    return f", a ratio of {_RATIO_BOUNDS[row.ratio_is]}{number(row.ratio)}{within}"


def _doubt(row: Any) -> str:
    """Why figures that look decisive give no verdict."""
    if row.verdict in (*CLAIMS, "equivalent"):
        return ""
    dearer = row.ratio > 1 if row.verdict == "inconclusive" else row.status == "not_reached"
    misses = 1 - (row.rival_reached_share if dearer else row.reached_share)
    # A vast ratio fails the correction only through the draws that leave it unbounded.
    unbounded = misses > ALPHA / 2 or (misses > 0 and row.low > _FAR)
    if unbounded and row.withheld not in ("few_rows", "failed_run"):
        who = "no classical model reaches" if dearer else f"{row.model} misses"
        why = f"in {number(100 * misses)}% of resamples {who} the target"
    elif isinstance(row.withheld, str):
        why = _WITHHELD[row.withheld]
    else:
        return ""
    already_hedged = row.verdict == "inconclusive" and not _looks_settled(row)
    return f", and {why}" if already_hedged else f", though this is not firm, as {why}"


def _looks_settled(row: Any) -> bool:
    return row.verdict == "inconclusive" and row.ratio > _FAR and row.ratio_is != "unknown"


def crossover_clause(row: Any) -> str:
    """What more predictions would change, to follow `answer`; empty where that is unknown."""
    firm = row.crossover_share >= 1 - ALPHA
    hedge = "" if firm else "on these estimates "
    if row.crossover == "never":
        return f"; {hedge}no number of predictions makes it pay"
    if row.crossover == "always":
        return f"; {hedge}it is cheaper for any number of predictions"
    if row.crossover == "unknown":
        return ""
    side = "after" if row.crossover == "after" else "only below"
    clause = f"; {hedge}it pays {side} {number(row.crossover_predictions)} predictions"
    if firm:
        clause += f" (95% interval: {number(row.crossover_low)} to {number(row.crossover_high)})"
    if isfinite(row.crossover_until):
        clause += f" and until {number(row.crossover_until)}"
    return clause
