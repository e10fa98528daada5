"""Finding the table in a text file or worksheet: its header, and the rows that hold data."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median_low
from typing import NamedTuple

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.datasets.base import MAX_COLUMNS
from qmlbench.datasets.tables.cells import MISSING_NUMBER, Cell, as_text, is_number, tidy
from qmlbench.datasets.tables.sheet import Sampler, Sheet, left_out

HEAD_ROWS = 200  # the layout is judged from these
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_DAMAGED = re.compile(r"\d|^[+-]?inf", re.IGNORECASE)

Record = tuple[int, Sequence]  # a line number and its cells


class Top(NamedTuple):
    names: Sequence[Cell]  # empty without a header
    first_row: int  # position in the head
    notes: list[str]


def find_table(
    records: Iterable[Record], unit: str, label: object, header: bool | None, sampler: Sampler
) -> Sheet:
    """The table in `records`. Where `unit` is "line", every row must have all of its fields."""
    records = (record for record in records if any(map(_is_filled, record[1])))
    head: list[Record] = []
    for line, cells in islice(records, HEAD_ROWS):
        sampler.limit(_width(cells))
        head.append((line, [tidy(cell) for cell in cells[: MAX_COLUMNS + 1]]))
    head = [(line, cells) for line, cells in head if _filled(cells)]  # tidying may empty a row
    if not head:
        raise InputError("it is empty.")
    top = _read_top(head, unit, label, header)
    if top.first_row == len(head):
        raise InputError("it has a header but no rows.")
    width = _width(top.names) or max(_width(cells) for _, cells in head[top.first_row :])
    # A header may leave its last columns unnamed, or end with separators that the rows lack.
    width = max(width, min(len(top.names), median_low(_width(cells) for _, cells in head)))
    body = _trimmed(chain(head[top.first_row :], records), width, unit)
    sample, rows = _sample(body, sampler.limit(width), sampler.rng)

    kept: list[tuple[int, int, list[Cell]]] = []
    skipped = defaultdict(list)
    for position, (line, raw) in sample:
        cells = [tidy(cell) for cell in raw]
        if reason := _not_data(cells, top.names, width, last=position == rows - 1):
            skipped[reason].append(line)
        elif unit == "line" and len(cells) < width:
            raise _ragged(f"line {line}", len(cells), width)
        else:
            kept.append((position, line, cells + [""] * (width - len(cells))))
    if not kept:
        raise InputError("it has a header but no rows.")

    positions, lines, table = zip(*kept, strict=True)
    columns = [
        (as_text(name), column)
        for name, column in zip_longest(top.names[:width], zip(*table, strict=True), fillvalue="")
        if name != "" or any(map(_is_filled, column))
    ]
    return Sheet(
        [name for name, _ in columns],
        [column for _, column in columns],
        np.array(positions),
        np.array(lines),
        rows if rows > len(sample) else 0,
        unit,
        notes=top.notes + [left_out(unit, lines, reason) for reason, lines in skipped.items()],
    )


def _read_top(head: list[Record], unit: str, label: object, header: bool | None) -> Top:
    rows = [cells for _, cells in head]
    usual = median_low(_filled(cells) for cells in rows[len(rows) // 2 :])
    wide = [i for i, cells in enumerate(rows) if _filled(cells) > usual / 2]
    wanted = as_text(tidy(label)).casefold()
    naming = [i for i in wide if wanted in (c.casefold() for c in rows[i] if isinstance(c, str))]
    a_name = 0 < len({tuple(rows[i]) for i in naming}) <= 2  # more often, it is a value
    if a_name and header is not False and not is_number(wanted):
        at, header = max(naming, key=lambda i: _width(rows[i])), True
    else:  # export details above a table have two fields
        at = next(i for i in wide if _width(rows[i]) >= min(usual, 3))
    notes = [left_out(unit, [line for line, _ in head[:at]], "above the table")] if at else []

    if not (_is_header(rows[at], rows[at + 1 :]) if header is None else header):
        return Top([], at, [*notes, f"There is no header: {unit} {head[at][0]} is the first row."])
    if at + 2 < len(rows):
        numeric, categorical = _odd_cells(rows[at + 1], rows[at + 2 :])
        if numeric and all(numeric) and all(categorical):
            return Top(rows[at], at + 2, [*notes, left_out(unit, [head[at + 1][0]], "units")])
    return Top(rows[at], at + 1, notes)


def _is_header(row: Sequence[Cell], below: list[Sequence[Cell]]) -> bool:
    if len(row) > 2 and [*map(as_text, row)] == [*map(str, range(len(row)))]:
        return True  # as pandas names columns
    numeric, categorical = _odd_cells(row, below)
    if any(numeric):  # one word among numbers names the label, unless it is a damaged number
        odd = [cell for cell in row if isinstance(cell, str) and not is_number(cell)]
        return sum(numeric) > 1 or all(numeric) or not all(map(_DAMAGED.search, odd))
    return all(categorical) if categorical else not numeric


def _odd_cells(row: Sequence[Cell], below: list[Sequence[Cell]]) -> tuple[list[bool], list[bool]]:
    """Whether each cell is unlike those below it, for columns of numbers and of categories."""
    numeric, categorical = [], []
    others = (cells for cells in below if cells != row)
    for cell, column in zip(row, zip_longest(*others, fillvalue=""), strict=False):
        values = [value for value in column if not _is_missing(value)]
        if _is_missing(cell) or not values:
            continue
        if sum(map(is_number, values[:20])) > len(values[:20]) / 2:
            numeric.append(not is_number(cell))
        elif len(set(values)) <= len(values) / 2:
            categorical.append(cell not in values)
    return numeric, categorical


def _not_data(cells: list[Cell], names: Sequence[Cell], width: int, last: bool) -> str | None:
    first = next(filter(_is_filled, cells), "")
    if all(map(_is_missing, cells)):
        return "no values"
    if names and cells[: _width(cells)] == names[: _width(names)]:
        return "the header again"
    if isinstance(first, str) and not is_number(first):
        if _filled(cells) <= 1 and (width > 2 or len(cells) < width):
            return "a title or remark"
        if last and _TOTAL.fullmatch(first):
            return "totals"
    return None


def _trimmed(records: Iterable[Record], width: int, unit: str) -> Iterator[Record]:
    for line, cells in records:
        if len(cells) > width and any(map(_is_filled, cells[width:])):
            raise _ragged(f"{unit} {line}", _width(cells), width)
        yield line, cells[:width]


def _ragged(place: str, fields: int, width: int) -> InputError:
    return InputError(
        f"{place} has {fields} fields where the table has {width}. Mend or remove it; "
        "a value that holds the separator needs quotes."
    )


def _sample(
    records: Iterator[Record], size: int, rng: np.random.Generator
) -> tuple[list[tuple[int, Record]], int]:
    """A uniform sample in one pass (a reservoir), numbered and in order, and the full count."""
    numbered = enumerate(records)
    sample = list(islice(numbered, size))
    position, uniform = len(sample) - 1, random.Random(int(rng.integers(2**32))).random
    for position, record in numbered:
        if (slot := int(uniform() * (position + 1))) < size:
            sample[slot] = position, record
    return sorted(sample), position + 1


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.casefold() in MISSING_NUMBER


def _filled(cells: Sequence) -> int:
    return sum(map(_is_filled, cells))


def _width(cells: Sequence) -> int:
    """The length without empty cells at the end."""
    return next((i + 1 for i in reversed(range(len(cells))) if _is_filled(cells[i])), 0)
