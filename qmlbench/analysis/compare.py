"""From the raw tables of a study to its matched costs and verdicts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from qmlbench.analysis import verdicts
from qmlbench.analysis.bootstrap import Sample, resample
from qmlbench.analysis.contest import Contest, Row
from qmlbench.analysis.curves import curves_of, with_costs
from qmlbench.analysis.prices import Pricing
from qmlbench.analysis.reasons import reasons
from qmlbench.analysis.tables import as_frame
from qmlbench.analysis.targets import gains_needed, ladder
from qmlbench.core.seeds import derive_rng

DRAWS = 1999  # behind every interval; headline p-values get more where Holm's levels need them
FEWEST_TEST_ROWS = 30
_SETTLED = 20  # dissenting draws after which a p-value is known well enough


def compare(
    scores: pd.DataFrame,
    predictions: pd.DataFrame | Callable[[str], pd.DataFrame],
    costs: pd.DataFrame,
    datasets: pd.DataFrame,
    *,
    targets: Literal["auto"] | Sequence[float] = "auto",
    predictions_count: int = 1000,
    pricing: Pricing | None = None,
    seed: int = 0,
    models: pd.DataFrame | None = None,
    diagnostics: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables `findings`, `budgets`, `matched`, `verdicts` and `envelopes`.

    `predictions` may be a function from a dataset's name to its rows, so that a large study
    holds one dataset at a time. `models` and `diagnostics` add to the reasons for a loss.
    """
    scores, pricing = as_frame("scores", scores), pricing or Pricing()
    runs_of = dict(list(with_costs(scores, as_frame("costs", costs)).groupby("dataset")))
    losses_of = predictions if callable(predictions) else _by_dataset(predictions)
    quantum = scores[scores["mode"] != "classical"].drop_duplicates(["dataset", "model", "mode"])
    draws = verdicts.draws_for(max(quantum["mode"].value_counts(), default=0))

    rows = defaultdict(list)
    for dataset in as_frame("datasets", datasets).itertuples():
        if (runs := runs_of.get(dataset.dataset)) is not None:
            losses = losses_of(dataset.dataset)
            found = _compare_on(
                dataset, runs, losses, pricing, targets, predictions_count, seed, draws
            )
            for name, frame in found.items():
                rows[name].append(as_frame(name, frame.assign(dataset=dataset.dataset)))
    tables = {
        name: pd.concat(rows[name] or [as_frame(name, [])], ignore_index=True)
        for name in ("findings", "budgets", "matched", "verdicts", "envelopes")
    }
    tables["verdicts"] = verdicts.corrected(tables["verdicts"], tables["findings"])
    tables["verdicts"]["reason"] = reasons(
        tables, scores, as_frame("models", models), as_frame("diagnostics", diagnostics)
    )
    return tables | {"verdicts": as_frame("verdicts", tables["verdicts"])}


def _by_dataset(predictions: pd.DataFrame) -> Callable[[str], pd.DataFrame]:
    table = predictions if len(predictions) else as_frame("predictions", [])
    positions = table.groupby("dataset", observed=True).indices
    return lambda name: table.take(positions.get(name, []))


def _compare_on(
    dataset: Any,
    runs: pd.DataFrame,
    losses: pd.DataFrame,
    pricing: Pricing,
    targets: Literal["auto"] | Sequence[float],
    predictions: int,
    seed: int,
    draws: int,
) -> dict[str, pd.DataFrame]:
    curves = curves_of(runs, losses, pricing)
    distinct_rows = curves[0].influence.shape[1]
    replicates = min(curve.test.shape[1] for curve in curves)
    test_rows = np.nan_to_num(runs.test_rows.max())
    other_rows = np.fmax(dataset.rows - test_rows, runs.val_rows.max() + runs.train_size.max())
    overlap = test_rows / other_rows if distinct_rows and dataset.repeated_splits else 0.0
    copies = losses.row.nunique() / distinct_rows if distinct_rows else 1.0  # of a row, on average

    constant = dataset.constant_error
    val_rows = runs.val_rows.min()
    needed = gains_needed(curves, dataset.task, constant, val_rows / copies, other_rows / copies)
    learned = [
        bool((constant - curve.val.mean(axis=1) > gain + 1e-12).any())
        for curve, gain in zip(curves, needed, strict=True)
    ]
    learners = [curve for curve, learns in zip(curves, learned, strict=True) if learns]
    classical = [curve for curve in learners if curve.mode == "classical"]
    parity = isinstance(targets, str)
    if isinstance(targets, str):
        best, rival = (min((c.best_val for c in cs), default=0) for cs in (learners, classical))
        targets = ladder(constant, best, rival if classical else best) if learners else []

    rng = derive_rng(seed, "bootstrap")
    samples = resample(curves, DRAWS, rng, overlap)
    rate_over = 0 if dataset.task == "regression" else distinct_rows
    contest = Contest(samples, learned, list(dict.fromkeys(targets)), predictions, rate_over)
    verdict_rows = list(contest.verdicts())

    def redraw(these: Sequence[Sample]) -> Contest:
        fresh = resample([sample.curve for sample in these], 2 * DRAWS, rng, overlap)
        return Contest(fresh, [learned[samples.index(s)] for s in these], targets, predictions)

    _add_p_values(verdict_rows, contest, redraw, draws)
    leader = min(samples, key=lambda sample: sample.curve.best_val)
    low, high = contest.error_interval(leader.test[leader.curve.best])
    finding = {
        "learned": bool(learners),
        "classical_learned": bool(classical),
        "gain_needed": min(gain.min() for gain in needed),
        "best_model": leader.curve.model,
        "best_error": leader.curve.best_test,
        "error_margin": float(high - low) / 2,
        "target": targets[0] if targets else np.nan,
        "parity": parity,
        "predictions": predictions,
        "replicates": replicates,
        "test_rows": test_rows,
        "too_few_rows": distinct_rows < FEWEST_TEST_ROWS if distinct_rows else replicates < 2,
        "failed_runs": sum(curve.failed.sum() for curve in curves),
        "failed_classical_runs": sum(rival.curve.failed.sum() for rival in contest.rivals),
        "draws": DRAWS,
    }
    return {
        "findings": pd.DataFrame([finding]),
        "budgets": pd.DataFrame(contest.budgets()),
        "matched": pd.DataFrame(contest.matched()),
        "verdicts": pd.DataFrame(verdict_rows),
        "envelopes": pd.concat([*map(pd.DataFrame, contest.envelopes())] or [pd.DataFrame()]),
    }


def _add_p_values(
    rows: list[Row], contest: Contest, redraw: Callable[[Sequence[Sample]], Contest], draws: int
) -> None:
    """Draw on, up to `draws`, for the headline claims from which hardly any draw dissents."""

    def unsettled(row: Row) -> bool:
        return row["headline"] and row["draws"] < draws and row["dissent"].min() < _SETTLED

    while open_rows := {(r["model"], r["mode"], r["currency"]): r for r in filter(unsettled, rows)}:
        wanted = {key[:2] for key in open_rows}
        quantum = [s for s in contest.quantum if (s.curve.model, s.curve.mode) in wanted]
        more = redraw(contest.rivals + quantum)
        for currency in {key[2] for key in open_rows}:
            for sample, bounds in more.ratios(currency, contest.targets[0]).items():
                if row := open_rows.get((sample.curve.model, sample.curve.mode, currency)):
                    row["dissent"] += verdicts.dissent(*bounds)
                    row["draws"] += len(bounds[0]) - 1
    for row in rows:
        row["p_value"] = min(1.0, 2 * (row.pop("dissent").min() + 1) / (row["draws"] + 1))
