"""Making a sampled Gram matrix positive semidefinite, and treating new rows to match."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from qmlbench.core.errors import InputError, suggest

Repair = Literal["clip", "flip", "shift", "none"]

_ROUNDING = 1e-10  # eigenvalues this far below zero, relative to the largest, count as zero


@dataclass(frozen=True)
class Repaired:
    """A training matrix, and the linear map that new rows of kernel entries go through."""

    gram: np.ndarray
    negative: np.ndarray | None = None  # (m, k) the eigenvectors that were clipped or flipped
    pull: float = 0.0  # the multiple of its part along them that a row loses: 1 or 2

    def extend(self, rows: np.ndarray) -> np.ndarray:
        """(rows, m) raw entries against the training set -> those of the repaired kernel."""
        if self.negative is None:
            return rows
        return rows - self.pull * (rows @ self.negative) @ self.negative.T


def repair_gram(gram: np.ndarray, how: Repair = "clip") -> Repaired:
    """Zero (`clip`) or negate (`flip`) the negative eigenvalues, or raise the diagonal (`shift`).

    After `clip` and `flip`, extending the training rows gives the repaired matrix, so a new row
    needs all m entries. `shift` leaves new rows alone, as does a matrix that needed no repair.
    """
    if how not in get_args(Repair):
        raise InputError(f"unknown repair {how!r}. {suggest(how, get_args(Repair))}")
    gram = np.asarray(gram, float)
    if how == "none":
        return Repaired(gram)
    values, vectors = np.linalg.eigh(gram)
    below = values < -_ROUNDING * abs(values[-1])
    if not below.any():
        return Repaired(gram)
    if how == "shift":
        return Repaired(gram - values[0] * np.eye(len(gram)))
    negative, pull = vectors[:, below], 1.0 if how == "clip" else 2.0
    return Repaired(gram - pull * (negative * values[below]) @ negative.T, negative, pull)


class FoldRepairs:
    """Remembers the repaired folds of the latest matrix, for the trials that share it."""

    def __init__(self) -> None:
        self._latest: tuple[np.ndarray | None, dict[tuple, Repaired]] = None, {}

    def of(self, gram: np.ndarray, kept: np.ndarray, how: Repair) -> Repaired:
        latest, folds = self._latest
        if latest is not gram:
            self._latest = gram, (folds := {})
        if (key := (kept.tobytes(), how)) not in folds:
            folds[key] = repair_gram(gram[np.ix_(kept, kept)], how)
        return folds[key]
