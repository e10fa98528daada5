"""What each curve of a contest costs: rows of the `budgets`, `matched` and `envelopes` tables."""

from collections.abc import Iterator

import numpy as np

from qmlbench.analysis.bootstrap import Sample, interval
from qmlbench.analysis.contest import Contest, Row
from qmlbench.analysis.matching import ROUNDING


def budgets(contest: Contest) -> Iterator[Row]:
    for sample in contest.samples:
        curve = sample.curve
        error_low, error_high = contest.error_interval(sample.test)
        for currency in curve.currencies:
            train, predict = sample.costs(currency)
            cost = train + contest.predictions * predict
            low, high = interval(cost)
            frontier = _frontier_budgets(contest, sample, currency)
            for b, runs in enumerate(curve.val):
                yield {
                    "model": curve.model,
                    "mode": curve.mode,
                    "train_size": curve.train_sizes[b],
                    "shots": curve.shots[b],
                    "currency": currency,
                    "replicates": len(runs),
                    "failed": curve.failed[b].sum(),
                    "val_error": runs.mean(),
                    "test_error": sample.test[b, 0],
                    "error_low": max(error_low[b], min(sample.test[b, 0], 0.0)),
                    "error_high": error_high[b],
                    "cost_train": train[b, 0],
                    "cost_predict": predict[b, 0],
                    "cost": cost[b, 0],
                    "low": low[b],
                    "high": high[b],
                    "frontier": b in frontier,
                    "basis": curve.basis(currency),
                }


def matched(contest: Contest) -> Iterator[Row]:
    for sample in contest.samples:
        for target in contest.targets:
            for currency in sample.curve.currencies:
                reading = contest.reading(sample, currency, target)
                low, high = map(float, interval(reading.lower, reading.upper))
                yield {
                    **contest.key(sample, currency, target),
                    "cost_train": reading.train[0],
                    "cost_predict": reading.predict[0],
                    "low": low,
                    "high": high,
                    "best_error": sample.curve.best_test,
                    **_cheapest_passing(contest, sample, currency, target),
                }


def envelopes(contest: Contest) -> Iterator[Row]:
    """Columns, not single values: C(A) of each curve in dollars at the headline target."""
    priced = [s for s in contest.samples if "usd" in s.curve.train and contest.targets]
    decades = max(9, int(np.log10(max(contest.predictions, 1))) + 2)
    grid = np.union1d(np.logspace(0, decades, 4 * decades + 1), [max(contest.predictions, 1)])
    costs, statuses = {}, {}
    for sample in priced:
        lines = contest.lines(sample, "usd", contest.targets[0])
        offered = lines.offered[:, 0]
        costs[sample] = (lines.train[offered, :1] + grid * lines.predict[offered, :1]).min(0)
        status = contest.key(sample, "usd", contest.targets[0])["status"]
        elsewhere = status == "not_reached" and lines.reaches[:, 0].any()
        statuses[sample] = "reached" if elsewhere else status
    for sample in priced:
        mode = sample.curve.mode
        peers = [s for s in priced if s.curve.mode == mode and statuses[s] != "not_reached"]
        least = np.min([np.full(len(grid), np.inf), *(costs[s] for s in peers)], axis=0)
        yield {
            "model": sample.curve.model,
            "mode": mode,
            "target": contest.targets[0],
            "currency": "usd",
            "predictions": grid,
            "cost": costs[sample],
            "status": statuses[sample],
            "cheapest": (costs[sample] == least) & (sample in peers),
        }


def _frontier_budgets(contest: Contest, sample: Sample, currency: str) -> np.ndarray:
    frontier = sample.frontier(currency, contest.predictions)
    return frontier.order[frontier.kept[:, 0], 0]


def _cheapest_passing(contest: Contest, sample: Sample, currency: str, target: float) -> Row:
    train, predict = sample.costs(currency)
    for b in _frontier_budgets(contest, sample, currency):
        if sample.test[b, 0] <= target + ROUNDING:
            return {
                "passing_cost": train[b, 0] + contest.predictions * predict[b, 0],
                "passing_train_size": sample.curve.train_sizes[b],
                "passing_shots": sample.curve.shots[b],
            }
    return {}
