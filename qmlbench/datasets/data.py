"""A loaded dataset: its rows, and all that is needed to split them."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from qmlbench.core.files import write_atomically


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Data:
    # A dataset kind fills in these.
    X: np.ndarray  # (rows, columns) float64, NaN where missing
    y: np.ndarray  # (rows,) class codes or numbers; (rows, bits) for a generative task
    classes: tuple[str, ...] = ()  # the label that each code stands for
    columns: tuple[str, ...] = ()  # the names of X's columns, where they have any
    angles: bool = False  # X must reach the models as it is
    control: str = ""  # "positive" if built to favour quantum models, "negative" if unlearnable
    facts: dict[str, Any] = field(default_factory=dict)  # JSON that models may know
    notes: list[str] = field(default_factory=list)  # what was read, left out and transformed
    row_numbers: np.ndarray = field(default_factory=_no_rows)  # each row's place in its source
    groups: np.ndarray = field(default_factory=_no_rows)  # rows with one id stay on one side
    test: np.ndarray = field(default_factory=_no_rows)  # the locked test rows
    truth: np.ndarray = field(default_factory=_no_rows)  # for the task's score; no model sees it

    # `Dataset.load` fills in these, and any of the three arrays above that is left empty.
    task: str = "classification"
    features: int = 0  # the width that models see; a kind whose X holds no features gives it
    test_rows: int = 0
    validation_rows: int = 0
    repeated_splits: bool = False  # nothing is locked: each replicate draws its own test rows

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def max_train_size(self) -> int:
        return self.rows - self.test_rows - self.validation_rows

    def checksum(self) -> str:
        """Of the values and labels."""
        parts = self.X.tobytes(), self.y.tobytes(), json.dumps(self.classes).encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        rest = {key: value for key, value in vars(self).items() if key not in arrays}
        with write_atomically(path) as file:
            np.savez(file, rest=np.frombuffer(json.dumps(rest).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            arrays = dict(saved)
        rest = json.loads(arrays.pop("rest").tobytes())
        rest.update(classes=tuple(rest["classes"]), columns=tuple(rest["columns"]))
        return cls(**arrays, **rest)
