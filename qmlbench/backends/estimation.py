"""Estimates from compiled circuits on any device, mitigated as asked, with every circuit billed."""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from qmlbench.backends import outcomes, sampling
from qmlbench.backends.batch import batch_of
from qmlbench.backends.execution import Executor, Rows, Wires, paired, sampled
from qmlbench.backends.mitigation import (
    Mitigation,
    calibration_batch,
    extrapolation_weights,
    folded,
    rescaled,
)
from qmlbench.backends.simulator import Block
from qmlbench.circuits.measurements import OverlapTest, overlap_circuit
from qmlbench.circuits.template import Gate, Template, fixed
from qmlbench.core import ledger
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import derive_seed, draw_ids

TABLE_NUMBERS = 2**26  # the outcome probabilities of a whole block of kernel entries


class Estimator:
    """Corrects the readout of each result, then extrapolates to no noise, then rescales."""

    def __init__(self, executor: Executor, mitigation: Mitigation | None) -> None:
        self._executor = executor
        self._settings = mitigation or Mitigation()
        self._weights = extrapolation_weights(self._settings.zne)
        self._corrections: dict[tuple[int, int | None], np.ndarray] = {}

    def frequencies(self, template: Template, wires: Wires, rows: Rows) -> np.ndarray:
        """(rows, 2**k)."""
        correction = self._correction(template.num_qubits, wires, rows.shots)
        found = self._extrapolated(
            lambda factor: self._billed(self._executor.frequencies, template, wires, rows, factor)
        )
        return found if correction is None else outcomes.per_bit(correction, found)

    def means(
        self, template: Template, wires: Wires, observables: np.ndarray, rows: Rows
    ) -> np.ndarray:
        """(rows, observables) for (observables, k, 2) product observables."""
        corrected = self._corrected(observables, template.num_qubits, wires, rows.shots)

        def run(template: Template, wires: Wires, rows: Rows) -> np.ndarray:
            return self._executor.means(template, wires, corrected, rows)

        return self._extrapolated(lambda factor: self._billed(run, template, wires, rows, factor))

    def overlaps(
        self,
        template: Template,
        test: OverlapTest,
        left: Rows,
        right: Rows | None,
        *,
        measure_diagonal: bool,
    ) -> np.ndarray:
        """(L, R), or without `right` the mirrored upper triangle."""
        shots, rescale, shortcuts = left.shots, self._settings.rescale, self._executor.shortcuts
        if test == "fidelity":  # the halves are compiled apart, so the second undoes any routing
            unit, _ = self._executor.compile(template, None, shots)
            wires, observable = tuple(range(unit.num_qubits)), [[(1.0, 0.0)] * unit.num_qubits]
        else:
            unit, wires = self._executor.compile(overlap_circuit(template, test), [0], shots)
            observable = [[(1.0, -1.0)]]
        corrected = self._corrected(np.array(observable), unit.num_qubits, wires, shots)
        count = len(left.ids)
        off_diagonal = rescale or not measure_diagonal
        starts = np.zeros(count, int) if right else np.arange(count) + off_diagonal

        def lengthened(factor: int) -> tuple[Template, list[int]]:
            if test == "swap":
                return folded(unit, factor), [0, 1] * factor
            return overlap_circuit(folded(unit, factor), test), [0] * factor + [1] * factor

        def entries(factor: int) -> np.ndarray:
            circuit, layout = lengthened(factor)
            sides = _renamed(left, factor), _renamed(right or left, factor)
            block = shortcuts and shortcuts.factorised(template, test, factor)
            found = _from_blocks(block, corrected, *sides) if block else None
            if found is None:
                found = self._executor.pair_means(circuit, wires, corrected, sides, layout, starts)
            ledger.bill(batch_of(circuit, found.size - int(starts.sum()), shots))
            return found

        def diagonal(factor: int) -> np.ndarray:
            circuit, layout = lengthened(factor)
            rows = _renamed(_stacked(left, right) if right else left, factor)
            found = self._executor.means(circuit, wires, corrected, paired(rows, rows, layout))
            ledger.bill(batch_of(circuit, len(found), shots))
            return found[:, 0]

        kernel = self._extrapolated(entries)
        if rescale and kernel.size:
            own = self._extrapolated(diagonal)
            floor = 2.0**-unit.num_qubits if test == "fidelity" else 0.0
            kernel = rescaled(kernel, own[:count], own[count:] if right else own, floor)
        if not right:
            for row in range(count):  # in place, since the matrix may take gigabytes
                kernel[row, :row] = kernel[:row, row]
            if off_diagonal:
                np.fill_diagonal(kernel, 1.0)
        return kernel

    def _extrapolated(self, measure: Callable[[int], np.ndarray]) -> np.ndarray:
        if not self._settings.zne:
            return measure(1)
        steps = zip(self._settings.zne, self._weights, strict=True)
        return np.sum([weight * measure(factor) for factor, weight in steps], axis=0)

    @staticmethod
    def _billed(
        run: Callable[[Template, Wires, Rows], np.ndarray],
        template: Template,
        wires: Wires,
        rows: Rows,
        factor: int,
    ) -> np.ndarray:
        if factor > 1:
            template = folded(template, factor)
            rows = _renamed(rows, factor)._replace(angles=np.tile(rows.angles, factor))
        found = run(template, wires, rows)
        ledger.bill(batch_of(template, len(found), rows.shots))
        return found

    def _corrected(
        self, observables: np.ndarray, width: int, wires: Wires, shots: int | None
    ) -> np.ndarray:
        """Observables whose means over the misread bits are those of the true bits."""
        correction = self._correction(width, wires, shots)
        if correction is None:
            return observables
        return np.einsum("okt,ktr->okr", observables, correction)

    def _correction(self, width: int, wires: Wires, shots: int | None) -> np.ndarray | None:
        """(k, 2, 2) maps from the bit read to the true bit. One calibration serves a whole fit."""
        if not self._settings.readout:
            return None
        key = width, self._settings.shots_to_calibrate(shots)
        if key not in self._corrections:
            self._corrections[key] = self._calibrate(*key)
        ledger.bill_once(calibration_batch(*key), 2)
        return self._corrections[key][list(wires)]

    def _calibrate(self, width: int, shots: int | None) -> np.ndarray:
        self._executor.check(width, shots)
        is_one = np.ones((width, width, 2))
        is_one[range(width), range(width), 0] = 0
        wires = tuple(range(width))
        zeros, ones = (
            self._executor.means(
                fixed(width, [Gate("x", (wire,)) for wire in wires if bit]),
                wires,
                is_one,
                Rows(np.empty((1, 0)), draw_ids(derive_seed("readout"), bit), shots),
            )[0]
            for bit in (0, 1)
        )
        if (gaps := abs(ones - zeros)).min() < 0.01:
            raise InputError(
                f"qubit {gaps.argmin()} reads the same whether it holds 0 or 1, so its readout "
                "cannot be corrected. Raise `calibration_shots`, or drop `readout` mitigation."
            )
        return np.linalg.inv(np.array([[1 - zeros, 1 - ones], [zeros, ones]]).transpose(2, 0, 1))


def _from_blocks(
    block: Block, observable: np.ndarray, left: Rows, right: Rows
) -> np.ndarray | None:
    """The (L, R) estimates of a test's observable, or None where pair by pair is quicker."""
    values, means = outcomes.values_of(observable)[:, 0], partial(block, left.angles, right.angles)
    if left.shots is None:
        return means(values)
    size, shape = len(values), (len(left.ids), len(right.ids))
    if (values[1:] == values[1]).all():  # all that matters is how often every bit is 0
        zeros = means(np.eye(1, size)[0])
        sampling.sample_pairs(zeros, 0.0, left.shots, left.ids, right.ids, False)
        zeros *= values[0] - values[1]
        return np.add(zeros, values[1], out=zeros)
    # A corrected readout weighs every outcome, so its shots need the chance of each.
    if size * sum(shape) >= prod(shape) or size * prod(shape) > TABLE_NUMBERS:
        return None
    chances = np.stack([means(outcome).ravel() for outcome in np.eye(size)], axis=1)
    seen = sampled(chances, left.shots, draw_ids(left.ids[:, None], right.ids).ravel())
    return outcomes.means(seen, observable).reshape(shape)


def _renamed(rows: Rows, factor: int) -> Rows:
    """Lengthened circuits are sampled independently of the plain ones."""
    return rows if factor == 1 else rows.renamed(factor)


def _stacked(left: Rows, right: Rows) -> Rows:
    return Rows(
        np.vstack([left.angles, right.angles]), np.hstack([left.ids, right.ids]), left.shots
    )
