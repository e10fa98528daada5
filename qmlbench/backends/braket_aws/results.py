"""Braket's result files as counts of bit strings, qubit 0 first.

The SDK's own reader downloads program sets with the default credentials, not the session's, and
validates every bit of every shot, so the files are read here.
"""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qmlbench.backends.device import Counts

Read = Callable[[str], Any]  # a path in the task's S3 folder -> its JSON, or None if absent

_DIGITS = bytes.maketrans(b"\0\1", b"01")


@dataclass(frozen=True)
class Failure:
    reason: str
    retryable: bool = True


def read_entries(
    top: dict[str, Any], read: Read, shots: int, mapper: Callable = map
) -> list[dict[str, Any] | Failure | None]:
    """An entry per circuit of the task whose results.json is `top`; None for an absent file."""
    if "programResults" not in top:
        return [_entry(top, shots)]

    def program_entry(program: Any) -> dict[str, Any] | Failure | None:
        folder = ""
        if isinstance(program, str):
            folder, program = posixpath.dirname(program), read(program)
        if not (program and program["executableResults"]):
            return None
        [executable] = program["executableResults"]  # our programs are bound: one each
        if isinstance(executable, str):
            executable = read(posixpath.join(folder, executable))
        return _entry(executable, shots) if executable else None

    return list(mapper(program_entry, top["programResults"]))


def _entry(result: dict[str, Any], shots: int) -> dict[str, Any] | Failure:
    if failure := result.get("failureMetadata"):
        return Failure(failure["failureReason"], failure["retryable"])
    if measurements := result.get("measurements"):
        tally = Counter(map(bytes, measurements))
        counts = {bits.translate(_DIGITS).decode(): n for bits, n in tally.items()}
        return {"counts": _by_qubit(counts, result["measuredQubits"])}
    if given := result.get("measurementProbabilities"):
        chances = _by_qubit(given, result["measuredQubits"])
        # Rounding the running total keeps the sum, and the weight of many rare outcomes.
        total = np.cumsum(list(chances.values()))
        whole = np.diff(np.rint(total / total[-1] * shots), prepend=0).astype(int).tolist()
        counts = {bits: n for bits, n in zip(chances, whole, strict=True) if n}
        return {"counts": counts, "probabilities": chances}
    return Failure("it returned no shots")


def _by_qubit(values: dict[str, Any], measured: list[int]) -> dict[str, Any]:
    """Reorder the letters of each key, which follow `measured`, by qubit."""
    if sorted(measured) != list(range(len(next(iter(values))))):
        raise ValueError(f"it measured the qubits {measured}")
    if measured == sorted(measured):
        return values
    columns = np.argsort(measured).tolist()
    return {"".join([bits[i] for i in columns]): value for bits, value in values.items()}


def marginal(counts: dict[str, int], qubits: Sequence[int]) -> Counts:
    """The counts of some of the qubits, in the order given."""
    bits = np.frombuffer("".join(counts).encode(), np.uint8).reshape(len(counts), -1) & 1
    outcomes = bits[:, list(qubits)] @ (1 << np.arange(len(qubits))[::-1])
    distinct, which = np.unique(outcomes, return_inverse=True)
    return Counts(distinct, np.bincount(which, list(counts.values())).astype(np.int64))
