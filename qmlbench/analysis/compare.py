"""From the raw tables of a study to its matched costs and verdicts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from qmlbench.analysis import cost_rows, verdict_rows, verdicts
from qmlbench.analysis.bootstrap import Sample, resample
from qmlbench.analysis.contest import Contest
from qmlbench.analysis.curves import curves_of, with_costs
from qmlbench.analysis.prices import Pricing
from qmlbench.analysis.reasons import reasons
from qmlbench.analysis.tables import as_frame
from qmlbench.analysis.targets import PARITY_MARGIN, gains_needed, ladder, resolvable_margin, worth
from qmlbench.core.seeds import derive_rng

DRAWS = 1999  # behind every interval; headline p-values get more where Holm's levels need them
FEWEST_TEST_ROWS = 30


def compare(
    scores: pd.DataFrame,
    predictions: pd.DataFrame | Callable[[str], pd.DataFrame],
    costs: pd.DataFrame,
    datasets: pd.DataFrame,
    *,
    targets: Literal["auto"] | Sequence[float] = "auto",
    parity_margin: Literal["auto"] | float = PARITY_MARGIN,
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
                dataset,
                runs,
                losses,
                pricing,
                targets,
                parity_margin,
                predictions_count,
                seed,
                draws,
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
    margin: Literal["auto"] | float,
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
    val_rows, pool_rows = runs.val_rows.min() / copies, other_rows / copies
    needed = gains_needed(curves, dataset.task, constant, val_rows, pool_rows)
    learned = [
        bool((constant - curve.val.mean(axis=1) > gain + 1e-12).any())
        for curve, gain in zip(curves, needed, strict=True)
    ]
    learners = [curve for curve, learns in zip(curves, learned, strict=True) if learns]
    classical = [curve for curve in learners if curve.mode == "classical"]
    parity = isinstance(targets, str)
    if isinstance(targets, str):
        best, rival = (min((c.best_val for c in cs), default=0) for cs in (learners, classical))
        rival = rival if classical else best
        if isinstance(margin, str) and not distinct_rows:
            margin = PARITY_MARGIN
        elif isinstance(margin, str):
            # Repeated splits add the corrected variance of their replicates to that of the rows.
            between = (1 / replicates + overlap) * copies / test_rows if overlap else 0.0
            chance = 1 / worth(val_rows, pool_rows, replicates) + 1 / distinct_rows + between
            margin = resolvable_margin(dataset.task, rival, 1 / chance)
        targets = ladder(constant, best, rival, margin) if learners else []

    rng = derive_rng(seed, "bootstrap")
    samples = resample(curves, DRAWS, rng, overlap)
    rate_over = 0 if dataset.task == "regression" else distinct_rows
    contest = Contest(samples, learned, list(dict.fromkeys(targets)), predictions, rate_over)
    claims = list(verdict_rows.uncorrected(contest))

    def redraw(these: Sequence[Sample]) -> Contest:
        fresh = resample([sample.curve for sample in these], 2 * DRAWS, rng, overlap)
        return Contest(fresh, [learned[samples.index(s)] for s in these], targets, predictions)

    verdict_rows.add_p_values(claims, contest, redraw, draws)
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
    envelopes = [*map(pd.DataFrame, cost_rows.envelopes(contest))]
    return {
        "findings": pd.DataFrame([finding]),
        "budgets": pd.DataFrame(cost_rows.budgets(contest)),
        "matched": pd.DataFrame(cost_rows.matched(contest)),
        "verdicts": pd.DataFrame(claims),
        "envelopes": pd.concat(envelopes or [pd.DataFrame()]),
    }
