"""The dataset kinds that hold a user's rows: `file` and `python`."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from qmlbench.core.errors import InputError, at
from qmlbench.core.spec import InputFile
from qmlbench.core.usercode import Reference, load_reference
from qmlbench.datasets.base import MAX_COLUMNS, Table, check_size, pool_rows
from qmlbench.datasets.data import Data
from qmlbench.datasets.tables.features import choose_features
from qmlbench.datasets.tables.formats import from_arrays, read_sheet
from qmlbench.datasets.tables.labels import implied_task, read_label, unlabelled_rows
from qmlbench.datasets.tables.settings import ColumnSettings, FileSettings
from qmlbench.datasets.tables.sheet import Sampler, Sheet, listed
from qmlbench.datasets.tables.values import Values, columns_of

DEFAULT_MAX_ROWS = 10_000

MaxRows = Annotated[int, Field(ge=10, le=500_000)] | None


def sampler_for(max_rows: int | None, rng: np.random.Generator, largest_train_size: int) -> Sampler:
    default = min(max(DEFAULT_MAX_ROWS, pool_rows(largest_train_size) // 2), 500_000)
    return Sampler(max_rows or default, rng)


class UserTable(ColumnSettings, Table):
    task: Literal["classification", "regression"] | None = None
    """What is learned. It must be given where the label holds many different whole numbers."""
    angles: bool = False
    """The features are already angles, so no model rescales them."""
    max_rows: MaxRows = None
    """A longer table is sampled. By default 10,000, or more if the training sizes need it."""

    @field_validator("task", mode="before")
    @classmethod
    def _has_a_label(cls, task: Any) -> Any:
        if task == "generative":
            raise InputError("samples for a generator have no label. Use the kind `bit_file`.")
        return task

    def _convert(
        self, label: int | str, train: tuple[str, Sheet], test: tuple[str, Sheet] | None = None
    ) -> Data:
        """Choose the classes and features from the training sheet, and read both by them."""
        with at(train[0]):
            if not len(train[1].lines):
                raise InputError("it has no rows.")
            label_at = train[1].find(label)
            task = self.task or implied_task(columns_of(train[1], self)[label_at])
            columns, notes = self._labelled(*train, label_at, task)
            sheet = columns[0].sheet
            target = read_label(columns[label_at], task)
            features, remarks = choose_features(
                [column for column in columns if column.index != label_at],
                *({*map(sheet.find, names)} for names in (self.drop, self.keep, self.categorical)),
            )
            names = [name for feature in features for name in feature.names]
            _check_features(len(sheet.lines) + (len(test[1].lines) if test else 0), names, remarks)
            data = Data(
                np.hstack([feature.encode(feature.column) for feature in features]),
                target.encode(columns[label_at]),
                classes=tuple(target.levels.values()),
                columns=tuple(names),
                task=task or "classification",
                angles=self.angles,
                row_numbers=sheet.positions,
            )
            notes += [*target.notes, *remarks, *_gaps(data)]
        if test is None:
            return replace(data, notes=notes)
        with at(test[0]):
            twin_of = _counterparts(sheet, test[1], [label_at, *(f.column.index for f in features)])
            twins, test_notes = self._labelled(*test, twin_of[label_at], task)
            X = np.hstack([f.encode(twins[twin_of[f.column.index]]) for f in features])
            y = target.encode(twins[twin_of[label_at]])
        return replace(
            data,
            X=np.vstack([data.X, X]),
            y=np.concatenate([data.y, y]),
            row_numbers=np.concatenate([sheet.positions, twins[0].sheet.positions]),
            test=data.rows + np.arange(len(y)),
            notes=notes + test_notes,
        )

    def _labelled(
        self, source: str, sheet: Sheet, label_at: int, task: str | None
    ) -> tuple[list[Values], list[str]]:
        """The columns without the rows that have no label, and notes on what was read."""
        read = f"{len(sheet.lines):,}"
        if sheet.sampled_from:
            read = f"a random {read} of {sheet.sampled_from:,}"
        columns = columns_of(sheet, self)
        if unlabelled := unlabelled_rows(columns[label_at], task):
            sheet = sheet.without(unlabelled, "no label")
            columns = columns_of(sheet, self)
        if not len(sheet.lines):
            raise InputError(f"no row has a value for the label {sheet.name(label_at)!r}.")
        return columns, [
            f"Read {read} rows and {len(columns)} columns from {source}.",
            *sheet.notes,
        ]


class File(FileSettings, UserTable):
    """A table in a CSV, TSV, xlsx, Parquet or NumPy file."""

    path: InputFile
    """The table, relative to the study file."""
    test_path: InputFile | None = None
    """A second table with the same columns, all of whose rows are the locked test set."""

    def read(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        sampler = sampler_for(self.max_rows, rng, largest_train_size)

        def named(path: Path) -> tuple[str, Sheet]:
            with at(path.name):
                return path.name, read_sheet(path, self, sampler)

        train = named(self.path)
        return self._convert(self.label, train, named(self.test_path) if self.test_path else None)


class Function(UserTable):
    """The rows that a Python function returns as `X, y`: arrays, lists or pandas objects."""

    opaque = True  # it may read any file

    function: Reference
    """The function, as `file.py:name`. If it has a `seed` parameter, it is given an integer."""
    arguments: dict[str, Any] = {}
    """Keyword arguments for the function."""

    def read(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        function, name = load_reference(self.function), Path(self.function).name
        with at(name):
            try:
                seeded = "seed" in inspect.signature(function).parameters
                seed = {"seed": int(rng.integers(2**32))} if seeded else {}
                X, y = function(**{**seed, **self.arguments})
                sheet = from_arrays(X, y, sampler_for(self.max_rows, rng, largest_train_size))
            except InputError:
                raise
            except Exception as error:  # users' code can raise anything
                raise InputError(
                    f"it must return X, y, but gave {type(error).__name__}: {error}"
                ) from None
        return self._convert(-1, (name, sheet))


def _check_features(rows: int, names: list[str], remarks: list[str]) -> None:
    if not names:
        raise InputError(
            " ".join(["no column is left to learn from.", *remarks])
            + " Name the columns to use under `keep`, or check the `separator`."
        )
    fix = "Name the columns with the most categories under `drop`."
    if len(names) > MAX_COLUMNS:
        raise InputError(f"it gives {len(names):,} features; the limit is {MAX_COLUMNS:,}. {fix}")
    check_size(rows, len(names), fix)


def _gaps(data: Data) -> list[str]:
    counts = np.isnan(data.X).sum(axis=0)
    gaps = [f"{name!r} ({n:,})" for name, n in zip(data.columns, counts, strict=True) if n]
    return [f"Missing values take the training rows' median: {listed(gaps)}."] if gaps else []


def _counterparts(train: Sheet, test: Sheet, columns: list[int]) -> dict[int, int]:
    """Where a test file holds each training column: by name, or by position without names."""
    if train.names != test.names and any(train.names) and any(test.names):
        return {column: test.find(train.name(column)) for column in columns}
    if len(train.names) != len(test.names):
        raise InputError(
            f"it has {len(test.names)} columns and the training file has {len(train.names)}. "
            "Give both the same columns."
        )
    return {column: column for column in columns}
