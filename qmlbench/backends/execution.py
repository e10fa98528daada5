"""Running circuits on a device, in chunks of bounded memory. Nothing here is billed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qmlbench.backends import outcomes, sampling
from qmlbench.backends.device import Counts
from qmlbench.backends.simulator import Simulator
from qmlbench.backends.spec import BackendSpec
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import Ids, draw_ids

Wires = tuple[int, ...]


class Rows(NamedTuple):
    """Executions of one template."""

    angles: np.ndarray  # (rows, slots)
    ids: Ids  # (rows,)
    shots: int | None

    def take(self, which: slice | np.ndarray) -> "Rows":
        return Rows(self.angles[which], self.ids[which], self.shots)

    def renamed(self, part: int) -> "Rows":
        """The same executions, with shots that are independent of these."""
        return self._replace(ids=draw_ids(self.ids, part)) if self.shots else self


def paired(left: Rows, right: Rows, layout: Sequence[int]) -> Rows:
    """The executions that compare two sets row by row. `layout` orders their angles: 0 is left."""
    angles = np.hstack([(left, right)[side].angles for side in layout])
    return Rows(angles, draw_ids(left.ids, right.ids), left.shots)


def sampled(probabilities: np.ndarray, shots: int | None, draws: Ids) -> np.ndarray:
    """The frequencies that `shots` measurements of each row would give."""
    if shots is None:
        return probabilities
    return sampling.multinomial(probabilities, shots, draws) / shots


class Executor:
    def __init__(self, spec: BackendSpec) -> None:
        self.spec = spec
        self.device = spec.open()
        self.simulator = self.device if isinstance(self.device, Simulator) else None
        self.shortcuts = self.simulator if spec.execution == "shortcuts" else None
        self._checked: set[tuple[int, int | None]] = set()

    def check(self, width: int, shots: int | None) -> None:
        if (width, shots) not in self._checked:
            if shots is None and not self.simulator:
                raise InputError("this backend has no exact results. Give it a number of shots.")
            self.spec.check(width, shots)
            self._checked.add((width, shots))

    def compile(
        self, template: Template, qubits: Sequence[int] | None, shots: int | None
    ) -> tuple[Template, Wires]:
        """The template as the device takes it, and the wires on which `qubits` (or all) end."""
        width = template.num_qubits
        self.check(width, shots)
        wires = tuple(range(width) if qubits is None else map(int, qubits))
        if not wires or len(set(wires)) < len(wires) or min(wires) < 0 or max(wires) >= width:
            raise InputError(
                f"cannot measure qubits {wires}: name each once, from 0 to {width - 1}."
            )
        if self.simulator and self.simulator.noise:
            template, ends = self.simulator.noise.compile(template)
            wires = tuple(ends[qubit] for qubit in wires)
        return template, wires

    def chunks(self, template: Template, rows: int, shots: int | None) -> Iterator[slice]:
        step = self.device.chunk_rows(template, shots)
        return (slice(first, min(first + step, rows)) for first in range(0, rows, step))

    def frequencies(self, template: Template, wires: Wires, rows: Rows) -> np.ndarray:
        """(rows, 2**k)."""
        found = np.empty((len(rows.ids), 2 ** len(wires)))
        for part in self.chunks(template, len(found), rows.shots):
            if rows.shots is None or self.shortcuts:
                found[part] = self._simulate(template, wires, rows.take(part))
            else:
                results = self._run(template, wires, rows.take(part))
                found[part] = outcomes.counted_frequencies(results, len(wires))
        return found

    def means(
        self, template: Template, wires: Wires, observables: np.ndarray, rows: Rows
    ) -> np.ndarray:
        """(rows, observables) for (observables, k, 2) product observables."""
        found = np.empty((len(rows.ids), len(observables)))
        for part in self.chunks(template, len(found), rows.shots):
            job = template, wires, rows.take(part)
            if rows.shots is None or self.shortcuts:
                found[part] = outcomes.means(self._simulate(*job), observables)
            else:
                found[part] = outcomes.counted_means(self._run(*job), observables)
        return found

    def samples(self, template: Template, wires: Wires, rows: Rows) -> np.ndarray:
        """(rows, shots, k) bits. Where a device returned too few shots, some come twice."""
        assert rows.shots
        bits = np.empty((len(rows.ids), rows.shots, len(wires)), np.uint8)
        for part in self.chunks(template, len(bits), rows.shots):
            own = rows.take(part)
            seen, counts, starts = (
                self.shortcuts.counts(template, own.angles, wires, rows.shots, own.ids)
                if self.shortcuts
                else outcomes.joined(self._run(template, wires, own))
            )
            sizes = np.add.reduceat(counts, starts)
            drawn = sampling.shuffled(np.repeat(seen, counts), sizes, rows.shots, own.ids)
            bits[part] = outcomes.bits_of(drawn, len(wires))
        return bits

    def pair_means(
        self,
        template: Template,
        wires: Wires,
        observable: np.ndarray,
        sides: tuple[Rows, Rows],
        layout: Sequence[int],
        starts: np.ndarray,
    ) -> np.ndarray:
        """(L, R) means of a (1, k, 2) observable, a circuit an entry, from column `starts[i]`."""
        left, right = sides
        found = np.zeros((len(left.ids), len(right.ids)))
        lengths = len(right.ids) - starts
        ends = np.cumsum(lengths)
        for part in self.chunks(template, int(lengths.sum()), left.shots):
            entries = np.arange(part.start, part.stop)
            i = np.searchsorted(ends, entries, side="right")
            j = len(right.ids) - (ends[i] - entries)
            rows = paired(left.take(i), right.take(j), layout)
            found[i, j] = self.means(template, wires, observable, rows)[:, 0]
        return found

    def _simulate(self, template: Template, wires: Wires, rows: Rows) -> np.ndarray:
        assert self.simulator
        exact = self.simulator.probabilities(template, rows.angles, wires)
        return sampled(exact, rows.shots, rows.ids)

    def _run(self, template: Template, wires: Wires, rows: Rows) -> list[Counts]:
        assert rows.shots
        angles, ids, shots = rows.angles, rows.ids, int(rows.shots)
        return self.device.run(template, angles, qubits=wires, shots=shots, draws=ids)
