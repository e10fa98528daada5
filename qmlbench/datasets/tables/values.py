"""A column's cells as numbers or as categories."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import mode

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.datasets.tables.cells import (
    MISSING,
    MISSING_NUMBER,
    Cell,
    as_number,
    as_text,
    decimal_mark,
    tidy,
)
from qmlbench.datasets.tables.settings import ColumnSettings
from qmlbench.datasets.tables.sheet import Sheet


def columns_of(sheet: Sheet, settings: ColumnSettings) -> list["Values"]:
    marks = [settings.decimal or decimal_mark(column) for column in sheet.columns]
    shown = list(filter(None, marks))
    usual = mode(shown) if shown else sheet.decimal  # for a column that does not show its own
    return [Values(sheet, index, settings, mark or usual) for index, mark in enumerate(marks)]


class Values:
    def __init__(
        self, sheet: Sheet, index: int, settings: ColumnSettings, mark: str | None
    ) -> None:
        self.sheet, self.index, self.settings = sheet, index, settings
        self.name = sheet.name(index)
        self.cells = sheet.columns[index]
        self.mark = mark  # the decimal mark, where known
        self._missing = {as_text(tidy(value)).casefold() for value in settings.missing}

    @cached_property
    def parsed(self) -> np.ndarray:
        """(rows,) numbers: NaN where missing, and infinity where the cell is other text."""
        numbers = {cell: self._parse(cell) for cell in set(self.cells)}
        return np.array([numbers[cell] for cell in self.cells], float)

    def _parse(self, cell: Cell) -> float:
        number = as_number(cell, self.mark or ".")
        if (
            self._missing
            and as_text(cell if number is None else number).casefold() in self._missing
        ):
            return np.nan
        if number is None:
            return np.nan if as_text(cell).casefold() in MISSING_NUMBER else np.inf
        return number

    def is_numeric(self) -> bool:
        """Whether any text here is more likely a slip than a category, as "3+" among 0, 1, 2 is."""
        numbers = self.parsed[np.isfinite(self.parsed)]
        text = [self.cells[row] for row in np.flatnonzero(np.isinf(self.parsed)).tolist()]
        if len(text) >= len(numbers):
            return False
        if len(text) <= 2:
            return True
        return len(np.unique(numbers)) > 10 and (
            len(set(text)) <= 3 or len(text) < len(numbers) / 10
        )

    def numbers(self, fix: str = "") -> np.ndarray:
        """(rows,) numbers with NaN where missing. Refuses a cell that it would have to guess."""
        if len(wrong := np.flatnonzero(np.isinf(self.parsed))):
            raise self.error(
                wrong[0], f"is not a number. Mend it, or list it under `missing`.{fix}"
            )
        for row, cell in enumerate(self.cells if self.mark is None else ()):
            if isinstance(cell, str) and "," in cell and not np.isnan(self.parsed[row]):
                raise self.error(row, 'can be read two ways. Set `decimal` to "." or ",".')
        return self.parsed

    def error(self, row: int, problem: str) -> InputError:
        cell = as_text(self.cells[row])[:60]
        return InputError(f"{self.sheet.place(row, self.index)}: {cell!r} {problem}")

    @cached_property
    def keys(self) -> list[str | None]:
        """Each row's category, the same for every spelling of it, or None where missing."""
        keys = {cell: self._key(cell) for cell in set(self.cells)}
        return [keys[cell] for cell in self.cells]

    def _key(self, cell: Cell) -> str | None:
        number = as_number(cell, self.mark or ".")
        rounded = number is not None and abs(number) >= 1e15  # long codes differ in later digits
        text = as_text(cell if number is None or rounded else number + 0.0)
        if text.casefold() in MISSING or text.casefold() in self._missing:
            return None
        text = unicodedata.normalize("NFKC", text)  # full-width letters are letters
        return text if self.settings.match_case else text.casefold()

    @cached_property
    def levels(self) -> dict[str, str]:
        """Each category's key and its commonest spelling: numbers by size, then text."""
        spellings: dict[str, str] = {}
        for (key, cell), _ in Counter(zip(self.keys, self.cells, strict=True)).most_common():
            if key is not None and key not in spellings:
                scientific = "e" in as_text(cell) and as_number(cell, ".") is not None
                spellings[key] = key if scientific else as_text(cell)  # 1.000e+00 is shown as 1
        return {key: spellings[key] for key in sorted(spellings, key=_numbers_first)}

    def codes(self, levels: Sequence[str]) -> np.ndarray:
        """(rows,) positions in `levels`, and −1 for a missing or unknown category."""
        code: dict[str | None, int] = {key: position for position, key in enumerate(levels)}
        return np.array([code.get(key, -1) for key in self.keys], np.int64)

    def case_note(self) -> list[str]:
        text = {cell for cell in self.cells if isinstance(cell, str)}
        if self.settings.match_case or len(text) == len({cell.casefold() for cell in text}):
            return []
        return [f"Letter case is ignored in {self.name!r}; `match_case: true` would respect it."]


def _numbers_first(key: str) -> tuple[float, str]:
    number = as_number(key, ".")
    return (np.inf if number is None else number), key
