"""Finished pieces of work on disk, so that a restart computes only what is missing.

Snakemake does not know these files, and so never deletes them when a job fails.
"""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from qmlbench.core.files import write_atomically


@dataclass(frozen=True)
class Piece:
    facts: dict[str, Any]
    array: np.ndarray

    @property
    def failed(self) -> bool:
        return self.facts.get("status") == "failed"

    def write(self, file: IO[bytes]) -> None:
        facts = json.dumps(self.facts, default=lambda value: value.tolist())
        np.savez(file, facts=np.frombuffer(facts.encode(), np.uint8), array=self.array)

    @classmethod
    def read(cls, file: IO[bytes]) -> "Piece":
        with np.lib.npyio.NpzFile(file) as saved:
            return cls(json.loads(saved["facts"].tobytes()), saved["array"])


def stored(path: Path | None, compute: Callable[[], Piece]) -> Piece:
    """The piece at `path`, computed if it is missing or damaged. A failure is never kept."""
    if path is None:
        return compute()
    try:
        with path.open("rb") as file:
            return Piece.read(file)
    except (FileNotFoundError, zipfile.BadZipFile):
        pass
    piece = compute()
    if not piece.failed:
        with write_atomically(path) as file:
            piece.write(file)
    return piece
