"""The measured reason, in a sentence, why a quantum model does not win."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from qmlbench.analysis.targets import PARITY_MARGIN
from qmlbench.analysis.verdicts import QUANTUM_WINS
from qmlbench.analysis.wording import counted, error, number

AS_WELL = 0.01  # a twin within this error of its model does as well
_CURVE = ["dataset", "model", "mode"]


@dataclass
class _Evidence:
    """What is known about one curve. Counts of replicates are at its best budget."""

    model: str
    error: float
    runs: int
    failed: int
    replicates: int
    edges: Counter[str]
    flags: Counter[str]
    test_rows: float
    shots: float  # the most tried; NaN where exact
    diagnostics: Mapping[str, float]  # medians over replicates, at those shots


def reasons(
    tables: Mapping[str, pd.DataFrame],
    scores: pd.DataFrame,
    models: pd.DataFrame,
    diagnostics: pd.DataFrame,
) -> list[str | None]:
    """For each row of `verdicts`, its two weightiest reasons; None where quantum wins."""
    evidence = _gather(scores[scores["mode"] != "classical"], diagnostics)
    twins = dict(zip(models.twin_of, models.model, strict=True))
    shots = tables["matched"].query("currency == 'shots'").set_index([*_CURVE, "target"]).cost
    shots_at = shots.to_dict()

    def reason(row: Any) -> str | None:
        if row.verdict in QUANTUM_WINS:
            return None
        curve, twin = (row.dataset, row.model, row.mode), twins.get(row.model)
        found = _findings(
            row,
            evidence[curve],
            evidence.get((row.dataset, twin, row.mode)),
            shots_at.get((*curve, row.target)),
        )
        sentence = "; ".join(islice(found, 2))
        return f"{sentence[0].upper()}{sentence[1:]}." if sentence else None

    return [reason(row) for row in tables["verdicts"].itertuples()]


def _findings(
    row: Any, own: _Evidence, twin: _Evidence | None, shots: float | None
) -> Iterator[str]:
    """Every reason that applies, the weightiest first."""
    if row.withheld == "failed_run":
        yield "a classical run failed, which blocks any quantum win"
    if own.failed:
        yield f"{own.failed} of its {counted(own.runs, 'run')} failed and scored as guessing"

    # A model that reaches the target at ten times the price or more does not lose by its error.
    priced_out = row.status != "not_reached" and row.currency != "labels" and row.ratio >= 10
    if priced_out and shots:
        yield f"it reaches the target, but with {number(shots)} shots"
    if not priced_out:
        yield from _handicaps(own, row.target)
    if twin and twin.error <= own.error + AS_WELL:
        yield (
            f"its twin without entanglement, {twin.model}, does as well "
            f"(error {error(twin.error)} against {error(own.error)})"
        )
    if priced_out:
        return

    margin = (row.error_high - row.error_low) / 2
    undecided = row.verdict != "classical_cheaper" and row.error_low <= 0 <= row.error_high
    if undecided and margin > PARITY_MARGIN:
        rows = f"{own.test_rows:,.0f} test rows and " if own.test_rows > 0 else ""
        yield (
            f"{rows}{counted(own.replicates, 'replicate')} are too few to tell: the difference "
            f"in error from {row.error_rival} is known only to ±{error(margin)}"
        )
    yield from _unfinished_search(own)
    if row.error_low > 0:
        yield f"its best error is {error(row.error_difference)} above that of {row.error_rival}"


def _handicaps(own: _Evidence, target: float) -> Iterator[str]:
    measured = own.diagnostics
    floor = measured.get("error_floor", 0)
    if floor - measured.get("data_floor", 0) > target / 2:
        yield (
            "the encoding merges the classes: training rows with different labels share a state, "
            f"which forces an error of {error(floor)} on them"
        )
    for name, allowance, what in (
        ("shots_to_resolve", 1, "the kernel has concentrated below the shot noise: its entries"),
        ("gradient_shots", 9, "its gradients are below the shot noise: they"),  # 3 deviations
    ):
        if (needed := measured.get(name, 0)) > allowance * own.shots:
            yield (
                f"{what} take {number(needed)} shots to resolve, "
                f"and the most tried was {own.shots:,.0f}"
            )


def _unfinished_search(own: _Evidence) -> Iterator[str]:
    limits = [
        (f"the search hit the edge of its range for {setting}", count)
        for setting, count in own.edges.most_common(1)
    ]
    for what, count in [*limits, ("training hit its step limit", own.flags["step_limit"])]:
        if count > own.replicates / 2:
            yield f"{what} in {count} of {counted(own.replicates, 'replicate')}"


def _gather(scores: pd.DataFrame, diagnostics: pd.DataFrame) -> dict[tuple, _Evidence]:
    budget = [*_CURVE, "train_size", "shots"]
    medians: dict[tuple, dict[str, float]] = {}
    by_shots = diagnostics.fillna({"shots": 0}).groupby(["dataset", "model", "shots", "name"])
    for (*key, name), value in by_shots.value.median().items():
        medians.setdefault(tuple(key), {})[name] = value

    scores = scores.sort_values(["train_size", "shots"]).fillna({"shots": 0})
    scores["mean_val"] = scores.groupby(budget).val_error.transform("mean").round(12)
    evidence = {}
    for key, runs in scores.groupby(_CURVE):
        replicates = runs.replicate.nunique()
        best = runs[runs.mean_val == runs.mean_val.min()].tail(replicates)
        shots = runs.shots.max()
        evidence[key] = _Evidence(
            model=key[1],
            error=best.test_error.mean(),
            runs=len(runs),
            failed=(runs.status == "failed").sum(),
            replicates=replicates,
            edges=Counter(name for names in best.edge.dropna() for name in names),
            flags=Counter(name for names in best["flags"].dropna() for name in names),
            test_rows=best.test_rows.max(),
            shots=shots or float("nan"),
            diagnostics=medians.get((*key[:2], shots), {}),
        )
    return evidence
