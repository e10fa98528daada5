"""Generation: total variation from the target where that is known, and else held-out MMD²."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qmlbench.core import distributions
from qmlbench.core.distributions import MOST_BITS, frequencies, outcomes_of
from qmlbench.core.seeds import derive_rng
from qmlbench.datasets import Split
from qmlbench.models.base import Fold, Prediction, Run
from qmlbench.tasks.base import Score, Task

if TYPE_CHECKING:
    from qmlbench.models.generative.mmd import MMD

LISTED_OUTCOMES = 32


class Generative(Task):
    def score(self, prediction: Prediction, y: np.ndarray) -> Score:
        metrics = {"mmd": self._held_out_mmd(prediction, y)}
        if (learned := self._learned(prediction)) is None:
            return Score(metrics["mmd"], metrics=metrics)
        metrics["log_loss"] = distributions.smoothed_log_loss(learned, y)
        if not len(self.data.truth):
            return Score(metrics["mmd"], metrics=metrics)
        return Score(distributions.total_variation(self.data.truth, learned), metrics=metrics)

    def guess(self, y_train: np.ndarray, rows: int) -> Prediction:
        """Uniformly random bits."""
        n = self.data.features
        samples = derive_rng("guess", rows).integers(2, size=(rows, n), dtype=np.uint8)
        return Prediction(samples, distribution=np.full(2**n, 0.5**n) if n <= MOST_BITS else None)

    def cross_validated_error(
        self, predictions: Sequence[Prediction], folds: Sequence[Fold], y: np.ndarray
    ) -> float:
        """No choice may depend on the target, so log loss stands in for total variation.

        Of the held-out scores it tracks that best, for every model. MMD² smooths too much.
        """
        errors = [
            distributions.smoothed_log_loss(found.distribution, y[held])
            if len(self.data.truth) and found.distribution is not None
            else self._held_out_mmd(found, y[held])
            for found, (_, held) in zip(predictions, folds, strict=True)
        ]
        return float(np.mean(errors))

    def examine(
        self, run: Run, rows: Split, test: Prediction, predict: Callable[[Any], Prediction]
    ) -> dict[str, Any]:
        truth, y, found = self.data.truth, self.data.y, {}
        if len(truth) and not truth.all():  # otherwise every string is valid
            made = outcomes_of(test.values)
            unseen = ~np.isin(made, outcomes_of(y[rows.train]))
            found["valid_unseen"] = float(np.mean(unseen & (truth[made] > 0)))
        if (learned := self._learned(test)) is None:
            return found
        target = truth if len(truth) else frequencies(y[rows.test])
        listed = np.argsort(-target, kind="stable")[:LISTED_OUTCOMES]
        floor = distributions.sampling_floor(truth, run.train_size) if len(truth) else None
        columns = {
            "outcome": [f"{outcome:0{run.features}b}" for outcome in listed],
            "target": target[listed].tolist(),
            "learned": learned[listed].tolist(),
            "floor": [floor] * len(listed),
        }
        flags = [] if test.distribution is not None else ["scored_on_samples"]
        return found | {"records": {"distributions": columns}, "flags": flags}

    def _learned(self, prediction: Prediction) -> np.ndarray | None:
        """The model's distribution or, from a real device, the frequencies of its samples."""
        if prediction.distribution is None and self.data.features <= MOST_BITS:
            return frequencies(prediction.values)
        return prediction.distribution

    def _held_out_mmd(self, prediction: Prediction, y: np.ndarray) -> float:
        if prediction.distribution is None:
            return self._mmd.between_samples(prediction.values, y)
        return self._mmd.held_out(prediction.distribution, y)

    @cached_property
    def _mmd(self) -> "MMD":
        from qmlbench.models.generative.mmd import MMD  # it loads Numba

        return MMD(self.data.features)
