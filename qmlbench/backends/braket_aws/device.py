"""The `braket_aws` device: it serves what the store holds, and buys the rest under the cap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.backends.batch import batch_of
from qmlbench.backends.braket_aws.keys import Order
from qmlbench.backends.braket_aws.results import marginal
from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.backends.braket_aws.store import Store
from qmlbench.backends.braket_aws.terms import quote_batch
from qmlbench.backends.device import Counts
from qmlbench.circuits.template import Template
from qmlbench.core.errors import NotMeasured, RunStopped
from qmlbench.core.ledger import unmetered
from qmlbench.core.seeds import Ids

if TYPE_CHECKING:
    from qmlbench.backends.braket_aws.buyer import Buyer

_MOST_ROWS = 20_000
_MOST_NUMBERS = 2**23  # angles and distinct outcomes held at once


class AwsDevice:
    def __init__(self, spec: BraketAws) -> None:
        self.spec = spec
        self.store = Store(spec.store)

    def chunk_rows(self, template: Template, shots: int | None) -> int:
        """Many tasks' worth, to queue together, and whole tasks, so that no fee is added."""
        shots = shots or 1
        per_row = len(template.gates) + min(shots, 2**template.num_qubits)
        prices = self.spec.prices
        per_task = max(1, min(prices.set_circuits, prices.set_shots // shots))
        return per_task * max(1, min(_MOST_ROWS, _MOST_NUMBERS // per_row) // per_task)

    def run(
        self,
        template: Template,
        angles: np.ndarray,
        *,
        qubits: Sequence[int],
        shots: int,
        draws: Ids,
    ) -> list[Counts]:
        order = Order(self.spec.device, template, angles, int(shots), draws)
        if self.store.lacks(order):
            self.store.refresh()
        if self.store.lacks(order):
            self._obtain(order)
        keys = self.store.keys_of(order)
        by_task = defaultdict(list)
        for key in keys:
            task = self.store.source(key)
            assert task is not None
            by_task[task.id].append(key)
        found: dict[str, Counts] = {}
        for name, wanted in by_task.items():
            results = self.store.results(self.store.tasks[name])
            found |= {key: marginal(results[key]["counts"], qubits) for key in wanted}
        return [found[key] for key in keys]

    def _obtain(self, order: Order) -> None:
        if self.spec.offline:
            raise self._not_measured(order)
        if self.spec.max_spend_usd is None:
            raise RunStopped(
                f"the backend {self.spec.name!r} spends real money, and has no cap. See the price "
                "with `qmlbench plan`, then give it `max_spend_usd`."
            )
        self._buyer.obtain(order)

    def _not_measured(self, order: Order) -> NotMeasured:
        error = NotMeasured(
            f"the backend {self.spec.name!r} is offline, and {self.store.folder} lacks "
            "measurements that this study needs. Remove `offline` to get them."
        )
        rows = (len(order.draws), len(self.store.to_buy(self.store.keys_of(order))))
        batches = (batch_of(order.template, count, order.shots) for count in rows)
        whole, rest = (quote_batch(self.spec.prices, batch).usd for batch in batches)
        error.prepaid_usd = whole - rest
        return error

    @cached_property
    def _buyer(self) -> Buyer:
        with unmetered():  # the SDK takes seconds to import, and stored results do not need it
            from qmlbench.backends.braket_aws.buyer import Buyer
        return Buyer(self.spec, self.store)
