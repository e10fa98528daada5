"""What the pipeline asks of a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from qmlbench.core.ledger import Ledger
from qmlbench.datasets import Data, Split, prepare
from qmlbench.models.base import Fold, Model, Prediction, Run


@dataclass(frozen=True)
class Score:
    error: float  # the error that models are matched on
    # The error's mean is over these, so the bootstrap resamples rows. Without them, replicates.
    losses: np.ndarray | None = None
    metrics: dict[str, Any] = field(default_factory=dict)  # further columns of the scores table


@dataclass(frozen=True)
class Task:
    holds_copies: ClassVar[bool] = False  # learners get copies of states, so no run is exact
    sizes_are_rows: ClassVar[bool] = True  # or else a training size counts copies of one state

    data: Data
    match_on: str = "thresholded"

    @staticmethod
    def form_of(model: Model) -> Model:
        """The model as it learns this task, where its kind has more than one form."""
        return model

    def inputs(self, run: Run, train: np.ndarray, scaling: str) -> Callable[[np.ndarray], Any]:
        """From the positions of rows to what a model is handed as X."""
        return prepare(replace(self.data, features=run.features), train, scaling)

    def score(self, prediction: Prediction, y: np.ndarray) -> Score:
        raise NotImplementedError

    def guess(self, y_train: np.ndarray, rows: int) -> Prediction:
        """The constant predictor, which also stands in for a run that fails."""
        raise NotImplementedError

    def folds(self, y: np.ndarray, groups: np.ndarray, count: int) -> list[Fold]:
        """Training rows come shuffled, so dealing them out in turn is random enough."""
        return deal(groups[first_of_each(groups)], groups, count)

    def cross_validated_error(
        self, predictions: Sequence[Prediction], folds: Sequence[Fold], y: np.ndarray
    ) -> float:
        """The error of all held-out rows together."""
        chances = [p.single_shot for p in predictions if p.single_shot is not None]
        pooled = Prediction(
            np.concatenate([prediction.values for prediction in predictions]),
            single_shot=np.concatenate(chances) if chances else None,
        )
        return self.score(pooled, y[np.concatenate([held for _, held in folds])]).error

    def labels_used(self, run: Run, training: Ledger) -> int:
        """Training cost in the currency `labels`."""
        return run.train_size

    def labels_to_predict(self, predicting: Ledger) -> int:
        """What predictions use up of the currency `labels`."""
        return 0

    def examine(
        self, run: Run, rows: Split, test: Prediction, predict: Callable[[Any], Prediction]
    ) -> dict[str, Any]:
        """Further columns of the scores table, `flags` and `records`, for a fitted winner.

        `predict` takes any X to the winner's prediction, and is not billed.
        """
        return {}


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """The position of each group's first row. A group is a row and its duplicates."""
    return np.sort(np.unique(groups, return_index=True)[1])


def deal(order: np.ndarray, groups: np.ndarray, count: int) -> list[Fold]:
    """Hold out every `count`-th group of `order` in turn. Other groups are always kept."""
    hands = [np.isin(groups, order[start::count]) for start in range(min(count, len(order)))]
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in hands if not held.all()]
