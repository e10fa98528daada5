"""Text files whose fields are parted by commas, semicolons, tabs, bars or spaces."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardet

from qmlbench.core.errors import InputError
from qmlbench.datasets.tables.layout import HEAD_ROWS, Record, find_table
from qmlbench.datasets.tables.settings import FileSettings
from qmlbench.datasets.tables.sheet import Sampler, Sheet

MAX_LINE = 250_000  # characters
_SNIFFED_BYTES = 500_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# A tie goes to the first: commas also stand in numbers and sentences, and tabs do not.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


def read_delimited(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    with path.open("rb") as raw:
        start = raw.read(_SNIFFED_BYTES)
    found = chardet.detect(start, max_bytes=_SNIFFED_BYTES, include_encodings=_ENCODINGS)
    encoding = settings.encoding or (found["encoding"] or "ascii").replace("ascii", "utf-8")
    try:
        with path.open(encoding=encoding) as file:
            lines = _lines(file)
            head = list(islice(lines, HEAD_ROWS))
            separator = settings.separator or _separator(head)
            records = _records(chain(head, lines), separator)
            sheet = find_table(records, "line", settings.label, settings.header, sampler)
    except UnicodeError:
        raise InputError(
            f"it is not {encoding} text. Save it as CSV UTF-8, or give its `encoding`: "
            "Excel on Windows uses cp1252 in western Europe and the Americas."
        ) from None
    if encoding == "Windows-1252":
        note = "The text is read as Windows-1252. If its letters look wrong, set `encoding`."
        sheet = replace(sheet, notes=[note, *sheet.notes])
    note = f"Fields are separated by {_SEPARATORS.get(separator, repr(separator))}."
    if separator == ",":
        return replace(sheet, decimal=".")
    return replace(sheet, notes=[note, *sheet.notes])


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(
                f"a line passes the limit of {MAX_LINE:,} characters. "
                "Select or reduce the columns first."
            )
        yield line


def _separator(head: list[str]) -> str:
    """The separator that parts the most lines into the same number of fields."""

    def agreeing(separator: str) -> int:
        widths: Counter[int] = Counter()
        for line in head:  # one by one, so that a stray quote spoils no other
            with suppress(InputError):
                widths.update(len(cells) for _, cells in _records([line], separator))
        return max((count for width, count in widths.items() if width > 1), default=0)

    scores = {separator: agreeing(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return " " if scores[best] < len(head) / 10 and agreeing(" ") > scores[best] else best


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) == 1 and separator in cells[0]:  # a spreadsheet quoted the whole row
                cells = next(csv.reader([" ".join(cells[0].splitlines())], delimiter=separator))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} has a quote out of place or a huge field ({error}). Mend or remove it."
        ) from None
