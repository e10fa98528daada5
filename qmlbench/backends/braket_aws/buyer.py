"""Buying the measurements that the store lacks: within the plan, under the cap, each once."""

import uuid
from datetime import UTC, datetime
from functools import cached_property
from statistics import fmean

from qmlbench.backends.batch import batch_of
from qmlbench.backends.braket_aws import bit_order
from qmlbench.backends.braket_aws.broker import Broker
from qmlbench.backends.braket_aws.keys import Order
from qmlbench.backends.braket_aws.programs import Pack, Packer
from qmlbench.backends.braket_aws.service import AwsError
from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.backends.braket_aws.store import Store, Task
from qmlbench.backends.braket_aws.terms import (
    Terms,
    check_limits,
    counted,
    dollars,
    quote_batch,
    read_terms,
)
from qmlbench.core.errors import InputError, RunStopped
from qmlbench.core.hashing import digest

_ROUNDING = 1e-12
# A managed simulator's task is priced only once it has run, so such tasks go in waves.
_LARGEST_WAVE = 100
_OVERRUN = 10  # a wave fits under the cap even if its tasks run this much longer than earlier ones


class Buyer:
    def __init__(self, spec: BraketAws, store: Store) -> None:
        self.spec, self.store = spec, store
        self.broker = Broker(spec, store)
        self._cap = spec.max_spend_usd or 0.0

    def obtain(self, order: Order) -> None:
        """Return once the store holds every measurement of the order."""
        check = bit_order.current_check(self.store, self.spec.prices)
        rows = self.store.to_buy(self.store.keys_of(order))
        if rows and self.store.lacks(check):
            # Do not pay even for the check if the order itself would be refused.
            usd = sum(pack.usd for pack in self._offer(order, rows)[1])
            self._afford(usd + self.spec.quote(self.spec.overhead()).usd)
            self._buy(check)
            if wrong := bit_order.misreadings(self.store, check):
                raise RunStopped(
                    f"{self.spec.device} failed the bit-order check ({'; '.join(wrong)}), so its "
                    "results would be wrong. Nothing else was bought. Running again repeats it."
                )
        self._buy(order)

    def _buy(self, order: Order) -> None:
        while self.store.lacks(order):
            with self.store.lock():
                self.store.refresh()
                keys = self.store.keys_of(order)
                for task in self.store.awaited(keys) + self.spec.charged(self.store):
                    if self.store.tasks[task.id].state == "unconfirmed":
                        self.broker.confirm(task)
                if rows := self.store.to_buy(keys):
                    self._submit(order, keys, rows)
                awaited = self.store.awaited(keys)
            # Waiting for all lets the failures of many tasks share the fee of one.
            for task in self.broker.wait(awaited):
                _stop_unless_retryable(task)

    def _submit(self, order: Order, keys: list[str], rows: list[int]) -> None:
        for row in rows:
            self._stop_if_exhausted(keys[row])
        packer, packs = self._offer(order, rows)
        terms = packer.terms
        if terms.prices.minute_usd:
            packs = self._next_wave(packs, keys)
        usd, circuits = sum(pack.usd for pack in packs), sum(len(pack.rows) for pack in packs)
        self._afford(usd)
        amount = f"{counted(circuits, 'circuit')} in {counted(len(packs), 'task')}"
        self.broker.say(f"buying {amount} for {dollars(usd)}")
        self.store.write(f"devices/{terms.calibration}.json", terms.capabilities)
        for pack in packs:
            task = self._task([keys[row] for row in pack.rows], order.shots, pack.usd, terms)
            self.store.write(f"circuits/{task.token}.json", order.describe(pack.rows))
            try:
                self.broker.send(task, packer.action(pack.rows))
            except AwsError as error:
                if error.code == "ServiceQuotaExceededException" and self.store.awaited(keys):
                    return  # the rest follow when these have ended
                if error.code == "ValidationException" and "shots" in str(error) and pack.rows[1:]:
                    hint = "If the limit is on a whole program set, lower `set_circuits`."
                    raise RunStopped(f"{error} {hint}") from None
                raise

    def _next_wave(self, packs: list[Pack], keys: list[str]) -> list[Pack]:
        """The simulator tasks to send now, priced by those of the same order that have ended.

        One goes alone to be timed, and waves shrink to one as the cap nears. The caller holds the
        lock, so no other job's wave is in flight beside this one.
        """
        self.broker.wait([t for t in self.spec.charged(self.store) if t.state == "submitted"])
        bills = [task.usd for task in map(self.store.source, keys) if task]
        usual = fmean(bills or [packs[0].usd])
        self._afford(usual * len(packs))
        left = self._cap - self.spec.spent_usd(self.store)
        safe = int(left / (_OVERRUN * max(bills))) if any(bills) else 0
        return [pack._replace(usd=usual) for pack in packs[: max(1, min(safe, _LARGEST_WAVE))]]

    def _offer(self, order: Order, rows: list[int]) -> tuple[Packer, list[Pack]]:
        """The device's terms of this moment and the tasks that they make, if the plan holds."""
        listed = self.spec.prices
        terms = read_terms(self.broker.service().device(self.spec.device), listed)
        try:
            check_limits(terms.prices, order.template.num_qubits, order.shots)
            folds = bool(self.spec.mitigation and self.spec.mitigation.zne)
            packer = Packer(order, terms, self.spec.set_circuits, folds)
        except InputError as error:
            raise RunStopped(str(error)) from None
        packs = packer.packs(rows)
        usd = sum(pack.usd for pack in packs)
        planned = quote_batch(listed, batch_of(order.template, len(rows), order.shots))
        if planned.certain and usd > planned.usd * (1 + _ROUNDING):
            raise RunStopped(
                f"the next circuits would cost {dollars(usd)}, and the plan allowed for "
                f"{dollars(planned.usd)}. They were not sent. To plan by what the device says "
                f"today, give the backend `shot_usd: {terms.prices.shot_usd:f}` and "
                f"`set_circuits: {packer.per_task}`."
            )
        return packer, packs

    def _task(self, keys: list[str], shots: int, usd: float, terms: Terms) -> Task:
        service, prices = self.broker.service(), terms.prices
        # A task wrongly declared not sent keeps its token, so Braket may still catch the repeat.
        earlier = sum(len(self.store.history(key)) for key in keys)
        return Task(
            id=uuid.uuid4().hex[:12],
            token=digest(keys, earlier, self._bucket)[:32],
            created=datetime.now(UTC).isoformat(),
            study=self.spec.study,
            backend=self.spec.name,
            device=self.spec.device,
            region=service.region,
            account=service.account,
            bucket=self._bucket,
            calibration=terms.calibration,
            shots=shots,
            task_usd=prices.task_usd,
            shot_usd=prices.shot_usd,
            minute_usd=prices.minute_usd,
            min_seconds=prices.min_seconds,
            usd=usd,
            held_usd=usd,
            keys=keys,
        )

    def _afford(self, usd: float) -> None:
        cap, spent = self._cap, self.spec.spent_usd(self.store)
        if spent + usd > cap * (1 + _ROUNDING):
            raise RunStopped(
                f"the next circuits cost {dollars(usd)}, and the study {self.spec.study!r} has "
                f"spent or queued {dollars(spent)} of the {dollars(cap)} that the backend "
                f"{self.spec.name!r} allows. They were not sent. Raise `max_spend_usd`, or ask "
                "for less. What was bought is kept."
            )

    def _stop_if_exhausted(self, key: str) -> None:
        failed = [t for t in self.store.history(key) if t.state in ("completed", "failed")]
        if len(failed) > self.spec.retries:
            last = max(failed, key=lambda task: task.created)
            raise RunStopped(
                f"a circuit failed on all {len(failed)} tries, last in {last.arn}: "
                f"{last.failures[key].rstrip('.')}. Raise the backend's `retries` to try again. "
                "The other results are kept."
            )

    @cached_property
    def _bucket(self) -> str:
        return self.broker.service().bucket(self.spec.bucket)


def _stop_unless_retryable(task: Task) -> None:
    if task.state in ("cancelled", "lost") and not all(map(task.measured, task.keys)):
        raise RunStopped(
            f"{task.arn} was {task.state}. Running again buys what it did not measure."
        )
    if not task.retryable:
        reasons = "; ".join(dict.fromkeys(reason.rstrip(".") for reason in task.failures.values()))
        raise RunStopped(
            f"{task.arn} failed in part or whole, and Braket advises against "
            f"repeating it: {reasons}. The other results are kept. Running again tries anyway."
        )
