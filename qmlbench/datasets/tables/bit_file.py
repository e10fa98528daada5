"""A user's file of bit strings, as a generative target."""

from dataclasses import replace
from typing import Literal

import numpy as np

from qmlbench.core.errors import InputError, at
from qmlbench.core.spec import InputFile
from qmlbench.datasets.base import Table
from qmlbench.datasets.bit_strings import as_samples
from qmlbench.datasets.data import Data
from qmlbench.datasets.tables.cells import as_text
from qmlbench.datasets.tables.formats import read_sheet
from qmlbench.datasets.tables.kinds import MaxRows, sampler_for
from qmlbench.datasets.tables.settings import Columns, FileSettings
from qmlbench.datasets.tables.sheet import Sheet

MOST_BITS = 62  # a row is handled as one integer
_WORDS = {"-1": "0", "+1": "1", "0.0": "0", "1.0": "1", "-1.0": "0", "false": "0", "true": "1"}


class BitFile(FileSettings, Table):
    """Samples to imitate, a row each: a column for each bit, or strings such as 0110."""

    task: Literal["generative"] = "generative"
    """What is learned."""
    path: InputFile
    """The table, in any format that `file` reads, relative to the study file."""
    drop: Columns = []
    """Columns to leave out."""
    max_rows: MaxRows = None
    """A longer table is sampled. By default 10,000, or more if the training sizes need it."""
    repeated_splits: bool = True
    """Draw new test rows in each replicate, which puts their noise into the intervals."""
    features: None = None
    """Not a setting here: every bit is kept."""
    label: Literal[-1] = -1
    """Not a setting here: no column is a label."""

    def read(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        with at(self.path.name):
            sheet = read_sheet(self.path, self, sampler_for(self.max_rows, rng, largest_train_size))
            dropped = {*map(sheet.find, self.drop)}
            kept = [column for column in range(len(sheet.names)) if column not in dropped]
            if not kept or not len(sheet.lines):
                raise InputError("it holds no bits.")
            bits = np.hstack([_bits(sheet, column) for column in kept])
            if bits.shape[1] > MOST_BITS:
                raise InputError(
                    f"its rows have {bits.shape[1]} bits, and the limit is {MOST_BITS}. "
                    "Name some columns under `drop`."
                )
        of = f" of its {sheet.sampled_from:,}" if sheet.sampled_from else ""
        read = f"Read {len(bits):,}{of} rows of {bits.shape[1]} bits from {self.path.name}."
        return replace(as_samples(bits), row_numbers=sheet.positions, notes=[read, *sheet.notes])


def _bits(sheet: Sheet, column: int) -> np.ndarray:
    """(rows, width) from a column of bits, of ±1, of true and false, or of strings of bits."""
    texts = [as_text(cell).lower() for cell in sheet.columns[column]]
    strings = [_WORDS.get(text, text) for text in texts]
    for row, string in enumerate(strings):
        if not string or string.strip("01"):
            raise InputError(
                f"{sheet.place(row, column)} holds {texts[row]!r:.40}, which is not bits. "
                "Mend it, or name the column under `drop`."
            )
        if len(string) != len(strings[0]):
            raise InputError(
                f"{sheet.place(row, column)} has {len(string)} bits where the first row has "
                f"{len(strings[0])}. Store the strings as text, so that leading zeros are kept."
            )
    return np.frombuffer("".join(strings).encode(), np.uint8).reshape(len(strings), -1) - ord("0")
