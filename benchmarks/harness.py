"""What every benchmark shares: its result rows, timing and peak memory."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from time import perf_counter

GIB = 2**30
_PACKAGES = ["numba", "numpy", "qiskit-aer", "pennylane", "jax", "qulacs"]


@dataclass(frozen=True)
class Row:
    """One measurement beside its target.

    With a `peer`, `target` is the least speed-up `peer_time / ours`. Without one, it is the most
    that `ours` may be, in `unit`: "s" or "GiB".
    """

    work: str
    ours: float
    peer: str = ""
    peer_time: float | None = None
    target: float | None = None
    unit: str = "s"
    note: str = ""

    @property
    def speedup(self) -> float | None:
        return None if self.peer_time is None else self.peer_time / self.ours

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.ours <= self.target if self.speedup is None else self.speedup >= self.target

    def cells(self) -> list[str]:
        """The row under `HEADINGS`."""
        peer = ratio = target = ""
        if self.peer_time is not None:
            peer, ratio = f"{self.peer}, {_amount(self.peer_time)}", f"{self.speedup:,.2f}x"
        if self.target is not None:
            target = f"{self.target:.3g}x" if peer else f"under {_amount(self.target, self.unit)}"
        met = {None: "", True: "yes", False: "**no**"}[self.met]
        return [self.work, _amount(self.ours, self.unit), peer, ratio, target, met, self.note]


HEADINGS = ["Work", "qmlbench", "Peer", "Speed-up", "Target", "Met", "Notes"]


def _amount(value: float, unit: str = "s") -> str:
    if unit == "s" and value < 1:
        return f"{value * 1e3:.3g} ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def against_fastest(
    work: str, ours: float, peers: Mapping[str, float], target: float | None = None
) -> Row:
    """A row against the fastest of `peers` (name to seconds), with the others in its note."""
    fastest, *others = sorted(peers, key=peers.__getitem__)
    note = "; ".join(f"{name}, {_amount(peers[name])}" for name in others)
    return Row(work, ours, fastest, peers[fastest], target, note=note)


def best_time(
    work: Callable[[], object], *, repeats: int = 20, budget: float = 2.0, warm: bool = True
) -> float:
    """The least seconds of up to `repeats` calls, stopping once `budget` seconds are spent.

    `warm` makes an untimed call first; turn it off if the caller has already made one.
    """
    if warm:
        work()
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def peak_memory(code: str) -> float:
    """The peak resident GiB of a new Python process that runs `code` (Linux)."""
    # Unlike `ru_maxrss`, this figure does not start from the parent's.
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], check=True, stdout=subprocess.PIPE, text=True
    )
    return int(done.stdout.split()[-1]) * 1024 / GIB


def report(topic: str) -> str:
    """Measure a topic and return its section in Markdown, printing each line as it is known."""
    module = import_module(f"benchmarks.{topic}")
    head = [f"## {topic}", "", (module.__doc__ or "").strip(), ""]
    table = chain([HEADINGS, ["---"] * len(HEADINGS)], (row.cells() for row in module.measure()))
    lines = []
    for line in chain(head, (f"| {' | '.join(cells)} |" for cells in table), ["", _setting(), ""]):
        print(line, flush=True)
        lines.append(line)
    return "\n".join(lines)


def _setting() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"Measured on {date.today()} with {len(os.sched_getaffinity(0))} cores of "
        f"{processor[1] if processor else platform.machine()}; "
        f"Python {platform.python_version()}, {versions}."
    )
