"""The first screen: each dataset's answer in a line. Its section has the full sentences."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isfinite
from typing import Any, NamedTuple

from qmlbench.analysis.bootstrap import ALPHA
from qmlbench.analysis.claims import verdict_label
from qmlbench.analysis.sentences import Answer
from qmlbench.analysis.verdicts import CLAIMS
from qmlbench.analysis.wording import counted, error, number
from qmlbench.report import cells
from qmlbench.report.results import Results

_WITHHELD = {"holm": ", after correction", "failed_run": ", as a classical run failed"}


class Line(NamedTuple):
    verdict: str  # the opening words, which the page stresses
    rest: str
    control: bool = False


def line(results: Results, answer: Answer) -> Line:
    """The verdict on one dataset, with the cost ratio, its interval and the crossover."""
    control = bool(results.controls)
    if not answer.cited:
        return Line("", answer.opening, control)
    lead, *others = answer.cited
    finding, unit = results.finding, results.label_unit
    at = "at " * (not lead.verdict.endswith("reached"))
    rest = f" {at}error {error(lead.target)}{_doubt(lead)}"
    if lead.verdict != "neither_reached":
        rest += f": {_costs(lead, unit)}"
    elif not others:
        rest += f": the best model, {finding.best_model}, has {error(finding.best_error)}"
    for row in (row for row in others if row.verdict in CLAIMS):
        looser = f" at error {error(row.target)}, uncorrected" * (not row.headline)
        rest += f". {_verdict(row, unit)}{looser}: {_costs(row, unit)}"
    return Line(
        _verdict(lead, unit), re.sub("(?<=[≤≥>]) ", "\N{NO-BREAK SPACE}", f"{rest}."), control
    )


def summary(lines: Sequence[Line]) -> str:
    """How many datasets have each verdict. A win on a control is no evidence, so they are named."""
    verdicts = Counter(line.verdict for line in lines)
    controls = Counter(line.verdict for line in lines if line.control)
    counts = ", ".join(
        f"{count} {verdict.lower() or 'with no verdict'}"
        + f" ({counted(controls[verdict], 'control')})" * (verdict in controls)
        for verdict, count in verdicts.most_common()
    )
    return f"{counted(len(lines), 'dataset')}, each judged by its best quantum model: {counts}."


def _doubt(row: Any) -> str:
    if row.verdict.startswith("only_"):
        share = row.rival_reached_share if row.status == "not_reached" else row.reached_share
        return " (not firm)" * (share < 1 - ALPHA / 2)
    return _WITHHELD.get(row.withheld, "") * (row.verdict == "inconclusive")


def _verdict(row: Any, unit: str) -> str:
    named = row.currency == "labels" and not row.verdict.endswith("reached")
    return verdict_label(row.verdict, row.mode).capitalize() + f" in {unit}" * named


def _costs(row: Any, unit: str) -> str:
    model, cost, dollars = cells.model(row), cells.cost(row), row.currency == "usd"
    text = f"{model} costs {cost}" if dollars else f"{model} needs {cost} {unit}"
    ratio, within = cells.ratio(row), cells.interval(row.low, row.high)
    if ratio:
        text += f", {ratio} as {'much' if dollars else 'many'} as {row.rival}"
    if row.withheld == "few_rows":
        text += " (too few rows for an interval)"
    elif ratio:
        text += f" (95%: {within})"
    else:  # both costs are bounds
        text += f"; the 95% interval of its ratio to {row.rival} is {within}"
    return text + _crossover(row) * (dollars and row.mode == "hardware")


def _crossover(row: Any) -> str:
    if row.crossover == "unknown":
        return ""
    firm = row.crossover_share >= 1 - ALPHA
    pays = f"{row.crossover} pays"
    if row.crossover in ("after", "before"):
        pays = f"pays {cells.crossover(row)} predictions"
        if firm:
            pays += f" (95%: {cells.interval(row.crossover_low, row.crossover_high)})"
        if isfinite(row.crossover_until):
            pays += f" and until {number(row.crossover_until)}"
    return f"; it {pays}{'' if firm else ' (not firm)'}"
