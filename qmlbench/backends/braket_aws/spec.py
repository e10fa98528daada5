"""Settings of the `braket_aws` backend, and what can be known without credentials."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from qmlbench.analysis.prices import DEVICES, DevicePrice, Pricing
from qmlbench.backends.batch import batch_of
from qmlbench.backends.braket_aws import bit_order
from qmlbench.backends.braket_aws.store import Store, Task
from qmlbench.backends.braket_aws.terms import Quote, check_limits, quote_batch
from qmlbench.backends.spec import BackendSpec
from qmlbench.core.errors import InputError, suggest
from qmlbench.core.ledger import Ledger
from qmlbench.core.spec import current_origin

if TYPE_CHECKING:
    from qmlbench.backends.braket_aws.desk import Desk
    from qmlbench.backends.braket_aws.device import AwsDevice

_ARN = re.compile(r"arn:aws[a-z-]*:braket:[a-z0-9-]*::device/[\w./-]+")


class BraketAws(BackendSpec):
    """A QPU or managed simulator on Amazon Braket. It spends real money."""

    paid: ClassVar[bool] = True

    device: str
    """The device's ARN, or its name in the price table, such as `iqm_garnet`."""
    max_spend_usd: float | None = Field(None, ge=0, strict=True)
    """The most that this study may ever spend on this backend. Nothing is sent without it."""
    store: Path = Field(Path("data/qpu"), validate_default=True)
    """The folder of paid results, relative to the study file."""
    profile: str | None = None
    """The AWS profile. By default, the standard credentials."""
    region: str | None = None
    """The region for SV1 or DM1, by default the profile's. A QPU's region is in its ARN."""
    bucket: str | None = Field(None, pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """The name of the S3 bucket for results. By default, the account's Braket bucket."""
    retries: int = Field(2, ge=0, le=100)
    """How often a circuit that the device failed to run is sent again."""
    search_seconds: float = Field(120, ge=0)
    """How long to search for a task whose submission got no reply, before stopping."""
    offline: bool = False
    """Serve stored results only, and stop at the first that is missing."""
    shot_usd: float | None = Field(None, ge=0)
    """The price of a shot to plan with, where the price table lacks it or is out of date."""
    task_usd: float | None = Field(None, ge=0)
    """The fee for a task, where the price table is out of date."""
    set_circuits: int | None = Field(None, ge=1)
    """The most circuits to put in one task; 1 turns program sets off."""
    study: str = Field(default_factory=lambda: current_origin().study)
    """The study whose cap is charged. Set for you."""
    name: str = "braket_aws"
    """The backend's name in that study. Set for you."""
    others: list[str] = []
    """The names of the study's other backends. Set for you."""

    unkeyed: ClassVar[set[str]] = set(__annotations__) - {"paid", "unkeyed", "device", "store"}

    @field_validator("device")
    @classmethod
    def _as_arn(cls, device: str) -> str:
        device = device.strip()
        if device in DEVICES:
            return DEVICES[device].arn
        if not _ARN.fullmatch(device):
            names = (row.name for row in DEVICES.values())
            raise InputError(f"{device!r} is no device's ARN or name. {suggest(device, names)}")
        return device

    @field_validator("store")
    @classmethod
    def _beside_the_study(cls, store: Path) -> Path:
        return (current_origin().folder / store.expanduser()).resolve()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.noise:
            raise InputError("`braket_aws` takes no simulated `noise`. Remove it.")
        if self.device not in DEVICES and self.shot_usd is None:
            raise InputError(
                f"{self.device} is not in the price table: it is mistyped, retired or new. "
                f"{suggest(self.device, (row.arn for row in DEVICES.values()))} "
                "For a new device, give `shot_usd`."
            )
        return self

    @property
    def noisy(self) -> bool:
        return "/qpu/" in self.device

    @property
    def prices(self) -> DevicePrice:
        edits = {key: getattr(self, key) for key in ("shot_usd", "task_usd", "set_circuits")}
        return Pricing(device=self.device, **edits).row()

    def open(self, *, offline: bool = False) -> AwsDevice:
        from qmlbench.backends.braket_aws.device import AwsDevice

        return AwsDevice(self.model_copy(update={"offline": True}) if offline else self)

    def desk(self) -> Desk:
        """What `qmlbench tasks` works through."""
        from qmlbench.backends.braket_aws.desk import Desk

        return Desk(self, Store(self.store))

    def check(self, qubits: int, shots: int | None) -> None:
        super().check(qubits, shots)
        check_limits(self.prices, qubits, shots)

    def quote(self, ledger: Ledger) -> Quote:
        """The price of a ledger's circuits if none fails. Each batch pays its own task fees."""
        prices, tasks, usd = self.prices, 0, 0.0
        for batch, times in ledger.batches.items():
            if not batch.priced:
                raise InputError(
                    "this circuit injects amplitudes, which no device can do. Use a simulator."
                )
            each = quote_batch(prices, batch)
            tasks, usd = tasks + each.tasks * times, usd + each.usd * times
        return Quote(tasks, usd, not prices.minute_usd)

    def overhead(self) -> Ledger:
        """The bit-order check that precedes the first purchase, unless it is bought already."""
        store = Store(self.store)
        order = bit_order.current_check(store, self.prices)
        if not (rows := store.to_buy(store.keys_of(order))):
            return Ledger()
        return Ledger({batch_of(order.template, len(rows), order.shots): 1})

    def charged(self, store: Store) -> list[Task]:
        """The tasks that count against this backend's cap, oldest first.

        Those on its device under a name that the study no longer has count too, so that renaming
        a backend does not renew its cap.
        """
        own = (
            task
            for task in store.tasks.values()
            if task.study == self.study
            if task.backend == self.name
            or (task.device == self.device and task.backend not in self.others)
        )
        return sorted(own, key=lambda task: task.created)

    def spent_usd(self, store: Store | None = None) -> float:
        """What counts against the cap: the most that its tasks, queued ones too, can be billed."""
        return sum(task.held_usd for task in self.charged(store or Store(self.store)))

    def spend(self) -> list[dict[str, Any]]:
        """Rows of the spend table, one for each task."""
        return [
            {
                "device": task.device,
                "id": task.id,
                "task": task.arn or None,
                "state": task.state,
                "created": task.created,
                "circuits": len(task.keys),
                "total_shots": len(task.keys) * task.shots,
                "usd": task.usd,
                "held_usd": task.held_usd,
            }
            for task in self.charged(Store(self.store))
            if task.state != "not_sent"
        ]
