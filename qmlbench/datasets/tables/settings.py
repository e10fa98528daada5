"""How to read a user's table. Each default suits an ordinary file."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, StrictStr

from qmlbench.core.budgets import as_list
from qmlbench.core.errors import InputError
from qmlbench.core.spec import Spec


def _not_a_switch(given: Any) -> Any:
    if isinstance(given, bool):
        raise InputError("put it in quotes: YAML reads no, yes, on and off as false and true.")
    return given


Column = Annotated[StrictStr | StrictInt, BeforeValidator(_not_a_switch)]
Columns = Annotated[list[Column], BeforeValidator(as_list)]
Marker = Annotated[str | float, BeforeValidator(_not_a_switch)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"unknown encoding {name!r}. Try utf-8, cp1252 or shift_jis.") from None
    return name


class ColumnSettings(Spec):
    drop: Columns = []
    """Columns to leave out."""
    keep: Columns = []
    """Columns to use even if they look like identifiers, dates, free text or constants."""
    categorical: Columns = []
    """Columns to read as categories even if they hold numbers."""
    missing: Annotated[list[Marker], BeforeValidator(as_list)] = []
    """Values that mean "missing", besides the usual ones such as an empty cell, NA and ?."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default, the one that the numbers show."""
    match_case: bool = False
    """Tell apart labels and categories that differ only in letter case."""


class FileSettings(Spec):
    label: Column = -1
    """The column to predict: its name in any letter case, or its position (0 first, −1 last)."""
    header: bool | None = None
    """Whether a row names the columns. By default, yes unless the first row looks like data."""
    separator: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    """The character between a text file's fields. By default, the one that fits."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """A text file's encoding, such as `shift_jis`. Unicode and Windows-1252 need none."""
    sheet: str | None = None
    """The worksheet to read. By default, the first that holds a large table."""
