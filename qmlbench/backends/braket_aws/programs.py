"""An order's rows as tasks: program sets where the device has them, else single programs."""

from typing import NamedTuple

import numpy as np
from braket.ir.openqasm import Program, ProgramSet

from qmlbench.backends import qasm
from qmlbench.backends.batch import batch_of
from qmlbench.backends.braket_aws.keys import Order
from qmlbench.backends.braket_aws.terms import Terms, quote_batch
from qmlbench.core.errors import InputError

_MOST_BYTES = 4_990_000  # of an action, less room for its wrapping
_LONGEST_ANGLE = len("-1.2345678901234567e-100")


class Pack(NamedTuple):
    rows: list[int]
    usd: float


class Packer:
    def __init__(self, order: Order, terms: Terms, set_circuits: int | None, folds: bool) -> None:
        self.order, self.terms, self._folds = order, terms, folds
        slots, prices = order.template.num_slots, terms.prices
        size = len(self._programs(np.zeros((1, slots)))[0].json()) + slots * _LONGEST_ANGLE
        if size > _MOST_BYTES:
            raise InputError("the circuit is over Braket's limit of 5 MB. Use a shallower one.")
        fitting = min(prices.set_circuits, prices.set_shots // order.shots, _MOST_BYTES // size)
        self.per_task = max(1, min(fitting, set_circuits or fitting))

    def packs(self, rows: list[int]) -> list[Pack]:
        order, groups = self.order, []
        for first in range(0, len(rows), self.per_task):
            group = rows[first : first + self.per_task]
            fills_a_set = len(group) * order.shots >= self.terms.least_set_shots
            groups += [group] if fills_a_set else [[row] for row in group]
        batches = (batch_of(order.template, len(group), order.shots) for group in groups)
        prices = (quote_batch(self.terms.prices, batch).usd for batch in batches)
        return list(map(Pack, groups, prices))

    def action(self, rows: list[int]) -> str:
        programs = self._programs(self.order.angles[rows])
        return (ProgramSet(programs=programs) if len(rows) > 1 else programs[0]).json()

    def _programs(self, angles: np.ndarray) -> list[Program]:
        template = self.order.template
        # Every qubit is read: it costs no more, some devices require it, and it serves any subset.
        qubits, operations = range(template.num_qubits), self.terms.operations
        sources = qasm.programs(template, angles, qubits, operations, keep_folds=self._folds)
        return [Program(source=source) for source in sources]
