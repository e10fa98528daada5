"""What the pipeline asks of a dataset.

A dataset kind is a subclass of `Generated` (it can draw any number of rows) or of `Table` (it
has the rows that it has). Its fields are its settings. `Dataset.load` does the rest.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from qmlbench.core.budgets import BudgetOverrides
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import derive_rng
from qmlbench.datasets.data import Data
from qmlbench.datasets.splits import hold_out

MAX_COLUMNS = 5_000
MAX_VALUES = 50_000_000  # rows times columns held in memory
SMALL_TABLE = 300  # below this a locked test set has under 90 rows
FEWEST_GROUPS = 30

Features = Annotated[int, Field(ge=1, le=MAX_COLUMNS)]
Share = Annotated[float, Field(gt=0, lt=1)]
Sample = tuple[np.ndarray, np.ndarray]


class Dataset(BudgetOverrides):
    opaque: ClassVar[bool] = False  # its rows may depend on more than its settings and their files

    kind: str
    task: str | None = "classification"
    """What is learned."""
    features: Features | None = None
    """How many features the models see. A table with more columns is reduced by PCA."""
    shuffle_labels: bool = False
    """Permute the labels, so that there is nothing to learn: the negative control."""
    test_rows: Annotated[int, Field(ge=1)] | Share = 0.3
    """The size of the test set, as a count or as a share of the rows."""
    validation_rows: Annotated[int, Field(ge=0)] | Share = 0.2
    """The size of each validation set. With 0, the cross-validation error stands in for it."""
    seed: Annotated[int, Field(ge=0)] | None = None
    """Seeds the rows and the locked test set, in place of the study's seed."""

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        """The rows, with whichever other fields of `Data` this kind has something to say on."""
        raise NotImplementedError

    def load(self, seed: int, largest_train_size: int) -> Data:
        """The rows and their locked test set, checked. Raises `InputError` if they are unusable."""
        seed = seed if self.seed is None else self.seed
        data = self.make(derive_rng("rows", seed), largest_train_size)
        data = self._with_sizes(self._with_width(data))
        if not len(data.test) and not data.repeated_splits:
            test, _ = hold_out(data, np.arange(data.rows), data.test_rows, derive_rng("test", seed))
            data = replace(data, test=test, test_rows=len(test))
        return _shuffled(data, derive_rng("shuffle", seed)) if self.shuffle_labels else data

    def _with_width(self, data: Data) -> Data:
        if data.features:  # bits or qubits
            return data
        columns = data.X.shape[1]
        features = self.features or columns
        if features > columns:
            raise InputError(
                f"features: {features} is more than the {columns} that the data has. "
                "Lower it, or leave it out to use them all."
            )
        notes = list(data.notes)
        if features < columns:
            notes.append(
                f"The {columns} features are standardised and reduced to {features} by PCA, "
                "fitted on each run's training rows."
            )
        return replace(data, features=features, notes=notes)

    def _with_sizes(self, data: Data) -> Data:
        each_alone = np.arange(data.rows)
        data = replace(
            data,
            task=self.task or data.task,
            row_numbers=data.row_numbers if len(data.row_numbers) else each_alone,
            groups=data.groups if len(data.groups) else each_alone,
            test_rows=len(data.test) or _count(self.test_rows, data.rows),
            validation_rows=_count(self.validation_rows, data.rows - len(data.test)),
        )
        if data.max_train_size < max(2, len(data.classes)):
            raise InputError(
                f"of {data.rows} rows, {data.test_rows} are for testing and "
                f"{data.validation_rows} for validation, which leaves too few to train on. "
                "Add rows, or lower `test_rows` or `validation_rows`."
            )
        return data


class Generated(Dataset):
    task: Literal["classification"] = "classification"
    """What is learned."""
    features: Features = 4
    """The number of features."""
    test_rows: Annotated[int, Field(ge=1)] = 1000
    """The size of the locked test set."""
    validation_rows: Annotated[int, Field(ge=0)] = 200
    """The size of each validation set. With 0, the cross-validation error stands in for it."""

    def generate(self, rng: np.random.Generator, rows: int) -> Data:
        """Draw one problem of the family, then `rows` independent examples of it."""
        raise NotImplementedError

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        rows = self.test_rows + self.validation_rows + pool_rows(largest_train_size)
        check_size(rows, self.features, "Lower `features`, `test_rows` or `train_sizes`.")
        return self.generate(rng, rows)


class Table(Dataset):
    repeated_splits: bool | None = None
    """Draw new test rows in each replicate. By default, tables under 300 distinct rows do."""

    def read(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        raise NotImplementedError

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        data = _with_duplicates_grouped(self.read(rng, largest_train_size))
        if len(data.test) and self.repeated_splits:
            raise InputError("repeated_splits: the data comes with its own test rows. Remove it.")
        small = (len(np.unique(data.groups)) or data.rows) < SMALL_TABLE and not len(data.test)
        if not (small if self.repeated_splits is None else self.repeated_splits):
            return data
        note = "Each replicate draws its own test rows, and the intervals allow for their overlap."
        return replace(data, repeated_splits=True, notes=[*data.notes, note])


def pool_rows(largest_train_size: int) -> int:
    """Enough rows that replicates seldom share any. The same for all sizes up to 512."""
    return 8 * max(512, 1 << (largest_train_size - 1).bit_length())


def check_size(rows: int, columns: int, fix: str) -> None:
    if rows * max(columns, 8) > MAX_VALUES:  # each row also carries a label and split indices
        raise InputError(
            f"{rows:,} rows of {columns:,} features pass the limit of {MAX_VALUES:,} values. {fix}"
        )


def binary(X: np.ndarray, positive: np.ndarray) -> Data:
    return Data(X, positive.astype(np.int64), classes=("-1", "1"))


def balanced(draw: Callable[[], Sample], rows: int, fix: str) -> Data:
    """Call `draw` for (X, is positive) until both classes have half of `rows`."""
    wanted = [rows // 2, rows - rows // 2]
    kept: list[Sample] = []
    for _ in range(500):
        X, positive = draw()
        for label in (0, 1):
            found = X[positive == label][: wanted[label]]
            kept.append((found, np.full(len(found), label)))
            wanted[label] -= len(found)
        if not any(wanted):
            return binary(*map(np.concatenate, zip(*kept, strict=True)))
    raise InputError(f"one class is too rare to draw. {fix}")


def _count(size: int | float, rows: int) -> int:
    return size if isinstance(size, int) else max(1, round(size * rows))


def _with_duplicates_grouped(data: Data) -> Data:
    """Group rows by their features alone, so that no test label can move a row."""
    rows = np.ascontiguousarray(np.where(np.isnan(data.X), np.inf, data.X + 0.0))
    if not rows.size:
        return data
    as_bytes = rows.view(f"V{rows.strides[0]}").ravel()
    _, first, group_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    groups, repeats = first[group_of], data.rows - len(first)
    if not repeats:
        return data
    if len(first) < FEWEST_GROUPS:
        note = f"Only {len(first)} rows are distinct, so repeats count as separate examples."
        return replace(data, notes=[*data.notes, note])
    notes = [f"Repeated rows: {repeats:,}. Copies of a row stay on one side of every split."]
    if seen := np.isin(groups[data.test], np.delete(groups, data.test)).sum():
        notes.append(f"The test file is used as given, though {seen:,} rows repeat a training row.")
    return replace(data, groups=groups, notes=[*data.notes, *notes])


def _shuffled(data: Data, rng: np.random.Generator) -> Data:
    """Test rows are permuted apart from the rest, so their labels never reach a training row."""
    if data.task == "generative":  # rows in another order would be the same target
        data = replace(data, y=rng.integers(2, size=data.y.shape, dtype=np.uint8))
        data = replace(data, truth=np.full(len(data.truth), 0.5**data.features))
    y = data.y.copy()
    for rows in (np.delete(np.arange(data.rows), data.test), data.test):
        y[rows] = y[rng.permutation(rows)]
    note = "The labels are shuffled: there is nothing to learn."
    return replace(data, y=y, control="negative", notes=[*data.notes, note])
