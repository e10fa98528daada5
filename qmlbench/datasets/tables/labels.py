"""The label column: class codes or numbers. Classes come from the training file alone."""

from dataclasses import dataclass

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.datasets.tables.sheet import listed
from qmlbench.datasets.tables.values import Values

MOST_NUMERIC_CLASSES = 20  # beyond this, numbers may be amounts, so the user must say


@dataclass(frozen=True)
class Label:
    levels: dict[str, str]  # empty for regression
    notes: list[str]

    def encode(self, column: Values) -> np.ndarray:
        if not self.levels:
            return column.numbers()
        codes = column.codes(list(self.levels))
        if len(unknown := np.flatnonzero(codes < 0)):
            classes = listed(map(repr, self.levels.values()))
            raise column.error(
                unknown[0],
                f"is none of the training file's classes ({classes}). Mend or remove it.",
            )
        return codes


def implied_task(column: Values) -> str | None:
    """Many different numbers, not all of them whole, can only be amounts."""
    numbers = np.unique(column.parsed[np.isfinite(column.parsed)])
    amounts = len(numbers) > MOST_NUMERIC_CLASSES and (numbers % 1).any() and column.is_numeric()
    return "regression" if amounts else None


def unlabelled_rows(column: Values, task: str | None) -> list[int]:
    if task == "regression":
        return np.flatnonzero(np.isnan(column.parsed)).tolist()
    return [row for row, key in enumerate(column.keys) if key is None]


def read_label(column: Values, task: str | None) -> Label:
    name, levels, rows = column.name, column.levels, len(column.cells)
    if len(levels) < 2:
        holds = f"only {next(iter(levels.values()))!r}, so one class" if levels else "no values"
        raise InputError(
            f"the label {name!r} has {holds}. Name another column as `label`, "
            "or add rows with another label."
        )
    if task == "regression":
        low, high = column.numbers().min(), column.numbers().max()
        return Label({}, [f"The label {name!r} is a number from {low:g} to {high:g}."])

    mostly_unique = len(levels) > max(rows / 2, 5)
    if column.is_numeric():
        column.numbers()  # a stray word would otherwise become a class
        if task is None and (len(levels) > MOST_NUMERIC_CLASSES or mostly_unique):
            raise InputError(
                f"the label {name!r} holds {len(levels):,} different numbers. Set "
                "`task: regression` to predict an amount, or `task: classification` if each "
                "number is a class."
            )
    if mostly_unique:
        raise InputError(
            f"the label {name!r} has {len(levels):,} classes in {rows:,} rows, too few of each "
            "to learn from. Name another column as `label`."
        )
    counts = np.bincount(column.codes(list(levels)))
    sizes = (f"{level!r} ({n:,})" for level, n in zip(levels.values(), counts, strict=True))
    note = f"The label {name!r} has {len(levels)} classes: {listed(sizes)}."
    return Label(levels, [note, *column.case_note()])
