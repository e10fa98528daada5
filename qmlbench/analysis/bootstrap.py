"""The joint bootstrap: replicates and test rows, with the same draws for every model.

Draw 0 is always the data as observed, so one pass gives the estimate and its interval.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.analysis.matching import Frontier, Reading, read_off

if TYPE_CHECKING:  # it imports pandas, which reading a study does not need
    from qmlbench.analysis.curves import Curve

ALPHA = 0.05
_BLOCK = 2**21  # numbers held at once while rows are resampled


@dataclass(frozen=True, eq=False)
class Sample:
    """A curve's means over replicates and test rows in each draw."""

    curve: Curve
    counts: np.ndarray  # (replicates, draws): how often each replicate is drawn
    stretch: np.ndarray  # (draws,): the factor on deviations between replicates
    test: np.ndarray  # (budgets, draws)
    _frontiers: dict[tuple[str, float], Frontier] = field(default_factory=dict)
    _costs: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def head(self, draws: int) -> Sample:
        kept = slice(draws + 1)
        return Sample(self.curve, self.counts[:, kept], self.stretch[kept], self.test[:, kept])

    def costs(self, currency: str) -> tuple[np.ndarray, np.ndarray]:
        """Mean costs of training and of one prediction, each (budgets, draws)."""
        if currency not in self._costs:
            train, predict = (
                _mean(runs, self.counts, self.stretch).clip(
                    runs.min(axis=1, keepdims=True), runs.max(axis=1, keepdims=True)
                )
                for runs in (self.curve.train[currency], self.curve.predict[currency])
            )
            self._costs[currency] = train, predict
        return self._costs[currency]

    def frontier(self, currency: str, predictions: float) -> Frontier:
        if (currency, predictions) not in self._frontiers:
            train, predict = self.costs(currency)
            val = (self.curve.val @ self.counts).round(12)  # so that equal errors tie
            frontier = Frontier(train + predictions * predict, val, self.test)
            self._frontiers[currency, predictions] = frontier
        return self._frontiers[currency, predictions]

    def read(self, currency: str, target: float, predictions: float) -> Reading:
        crossing = self.frontier(currency, predictions).cross(target)
        floor = self.curve.floors.get(currency, (0.0, 0.0))
        return read_off(crossing, *self.costs(currency), predictions, floor)


def resample(
    curves: Sequence[Curve], draws: int, rng: np.random.Generator, overlap: float = 0.0
) -> list[Sample]:
    """The observed means and `draws` more, for curves of one dataset.

    The variance between replicates is multiplied by 1 + replicates · overlap, which is Nadeau and
    Bengio's correction for repeated splits when overlap is test rows over other rows. Rows are
    resampled even then, since a few replicates can agree by chance.
    """
    replicate_rng, row_rng, tail_rng = rng.spawn(3)
    sizes = sorted({curve.test.shape[1] for curve in curves})
    counts = _replicate_counts(sizes, draws, replicate_rng)
    has_rows = bool(curves[0].influence.size)
    stretch = {size: _stretch(size, overlap, has_rows, draws, tail_rng) for size in sizes}
    samples = []
    for curve in curves:
        size = curve.test.shape[1]
        test = _mean(curve.test, counts[size], stretch[size])
        samples.append(Sample(curve, counts[size], stretch[size], test))
    if has_rows:
        _add_row_noise(samples, draws, row_rng)
    return samples


def _stretch(
    replicates: int, overlap: float, has_rows: bool, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Factors that give the mean over a few replicates its full variance and Student's tails.

    Without them, five replicates called equal models different in up to 11% of simulated studies.
    """
    freedom = max(replicates - 1, 1)
    variance = replicates / freedom * (1 + replicates * overlap)
    if has_rows:
        freedom *= 2  # as for two samples; the rows' own variance is added with no such doubt
    return np.sqrt(variance * freedom / rng.chisquare(freedom, draws + 1))


def _mean(runs: np.ndarray, counts: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """(budgets, draws) means of (budgets, replicates) values."""
    return runs.mean(axis=1, keepdims=True) + runs @ (counts - 1) * (stretch / len(counts))


def _replicate_counts(
    sizes: Sequence[int], draws: int, rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """A model with fewer replicates keeps the picks that it has, and draws the rest anew."""
    picks = rng.integers(sizes[-1], size=(draws, sizes[-1]))
    counts = {}
    for size in sizes:
        own_first = np.argsort(picks >= size, axis=1, kind="stable")[:, :size]
        own = np.take_along_axis(picks, own_first, axis=1)
        own = np.where(own < size, own, rng.integers(size, size=own.shape))
        counts[size] = np.column_stack([np.ones(size), _tally(own).T])
    return counts


def _tally(picks: np.ndarray) -> np.ndarray:
    """How often each of 0..n−1 occurs in each row of a (draws, n) array."""
    offsets = np.arange(0, picks.size, picks.shape[1])[:, None]
    return np.bincount((picks + offsets).ravel(), minlength=picks.size).reshape(picks.shape)


def _add_row_noise(samples: Sequence[Sample], draws: int, rng: np.random.Generator) -> None:
    rows = samples[0].curve.influence.shape[1]
    block = max(1, _BLOCK // max(rows, *(sample.curve.test.size for sample in samples)))
    for start in range(1, draws + 1, block):
        these = slice(start, min(start + block, draws + 1))
        weights = _tally(rng.integers(rows, size=(these.stop - start, rows))).astype(np.float32)
        for sample in samples:
            shifts = (sample.curve.influence @ weights.T).reshape(*sample.curve.test.shape, -1)
            drawn = sample.counts[:, these]
            sample.test[:, these] += np.einsum("brd,rd->bd", shifts, drawn) / len(drawn)


def interval(lower: np.ndarray, upper: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile interval over the last axis, without draw 0, of values or bounds.

    Its ends are order statistics, so an open bound stays open.
    """
    upper = lower if upper is None else upper
    rank = max(int(lower.shape[-1] * ALPHA / 2) - 1, 0)
    return np.sort(lower[..., 1:])[..., rank], np.sort(upper[..., 1:])[..., -1 - rank]
