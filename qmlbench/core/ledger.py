"""The ledger of what hardware would have run, and the meter that fills it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Batch(NamedTuple):
    """Circuits of one shape that can be submitted together. Gates and layers are per circuit."""

    circuits: int
    shots: int | None  # per circuit; None is an exact simulation
    qubits: int = 0
    two_qubit_gates: int = 0
    one_qubit_layers: int = 0
    two_qubit_layers: int = 0
    priced: bool = True  # False where amplitudes are injected, which no device can do


@dataclass(frozen=True)
class Ledger:
    """Frozen, additive counts. Batches stay apart because a device's task fee depends on them."""

    batches: Mapping[Batch, int] = field(default_factory=dict)  # how often each was submitted
    cpu_seconds: float = 0.0  # all CPU time, the backend's included
    backend_seconds: float = 0.0  # the part spent simulating or driving a device

    @property
    def circuits(self) -> int:
        return sum(batch.circuits * times for batch, times in self.batches.items())

    @property
    def shots(self) -> int:
        return sum(b.circuits * (b.shots or 0) * times for b, times in self.batches.items())

    @property
    def two_qubit_gates(self) -> int:
        """Summed over circuits, not over shots."""
        return sum(b.circuits * b.two_qubit_gates * times for b, times in self.batches.items())

    def __add__(self, other: Ledger) -> Ledger:
        return Ledger(
            dict(Counter(self.batches) + Counter(other.batches)),
            self.cpu_seconds + other.cpu_seconds,
            self.backend_seconds + other.backend_seconds,
        )

    def __mul__(self, times: int) -> Ledger:
        batches = {batch: count * times for batch, count in self.batches.items() if times}
        return Ledger(batches, self.cpu_seconds * times, self.backend_seconds * times)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "batches": [[*batch, n] for batch, n in self.batches.items()]}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Ledger:
        return cls(**{**saved, "batches": {Batch(*row[:-1]): row[-1] for row in saved["batches"]}})


_open_meters: ContextVar[tuple[Meter, ...]] = ContextVar("open_meters", default=())


class Meter:
    """Counts the circuits and CPU time of the code inside `with meter:`, over every use."""

    def __init__(self) -> None:
        self._batches: Counter[Batch] = Counter()
        self._billed_once: set[Batch] = set()
        self._cpu_seconds = 0.0
        self._backend_seconds = 0.0

    def __enter__(self) -> Meter:
        _open_meters.set((*_open_meters.get(), self))
        self._cpu_seconds -= time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self._cpu_seconds += time.process_time()
        _open_meters.set(_open_meters.get()[:-1])

    @property
    def ledger(self) -> Ledger:
        return Ledger(dict(self._batches), self._cpu_seconds, self._backend_seconds)


def bill(batch: Batch, times: int = 1) -> None:
    """Charge every open meter for circuits."""
    if batch.circuits and times:
        for meter in _open_meters.get():
            meter._batches[batch] += times


def bill_once(batch: Batch, times: int = 1) -> None:
    """Charge for circuits, such as a calibration, that serve everything else on the meter."""
    for meter in _open_meters.get():
        if batch not in meter._billed_once:
            meter._billed_once.add(batch)
            meter._batches[batch] += times


def bill_backend_time(seconds: float) -> None:
    """Mark CPU time as a backend's, so that it is never priced as part of a QPU's cost."""
    for meter in _open_meters.get():
        meter._backend_seconds += seconds


@contextmanager
def unmetered() -> Iterator[None]:
    """Hide imports, compilation or diagnostics from every open meter."""
    meters, started = _open_meters.get(), time.process_time()
    _open_meters.set(())
    try:
        yield
    finally:
        _open_meters.set(meters)
        for meter in meters:
            meter._cpu_seconds -= time.process_time() - started
