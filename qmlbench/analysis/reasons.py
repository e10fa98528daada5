"""The measured reason, in a sentence, why a quantum model does not win."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
    shots_needed = shots.to_dict()

    def reason(row: Any) -> str | None:
        if row.verdict in QUANTUM_WINS:
            return None
        own = evidence[row.dataset, row.model, row.mode]
        found = [*_faults(row, own)]
        if row.status == "not_reached" or row.currency == "labels":
            found += _handicaps(row, own)
        elif (
            row.ratio > 1
            and (key := (row.dataset, row.model, row.mode, row.target)) in shots_needed
        ):
            found.append(f"it reaches the target, but with {number(shots_needed[key])} shots")
        twin = evidence.get((row.dataset, twins.get(row.model), row.mode))
        if twin and twin.error <= own.error + AS_WELL:
            found.insert(
                min(1, len(found)),
                f"its twin without entanglement, {twins[row.model]}, does as well "
                f"(error {error(twin.error)} against {error(own.error)})",
            )
        found += _precision(row, own)
        sentence = "; ".join(found[:2])
        return f"{sentence[0].upper()}{sentence[1:]}." if found else None

    return [reason(row) for row in tables["verdicts"].itertuples()]


def _faults(row: Any, own: _Evidence) -> Iterator[str]:
    if row.withheld == "failed_run":
        yield "a classical run failed, which blocks any quantum win"
    if own.failed:
        yield f"{own.failed} of its {counted(own.runs, 'run')} failed and scored as guessing"


def _handicaps(row: Any, own: _Evidence) -> Iterator[str]:
    """What keeps its error high, the most fundamental first."""
    measured = own.diagnostics
    floor = measured.get("error_floor", 0)
    if floor - measured.get("data_floor", 0) > row.target / 2:
        yield (
            "the encoding merges the classes: training rows with different labels share a state, "
            f"which forces an error of {error(floor)} on them"
        )
    if (needed := measured.get("shots_to_resolve", 0)) > own.shots:
        yield (
            f"the kernel has concentrated below the shot noise: its entries take {number(needed)} "
            f"shots to tell apart, and the most tried was {own.shots:,.0f}"
        )
    if (needed := measured.get("gradient_shots", 0)) > 9 * own.shots:  # below one deviation
        yield (
            f"its gradients are below the shot noise: they take {number(needed)} shots to "
            f"resolve, and the most tried was {own.shots:,.0f}"
        )
    for setting, count in own.edges.most_common(1):
        if count > own.replicates / 2:
            yield (
                f"the search hit the edge of its range for {setting} in {count} of "
                f"{counted(own.replicates, 'replicate')}"
            )
    if (count := own.flags["step_limit"]) > own.replicates / 2:
        yield f"training hit its step limit in {count} of {counted(own.replicates, 'replicate')}"


def _precision(row: Any, own: _Evidence) -> Iterator[str]:
    margin = (row.error_high - row.error_low) / 2
    undecided = row.verdict != "classical_cheaper" and (
        row.status == "not_reached" or row.ratio < 10
    )
    if row.error_low > 0:
        yield f"its best error is {error(row.error_difference)} above that of {row.error_rival}"
    elif row.error_high >= 0 and margin > PARITY_MARGIN and undecided:
        rows = f"{own.test_rows:,.0f} test rows and " if own.test_rows > 0 else ""
        yield (
            f"{rows}{counted(own.replicates, 'replicate')} are too few to tell: the difference "
            f"in error from {row.error_rival} is known only to ±{error(margin)}"
        )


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
