"""A table as named columns of cells, whichever format it came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from qmlbench.core.errors import InputError, suggest
from qmlbench.datasets.base import MAX_COLUMNS
from qmlbench.datasets.tables.cells import Cell, as_text, tidy

MAX_CELLS = 5_000_000  # each is a Python object until its column has been read


@dataclass(frozen=True)
class Sampler:
    """Chooses the rows that are read from a long table."""

    max_rows: int
    rng: np.random.Generator

    def limit(self, columns: int) -> int:
        if columns > MAX_COLUMNS:
            raise InputError(
                f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Select or reduce the columns first."
            )
        return min(self.max_rows, MAX_CELLS // max(columns, 1))

    def choose(self, rows: int, columns: int) -> np.ndarray:
        return np.sort(self.rng.choice(rows, min(rows, self.limit(columns)), replace=False))


@dataclass(frozen=True)
class Sheet:
    names: list[str]  # empty for a column without one
    columns: list[Sequence[Cell]]
    positions: np.ndarray  # of each row among the table's rows, from 0
    lines: np.ndarray  # of each row as its user would look it up
    sampled_from: int  # the number of rows in all, or 0 if all were read
    unit: str = "row"  # what `lines` counts
    decimal: str | None = None  # the mark that the format suggests
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, names: Iterable, columns: Iterable[Iterable], chosen: np.ndarray, rows: int
    ) -> Self:
        """From a format that stores typed columns, of which `chosen` rows were read."""
        cells: list[Sequence[Cell]] = [[tidy(value) for value in column] for column in columns]
        names = [as_text(tidy(name)) for name in names]
        return cls(names, cells, chosen, chosen + 1, rows if rows > len(chosen) else 0)

    def name(self, column: int) -> str:
        return self.names[column] or f"column {column}"

    def place(self, row: int, column: int) -> str:
        return f"{self.unit} {self.lines[row]}, {self.name(column)!r}"

    def find(self, wanted: int | str) -> int:
        """The column with this name, in any letter case, or at this position (−1 is the last)."""
        width, text = len(self.names), as_text(tidy(wanted))
        if isinstance(wanted, int) and -width <= wanted < width:
            return wanted % width
        names = [self.name(column) for column in range(width)]
        folds: list[Callable[[str], str]] = [str, str.casefold]
        for fold in folds:
            found = [column for column, name in enumerate(names) if fold(name) == fold(text)]
            if len(found) > 1:
                raise InputError(f"the columns at {found} are all named {text!r}. Rename them.")
            if found:
                return found[0]
        if text.removeprefix("-").isdecimal() and -width <= int(text) < width:
            return int(text) % width
        hint = suggest(text, names if width <= 40 else [*names[:20], *names[-20:]])
        if not any(self.names):
            hint = f"It has no header: give a position from 0 to {width - 1}, or -1 for the last."
        raise InputError(f"there is no column {text!r}. {hint}")

    def without(self, rows: Sequence[int], reason: str) -> Self:
        if not rows:
            return self
        kept = np.delete(np.arange(len(self.lines)), rows)
        return replace(
            self,
            columns=[[column[row] for row in kept.tolist()] for column in self.columns],
            positions=self.positions[kept],
            lines=self.lines[kept],
            notes=[*self.notes, left_out(self.unit, self.lines[list(rows)].tolist(), reason)],
        )


def left_out(unit: str, lines: Sequence[int], reason: str) -> str:
    return f"Left out {unit}{'s' * (len(lines) > 1)} {listed(map(str, lines), 8)}: {reason}."


def listed(items: Iterable[str], most: int = 20) -> str:
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
