"""The verdicts in plain sentences, for the terminal and the top of the report."""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any

import pandas as pd

from qmlbench.analysis.claims import answer, crossover_clause, verdict_label
from qmlbench.analysis.wording import amount, counted, error, money, number

__all__ = ["amount", "headlines", "money", "number", "verdict_label"]

_CONTROLS = {
    "positive": "Positive control, built to favour the quantum model",
    "negative": "Negative control, with shuffled labels",
}
# The quantum model that a sentence speaks of is the first by this order, then by its cost.
_MERIT = ("quantum_cheaper", "only_quantum_reached", "equivalent")


def headlines(tables: Mapping[str, pd.DataFrame]) -> dict[str, list[str]]:
    """For each dataset, a sentence that answers the question, then those that qualify it."""
    controls = tables["datasets"].set_index("dataset").control.map(_CONTROLS).dropna()
    noisy = set(tables["models"].query("noisy == True").model) if "models" in tables else set()
    sentences = {}
    for finding in tables["findings"].itertuples():
        name = finding.dataset
        matched, verdicts = (tables[t][tables[t].dataset == name] for t in ("matched", "verdicts"))
        if pd.isna(finding.target):
            first, *rest = _nothing_learned(finding)
        elif verdicts.headline.any():
            first, *rest = _contest(finding, verdicts, noisy)
        else:
            first, *rest = _one_side(finding, matched[matched.headline])
        if name in controls:
            first = f"{controls[name]}: {first[0].lower()}{first[1:]}"
        sentences[name] = [first, *rest, *_cautions(finding)]
    return sentences


def _nothing_learned(finding: Any) -> Iterator[str]:
    yield (
        "Nothing was learned: no model beat guessing significantly on the validation rows, "
        "so there is no error to match."
    )
    if finding.gain_needed > 0.15:
        yield (
            f"There are too few rows to detect a gain below {error(finding.gain_needed)}, "
            "so a weaker pattern may have gone unseen."
        )


def _one_side(finding: Any, matched: pd.DataFrame) -> Iterator[str]:
    modes = set(matched["mode"])
    absent = "quantum" if modes == {"classical"} else "classical"
    reached = matched[matched.status != "not_reached"]
    start = f"With no {absent} model there is no verdict; at error {error(finding.target)}"
    if reached.empty:
        yield (
            f"{start} no model reaches the target, and the best, {finding.best_model}, "
            f"has error {error(finding.best_error)}."
        )
        return
    # Dollars before labels, and hardware before a simulation, whose CPU time is no QPU's price.
    row = min(reached.itertuples(), key=lambda r: (r.currency != "usd", r.mode, r.cost))
    how = {"hardware": " in projected hardware cost", "simulation": " in exact simulation"}
    cost = ("at most " if row.status == "at_most" else "") + amount(row.cost, row.currency)
    work = f" for training and {counted(finding.predictions, 'prediction')}"
    yield (
        f"{start} the cheapest is {row.model}, at {cost}{how.get(row.mode, '')}"
        f"{work if row.currency == 'usd' else ''}."
    )


def _contest(finding: Any, verdicts: pd.DataFrame, noisy: set[str]) -> Iterator[str]:
    headline = verdicts[verdicts.headline]
    dollars = _leader(headline.query("currency == 'usd' and mode == 'hardware'"))
    labels = _leader(headline.query("currency == 'labels'"))
    simulated = _leader(headline.query("currency == 'usd' and mode == 'simulation'"))

    # Without a hardware price, training rows say more about a quantum model than CPU time does.
    lead, *others = [row for row in (dollars, labels, simulated) if row is not None][:2]
    clause = answer(lead, finding, opening=True, noiseless=lead.model not in noisy)
    yield f"{clause}{crossover_clause(lead) if lead is dollars else ''}."
    if lead.verdict in ("inconclusive", "neither_reached", "only_classical_reached"):
        yield from _at_a_looser_target(lead, verdicts, finding)
    for row in others:
        if row.status != "not_reached" or row.verdict == "classical_cheaper" != lead.verdict:
            yield f"{answer(row, finding)}."
    if isfinite(lead.error_difference):
        side = "above" if lead.error_difference > 0 else "below"
        gap = f"{error(abs(lead.error_difference))} {side}" if lead.error_difference else "equal to"
        yield (
            f"At their best budgets, the test error of {lead.model} is {gap} that of "
            f"{lead.error_rival} (paired 95% interval of the difference {error(lead.error_low)} "
            f"to {error(lead.error_high)})."
        )
    if isinstance(lead.reason, str) and not lead.reason.startswith("Its best error"):
        yield f"Why {lead.model} does not win: {lead.reason[0].lower()}{lead.reason[1:]}"
    if dollars is not None:
        yield from _prices(dollars, dollars.model in noisy)


def _leader(rows: pd.DataFrame) -> Any:
    """The row that is kindest to the quantum side, or None."""

    def rank(row: Any) -> tuple:
        merit = _MERIT.index(row.verdict) if row.verdict in _MERIT else len(_MERIT)
        missed = row.status == "not_reached"
        return merit, missed, row.error_difference if missed else row.cost, row.mode

    return min(rows.itertuples(), key=rank, default=None)


def _at_a_looser_target(lead: Any, verdicts: pd.DataFrame, finding: Any) -> Iterator[str]:
    alike = (verdicts.currency == lead.currency) & (verdicts["mode"] == lead.mode)
    for _, rows in verdicts[alike & (verdicts.target > lead.target)].groupby("target"):
        row = _leader(rows)
        if row.verdict in ("quantum_cheaper", "classical_cheaper"):
            clause = answer(row, finding)
            yield (
                f"At the looser error {error(row.target)} (not corrected for multiple "
                f"comparisons), {clause[0].lower()}{clause[1:]}."
            )
            return


def _prices(row: Any, noisy: bool) -> Iterator[str]:
    if row.status != "not_reached" and row.break_even > 1:
        yield (
            f"QPU prices would have to fall by a factor of {number(row.break_even)} to break even."
            if isfinite(row.break_even)
            else f"Even a free QPU would not break even: the classical part of {row.model} "
            f"already costs more than {row.rival}."
        )
    if not noisy:
        yield "Pricing noiseless shots is an optimistic projection."


def _cautions(finding: Any) -> Iterator[str]:
    if finding.failed_runs:
        blocks = "; a failed classical run blocks any quantum win"
        yield (
            f"{counted(finding.failed_runs, 'run')} failed and scored as guessing"
            f"{blocks if finding.failed_classical_runs else ''}."
        )
    if pd.isna(finding.target):
        return
    if not finding.learned:
        yield "No model beat guessing significantly on the validation rows."
    if finding.too_few_rows:
        yield "There are too few test rows or replicates to call either side cheaper."
    if finding.replicates < 3:
        yield (
            f"With {counted(finding.replicates, 'replicate')}, intervals can understate the "
            "variation between training sets."
        )
