"""The curves of one dataset in every bootstrap draw, read off at its targets."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from qmlbench.analysis import verdicts
from qmlbench.analysis.bootstrap import Sample, interval
from qmlbench.analysis.crossover import Lines
from qmlbench.analysis.matching import NOT_REACHED, STATUSES

Row = dict[str, Any]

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

    def key(self, sample: Sample, currency: str, target: float) -> Row:
        """The columns that `matched` and `verdicts` share."""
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

    def ratios(self, currency: str, target: float) -> dict[Sample, tuple[np.ndarray, np.ndarray]]:
        """Bounds on each quantum curve's cost over the cheapest classical one, in each draw."""
        readings = [self.reading(rival, currency, target) for rival in self.rivals]
        cheapest = verdicts.cheapest_bounds(readings, self.rivals_learned)
        return {
            sample: verdicts.ratio_bounds(self.reading(sample, currency, target), cheapest)
            for sample in self.quantum
            if currency in sample.curve.train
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
