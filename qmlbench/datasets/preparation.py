"""Imputation, reduction and scaling, fitted on training rows alone.

Plain NumPy, because this runs for every run of every model and scikit-learn's checks would
cost more than the work.
"""

from collections.abc import Callable

import numpy as np

from qmlbench.datasets.data import Data

Step = Callable[[np.ndarray], np.ndarray]
_HALF_RANGES = {"angles": np.pi / 2, "unit": 1.0}


def prepare(data: Data, train_rows: np.ndarray, scaling: str) -> Step:
    """A function from row positions to the (rows, data.features) array that a model sees."""
    steps: list[Step] = []
    train = data.X[train_rows]

    def then(step: Step) -> None:
        nonlocal train
        steps.append(step)
        train = step(train)

    then(_imputer(train))
    if data.features < train.shape[1]:
        then(_scaler(train, "standard"))  # or else the column with the largest unit would decide
        then(_reducer(train, data.features))
    if scaling != "none" and not data.angles:
        then(_scaler(train, scaling))

    def prepared(rows: np.ndarray) -> np.ndarray:
        X = data.X[rows]
        for step in steps:
            X = step(X)
        return X

    return prepared


def _imputer(train: np.ndarray) -> Step:
    """Fill each gap with its column's median, or with zero where the column is empty."""
    known = (~np.isnan(train)).sum(axis=0)
    ordered, columns = np.sort(train, axis=0), np.arange(train.shape[1])  # NaN sorts last
    middle = (ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2
    medians = np.where(known, middle, 0.0)
    return lambda X: np.where(np.isnan(X), medians, X)


def _scaler(train: np.ndarray, scaling: str) -> Step:
    """Scale each column. One that is constant in training taught nothing, and becomes zero."""
    low, high = train.min(axis=0), train.max(axis=0)
    if scaling == "standard":
        centre, spread = train.mean(axis=0), train.std(axis=0)
    else:
        centre, spread = (low + high) / 2, (high - low) / (2 * _HALF_RANGES[scaling])
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=(high > low) & (spread > 0))
    return lambda X: (X - centre) * factor


def _reducer(train: np.ndarray, features: int) -> Step:
    """Project on the principal axes of centred rows. Axes beyond their rank give zeros."""
    _, spread, axes = np.linalg.svd(train, full_matrices=False)
    axes = axes[spread > 1e-9 * spread[0]][:features]
    # An axis has no sign of its own, so make its first large entry positive on every machine.
    large = np.abs(axes) > 0.5 * np.abs(axes).max(axis=1, keepdims=True)
    signs = np.sign(axes[np.arange(len(axes)), large.argmax(axis=1)])
    padded = np.zeros((features, train.shape[1]))
    padded[: len(axes)] = axes * signs[:, None]
    # Unlike BLAS, einsum rounds a row the same way whichever rows come with it.
    return lambda X: np.einsum("rc,fc->rf", X, padded)
