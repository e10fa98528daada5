"""Single cells: tidy text, missing values, and numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from numbers import Real

Cell = str | float  # a float only where the format itself stores a number; empty is ""

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>"} | _SPREADSHEET_ERRORS
# These are real categories in a column of text.
MISSING_NUMBER = MISSING | {"none", "missing", "-", "--", "–", "—", "."}

_LONGEST = 1000  # characters; the rest of a longer text is of no use, and costs memory
_LARGEST = 1e100  # squares must stay finite
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_DRESSED = {
    mark: re.compile(
        r"(?P<before>\(|[+-]?)[$€£¥]? ?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|\d*)(?:[{mark}](?P<part>\d+))?"
        r"(?P<power>[eE][+-]?\d+)? ?(?P<unit>[%$€£¥]?)(?P<after>[)-]?)"
    )
    for mark, grouping in [(".", ","), (",", ".")]
}
_SIGNS = {("", ""): 1, ("+", ""): 1, ("-", ""): -1, ("", "-"): -1, ("(", ")"): -1}


def tidy(value: object) -> Cell:
    """A finite number, or text without stray spaces and with its accents composed."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFC", value[:_LONGEST])
        return " ".join(text.strip("\0\ufeff\u200b").split())
    if isinstance(value, float | Real | Decimal) and not isinstance(value, bool):
        number = float(value)
        return "" if math.isnan(number) else number if abs(number) < _LARGEST else str(number)
    if isinstance(value, bytes):
        return tidy(value.decode(errors="backslashreplace"))
    return "" if value is None else tidy(str(value))


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def as_number(cell: Cell, mark: str) -> float | None:
    """The number in a cell, given the decimal mark: 1,234.5, −3, (3), $3 and 3% all count."""
    if not isinstance(cell, str):
        return cell
    if mark == "." and _PLAIN.fullmatch(cell):
        number = float(cell)
    else:
        found = _DRESSED[mark].fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
        if not found or not (found["whole"] or found["part"]):
            return None
        whole = re.sub(r"\D", "", found["whole"])
        number = float(f"{whole}.{found['part'] or 0}{found['power'] or ''}")
        number *= _SIGNS.get((found["before"], found["after"]), math.nan)
        number /= 100 if found["unit"] == "%" else 1
    return number if abs(number) < _LARGEST else None


def is_number(cell: Cell) -> bool:
    return as_number(cell, ".") is not None or as_number(cell, ",") is not None


def decimal_mark(cells: Iterable[Cell]) -> str | None:
    """The mark that more cells can only be read with. None where all are like 12 or 1,234."""
    votes = (
        (as_number(cell, ".") is not None) - (as_number(cell, ",") is not None)
        for cell in cells
        if isinstance(cell, str) and ("," in cell or "." in cell)
    )
    lead = sum(islice(filter(None, votes), 15))
    return "." if lead > 0 else "," if lead < 0 else None
