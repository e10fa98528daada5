"""Stratified test, validation and nested training rows, with duplicates kept on one side."""

from typing import NamedTuple

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.core.seeds import derive_rng
from qmlbench.datasets.data import Data

_QUANTILE_STRATA = 8


class Split(NamedTuple):
    """Positions in a `Data`. `train[:m]` is the training set of size m."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split(data: Data, seed: int, replicate: int) -> Split:
    """One replicate's rows. Every prefix of `train` is stratified, and starts with every class."""
    rng = derive_rng("split", seed, replicate)
    if data.repeated_splits:
        test, rest = hold_out(data, np.arange(data.rows), data.test_rows, rng)
    else:
        test, rest = data.test, np.delete(np.arange(data.rows), data.test)
    validation, rest = hold_out(data, rest, data.validation_rows, rng)
    rest = rng.permutation(rest)
    strata = _strata(data, rest)
    place = _places(strata, np.ones(len(rest)))
    place[np.unique(strata, return_index=True)[1]] -= 1
    return Split(rest[np.argsort(place, kind="stable")][: data.max_train_size], validation, test)


def hold_out(
    data: Data, rows: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A stratified `size` of `rows` in whole groups (fewer if no group fits), and the rest."""
    rows = rng.permutation(rows)
    _, first, group_of, sizes = np.unique(
        data.groups[rows], return_index=True, return_inverse=True, return_counts=True
    )
    order = rng.permutation(len(sizes))
    strata = _strata(data, rows)[first[order]]
    place = _places(strata, sizes[order])
    place[-1 - np.unique(strata[::-1], return_index=True)[1]] += 1  # leave each class a group
    order = order[np.argsort(place, kind="stable")]

    taken = np.zeros(len(sizes), bool)
    while len(order := order[sizes[order] <= size]):  # pass over the groups that no longer fit
        count = np.searchsorted(np.cumsum(sizes[order]), size, side="right")
        taken[order[:count]] = True
        size -= sizes[order[:count]].sum()
        order = order[count:]
    if size and not taken.any():
        raise InputError(
            f"copies of a row stay together, and no set of them fits in {size} rows. "
            "Raise `test_rows` and `validation_rows`, or remove the copies."
        )
    return np.sort(rows[taken[group_of]]), np.sort(rows[~taken[group_of]])


def _strata(data: Data, rows: np.ndarray) -> np.ndarray:
    """The classes of `rows`, or quantiles of their numeric labels. Reads no other row's label."""
    if data.classes:
        return data.y[rows]
    if data.task == "regression":
        return data.y[rows].argsort(kind="stable").argsort() * _QUANTILE_STRATA // len(rows)
    return np.zeros(len(rows), np.int64)


def _places(strata: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Spread each stratum evenly over (0, 1), so that sorting by place interleaves them."""
    place = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = strata == stratum
        ends = np.cumsum(sizes[members])
        place[members] = (ends - sizes[members] / 2) / ends[-1]
    return place
