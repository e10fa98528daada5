"""The comparison on one dataset, as rows of the analysis tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from qmlbench.analysis import verdicts
from qmlbench.analysis.bootstrap import ALPHA, Sample, interval
from qmlbench.analysis.crossover import (
    AFTER,
    BEFORE,
    CASES,
    Lines,
    break_even,
    cross_envelopes,
)
from qmlbench.analysis.matching import NOT_REACHED, ROUNDING, STATUSES

Row = dict[str, Any]

SHARED_CURRENCIES = ("usd", "seconds", "labels")
HEADLINE_CURRENCIES = ("usd", "labels")
# The cheapest budget changes with the number of predictions, so lines are read off at several.
ANCHORS = (0.0, 1e2, 1e4, 1e6, 1e12)
CROSSOVER_DRAWS = 399


class Contest:
    """Every curve of a dataset, held to each target. The first target is the headline.

    Where the error is a rate from 0 to 1, `rate_over` counts the distinct test rows behind it.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        learned: Sequence[bool],
        targets: Sequence[float],
        predictions: int,
        rate_over: int = 0,
    ) -> None:
        self.rate_over = rate_over
        self.samples, self.targets, self.predictions = samples, targets, predictions
        self.quantum = [s for s in samples if s.curve.mode != "classical"]
        self.rivals = [s for s in samples if s.curve.mode == "classical"]
        self.rivals_learned = [
            ok for s, ok in zip(samples, learned, strict=True) if s in self.rivals
        ]
        heads = {sample: sample.head(CROSSOVER_DRAWS) for sample in samples}
        # Cached without a reference to `self`, so that a dataset's draws are freed at once.
        self.reading = cache(partial(Sample.read, predictions=predictions))
        self.lines = cache(partial(_lines, heads=heads, predictions=predictions))

    def error_interval(self, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of errors or their differences. What none of n rows shows may have a rate of 3/n."""
        low, high = interval(draws)
        if not self.rate_over:
            return low, high
        observed, unseen = draws[..., 0], 3 / self.rate_over
        low, high = np.minimum(low, observed - unseen), np.maximum(high, observed + unseen)
        return np.maximum(low, -1), np.minimum(high, 1)

    def _key(self, sample: Sample, currency: str, target: float) -> Row:
        reading = self.reading(sample, currency, target)
        return {
            "model": sample.curve.model,
            "mode": sample.curve.mode,
            "target": target,
            "currency": currency,
            "headline": target == self.targets[0] and currency in HEADLINE_CURRENCIES,
            "status": STATUSES[reading.status[0]],
            "cost": reading.cost[0],
            "reached_share": np.mean(reading.status[1:] != NOT_REACHED),
            "basis": sample.curve.basis(currency),
        }

    def budgets(self) -> Iterator[Row]:
        for sample in self.samples:
            curve = sample.curve
            error_low, error_high = self.error_interval(sample.test)
            for currency in curve.currencies:
                train, predict = sample.costs(currency)
                cost = train + self.predictions * predict
                low, high = interval(cost)
                frontier = self._frontier_budgets(sample, currency)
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

    def _frontier_budgets(self, sample: Sample, currency: str) -> np.ndarray:
        frontier = sample.frontier(currency, self.predictions)
        return frontier.order[frontier.kept[:, 0], 0]

    def matched(self) -> Iterator[Row]:
        for sample in self.samples:
            for target in self.targets:
                for currency in sample.curve.currencies:
                    reading = self.reading(sample, currency, target)
                    low, high = map(float, interval(reading.lower, reading.upper))
                    yield {
                        **self._key(sample, currency, target),
                        "cost_train": reading.train[0],
                        "cost_predict": reading.predict[0],
                        "low": low,
                        "high": high,
                        "best_error": sample.curve.best_test,
                        **self._cheapest_passing(sample, currency, target),
                    }

    def _cheapest_passing(self, sample: Sample, currency: str, target: float) -> Row:
        train, predict = sample.costs(currency)
        for b in self._frontier_budgets(sample, currency):
            if sample.test[b, 0] <= target + ROUNDING:
                return {
                    "passing_cost": train[b, 0] + self.predictions * predict[b, 0],
                    "passing_train_size": sample.curve.train_sizes[b],
                    "passing_shots": sample.curve.shots[b],
                }
        return {}

    def verdicts(self) -> Iterator[Row]:
        """Uncorrected. A currency that cannot price every classical model gives no verdict."""
        for currency in SHARED_CURRENCIES:
            if self.rivals and all(currency in rival.curve.train for rival in self.rivals):
                for target in self.targets:
                    yield from self._verdicts_at(currency, target)

    def ratios(self, currency: str, target: float) -> dict[Sample, tuple[np.ndarray, np.ndarray]]:
        """Bounds on each quantum curve's cost over the cheapest classical one, in each draw."""
        readings = [self.reading(rival, currency, target) for rival in self.rivals]
        cheapest = verdicts.cheapest_bounds(readings, self.rivals_learned)
        return {
            sample: verdicts.ratio_bounds(self.reading(sample, currency, target), cheapest)
            for sample in self.quantum
            if currency in sample.curve.train
        }

    def _verdicts_at(self, currency: str, target: float) -> Iterator[Row]:
        readings = {rival: self.reading(rival, currency, target) for rival in self.rivals}
        rival = min(self.rivals, key=lambda r: (readings[r].upper[0], r.curve.best_val))
        rival_status, rival_cost = STATUSES[readings[rival].status[0]], readings[rival].cost[0]
        some_reach = np.any([r.status[1:] != NOT_REACHED for r in readings.values()], axis=0)
        each = (self.lines(sample, currency, target) for sample in self.rivals)
        rival_lines = Lines(*map(np.concatenate, zip(*each, strict=True)))

        for sample, bounds in self.ratios(currency, target).items():
            row = self._key(sample, currency, target)
            low, high = map(float, interval(*bounds))
            verdict = verdicts.verdict(row["status"], rival_status, low, high)
            comparable = verdict != "neither_reached" and rival_cost > 0
            row |= {
                "rival": rival.curve.model,
                "rival_status": rival_status,
                "rival_cost": rival_cost,
                "rival_reached_share": some_reach.mean(),
                "ratio": row["cost"] / rival_cost if comparable else np.nan,
                "ratio_is": verdicts.ratio_is(row["status"], rival_status),
                "low": low,
                "high": high,
                "dissent": verdicts.dissent(*bounds),
                "draws": len(some_reach),
                "verdict": verdict,
            }
            if currency == "usd" and sample.curve.on_device and rival_status != "not_reached":
                row["break_even"] = break_even(
                    row["cost"], self._host(sample, target), rival_cost, self._host(rival, target)
                )
            lines = self.lines(sample, currency, target)
            yield row | self._error_difference(sample) | self._crossover(lines, rival_lines)

    def _host(self, sample: Sample, target: float) -> float:
        """The dollars at matched error that do not go to the QPU."""
        crossing = self.reading(sample, "usd", target).crossing
        train, predict = (crossing.interpolate(cost)[0] for cost in sample.costs("host_usd"))
        return train + self.predictions * predict

    def _error_difference(self, sample: Sample) -> Row:
        best = min(self.rivals, key=lambda rival: rival.curve.best_val)
        difference = sample.test[sample.curve.best] - best.test[best.curve.best]
        low, high = map(float, self.error_interval(difference))
        return {
            "error_rival": best.curve.model,
            "error_difference": difference[0],
            "error_low": low,
            "error_high": high,
        }

    def _crossover(self, quantum: Lines, classical: Lines) -> Row:
        case, at, until = cross_envelopes(quantum, classical, self.predictions)
        agrees = case == case[0]
        row = {
            "crossover": CASES[case[0]],
            "crossover_predictions": at[0],
            "crossover_until": until[0],
            "crossover_share": agrees[1:].mean(),
        }
        if case[0] in (AFTER, BEFORE) and row["crossover_share"] >= 1 - ALPHA:
            row["crossover_low"], row["crossover_high"] = map(float, interval(at[agrees]))
        return row

    def envelopes(self) -> Iterator[Row]:
        """Columns, not single values: C(A) of each curve in dollars at the headline target."""
        priced = [s for s in self.samples if "usd" in s.curve.train and self.targets]
        decades = max(9, int(np.log10(max(self.predictions, 1))) + 2)
        grid = np.union1d(np.logspace(0, decades, 4 * decades + 1), [max(self.predictions, 1)])
        costs, statuses = {}, {}
        for sample in priced:
            lines = self.lines(sample, "usd", self.targets[0])
            offered = lines.offered[:, 0]
            costs[sample] = (lines.train[offered, :1] + grid * lines.predict[offered, :1]).min(0)
            status = self._key(sample, "usd", self.targets[0])["status"]
            elsewhere = status == "not_reached" and lines.reaches[:, 0].any()
            statuses[sample] = "reached" if elsewhere else status
        for sample in priced:
            mode = sample.curve.mode
            peers = [s for s in priced if s.curve.mode == mode and statuses[s] != "not_reached"]
            least = np.min([np.full(len(grid), np.inf), *(costs[s] for s in peers)], axis=0)
            yield {
                "model": sample.curve.model,
                "mode": mode,
                "target": self.targets[0],
                "currency": "usd",
                "predictions": grid,
                "cost": costs[sample],
                "status": statuses[sample],
                "cheapest": (costs[sample] == least) & (sample in peers),
            }


def _lines(
    sample: Sample, currency: str, target: float, heads: Mapping[Sample, Sample], predictions: int
) -> Lines:
    anchors = ANCHORS if sample.curve.predict[currency].any() else ()
    readings = [heads[sample].read(currency, target, a) for a in (predictions, *anchors)]
    return Lines(
        np.array([reading.train for reading in readings]),
        np.array([reading.predict for reading in readings]),
        np.array([reading.status != NOT_REACHED for reading in readings]),
    )
