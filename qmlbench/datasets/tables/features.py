"""Which columns become features, and how. No label is looked at."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from qmlbench.datasets.tables.sheet import listed
from qmlbench.datasets.tables.values import Values

MAX_CATEGORIES = 50

_ID_NAME = re.compile(r"\b(id|uuid|guid)\b")
_SERIAL_NAME = re.compile(r"^(index|idx|row|key|serial|unnamed 0|case|sample)$|\b(number|no|nr)$")
_TEXT_NAME = re.compile(r"\b(comment|note|remark|description)s?$")
_DATE_NAME = re.compile(r"(?<!to )\b(birth)?date\b|\b(datetime|timestamp|dob|datum|fecha)\b")
_EARLIEST_SERIAL = 3000  # a spreadsheet's day in 1908; years and counts of days are smaller
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})([ t]\d.*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Feature:
    """A column in use. Numbers have no `levels`; two levels make one feature, more one each."""

    column: Values
    levels: dict[str, str] | None

    @property
    def names(self) -> list[str]:
        if self.levels is None:
            return [self.column.name]
        names = [f"{self.column.name}={level}" for level in self.levels.values()]
        return names[1:] if len(names) == 2 else names

    def encode(self, column: Values) -> np.ndarray:
        """(rows, len(names)) for this column, or for its counterpart in a test file."""
        if self.levels is None:
            return column.numbers(" Or name the column under `categorical` or `drop`.")[:, None]
        codes = column.codes(list(self.levels))[:, None]
        if len(self.levels) == 2:
            return np.where(codes < 0, np.nan, codes)
        return (codes == np.arange(len(self.levels))).astype(float)


def choose_features(
    columns: list[Values], drop: set[int], keep: set[int], categorical: set[int]
) -> tuple[list[Feature], list[str]]:
    """The features, and a note for each reason that a column was left out or transformed."""
    features, reasons = [], defaultdict(list)
    for column in columns:
        if column.index in drop:
            reasons["by `drop`"].append(column.name)
            continue
        numeric = column.index not in categorical and column.is_numeric()
        if column.index not in keep | categorical and (reason := _unfit(column, numeric)):
            reasons[f"as {reason}"].append(column.name)
        else:
            features.append(Feature(column, None if numeric else column.levels))
    notes = [
        f"Columns left out {why}: {listed(map(repr, names))}." for why, names in reasons.items()
    ]
    notes.append(f"Columns used: {listed((repr(f.column.name) for f in features), 40) or 'none'}.")
    categories = [feature for feature in features if feature.levels is not None]
    if categories:
        counts = (f"{f.column.name!r} ({len(f.column.levels)})" for f in categories)
        notes.append(f"Categories become features of 0 and 1: {listed(counts)}.")
    if commas := [f.column.name for f in features if f.levels is None and f.column.mark == ","]:
        notes.append(f"The decimal mark is a comma in {listed(map(repr, commas))}.")
    return features, notes + [note for f in categories for note in f.column.case_note()]


def _unfit(column: Values, numeric: bool) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column.sheet.names[column.index])
    name = words.casefold().strip()
    if not name and not column.index and any(column.sheet.names):
        name = "index"  # as pandas and R save row numbers, which follow the label in a sorted table
    return _unfit_numbers(column, name) if numeric else _unfit_text(column, name)


def _unfit_numbers(column: Values, name: str) -> str | None:
    known = np.isfinite(column.parsed)
    numbers = column.parsed[known]
    rows, distinct = len(numbers), len(np.unique(numbers))
    if distinct == 1 and not np.isinf(column.parsed).any():
        return "constant"
    if _DATE_NAME.search(name) and np.median(numbers) >= _EARLIEST_SERIAL:
        return "dates"  # as serial numbers, 20240131 or Unix times, which only a name gives away
    if (numbers != np.round(numbers)).any():
        return None
    if _named_as_identifier(name, distinct, rows):
        return "identifiers"
    if rows < 20 or distinct < min(rows, 61):  # days and minutes count up too, and soon restart
        return None
    steps = np.diff(numbers) / np.diff(column.sheet.positions[known])
    counts_up = max(np.mean(steps == 1), np.mean(steps == -1)) > 0.8
    numbers_the_rows = distinct == rows and np.ptp(numbers) < 2 * rows
    return "identifiers" if counts_up or numbers_the_rows else None


def _unfit_text(column: Values, name: str) -> str | None:
    counts = Counter(key for key in column.keys if key is not None)
    rows, distinct = counts.total(), len(counts)
    if not rows:
        return "empty"
    if distinct == 1 and rows == len(column.keys):  # one value among gaps is a tick box
        return "constant"
    if sum(bool(_DATE.fullmatch(key)) for key in counts) > distinct / 2:
        return "dates"
    if _named_as_identifier(name, distinct, rows):
        return "identifiers"
    wordy = np.mean([len(key.split()) for key in counts]) >= 4
    seen_once = sum(count == 1 for count in counts.values())
    if (wordy or _TEXT_NAME.search(name)) and seen_once > distinct / 4:
        return "free text"
    if distinct > min(MAX_CATEGORIES, max(rows / 2, 3)):
        return "identifiers" if distinct == rows else "text with too many values to be categories"
    return None


def _named_as_identifier(name: str, distinct: int, rows: int) -> bool:
    if _ID_NAME.search(name):
        return distinct > min(20, rows / 3)  # with fewer values it codes a category
    return bool(_SERIAL_NAME.search(name)) and distinct > 0.9 * rows
