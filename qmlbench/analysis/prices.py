"""The dated price table, and what a ledger costs under it."""

from math import ceil
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from qmlbench.core.errors import InputError, suggest
from qmlbench.core.ledger import Batch, Ledger
from qmlbench.core.spec import Spec

PRICE_DATE = "2026-09"

Amount = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


class Timings(Spec):
    """Seconds that a device takes for each part of a shot."""

    one_qubit: Amount
    """A layer of one-qubit gates."""
    two_qubit: Amount
    """A layer of two-qubit gates."""
    readout: Amount
    """Measuring the qubits."""
    reset: Amount = 0.0
    """Resetting them, with any delay between shots."""


class DevicePrice(Spec):
    """One row of the price table."""

    name: str
    arn: str = ""
    qubits: int | None = None
    task_usd: float = 0.30
    shot_usd: float = 0.0
    min_shots: int = 1
    max_shots: int = 10**9
    set_circuits: int = 1  # in one task; more than one where the device takes program sets
    set_shots: int = 10**9  # over all the circuits of one task
    minute_usd: float = 0.0  # managed simulators bill time, with a minimum for each task
    min_seconds: float = 0.0
    timings: Timings | None = None

    def pack(self, circuits: int, shots: int) -> tuple[int, int]:
        """The tasks and the billed shots of circuits submitted together."""
        parts = ceil(shots / self.max_shots)
        shots_each = max(ceil(shots / parts), self.min_shots)
        per_task = max(1, min(self.set_circuits, self.set_shots // shots_each))
        return ceil(circuits * parts / per_task), circuits * parts * shots_each

    def usd(self, tasks: float, shots: float) -> float:
        """For a managed simulator this is the minimum, since its running time is not known."""
        per_task = self.task_usd + self.minute_usd * self.min_seconds / 60
        return tasks * per_task + shots * self.shot_usd

    def seconds(self, batch: Batch, shots: int) -> float | None:
        if (t := self.timings) is None:
            return None
        gates = batch.one_qubit_layers * t.one_qubit + batch.two_qubit_layers * t.two_qubit
        return shots * (gates + t.readout + t.reset)


def _qpu(name: str, region: str, path: str, *figures: float, **more: Any) -> DevicePrice:
    keys = ("qubits", "shot_usd", "min_shots", "max_shots", "set_circuits", "set_shots")
    arn = f"arn:aws:braket:{region}::device/qpu/{path}"
    return DevicePrice(name=name, arn=arn, **dict(zip(keys, figures, strict=False)), **more)


def _simulator(name: str, qubits: int) -> DevicePrice:
    arn = f"arn:aws:braket:::device/quantum-simulator/amazon/{name}"
    return DevicePrice(
        name=name, arn=arn, qubits=qubits, task_usd=0, minute_usd=0.075, min_seconds=3
    )


# The only device whose capabilities (May 2026) state timings.
_FORTE = Timings(one_qubit=63e-6, two_qubit=650e-6, readout=250e-6, reset=150e-6)

# fmt: off
TABLE = (
    # name, region, path, qubits, $ a shot, fewest and most shots, a program set's circuits, shots
    _qpu("iqm_garnet", "eu-north-1", "iqm/Garnet", 20, 0.00145, 1, 20_000, 100, 200_000),
    _qpu("iqm_emerald", "eu-north-1", "iqm/Emerald", 54, 0.0016, 1, 20_000, 100, 200_000),
    _qpu("rigetti_cepheus", "us-west-1", "rigetti/Cepheus-1-108Q",
         107, 0.000425, 10, 50_000, 100, 200_000),
    _qpu("ionq_forte", "us-east-1", "ionq/Forte-1", 36, 0.08, 100, 5_000),
    _qpu("ionq_forte_enterprise", "us-east-1", "ionq/Forte-Enterprise-1",
         36, 0.08, 100, 5_000, timings=_FORTE),
    _qpu("aqt_ibex", "eu-north-1", "aqt/Ibex-Q1", 12, 0.0235, 1, 2_000, 100, 10_000),
    _simulator("sv1", 34),
    _simulator("dm1", 17),
)
# fmt: on
DEVICES = {key: row for row in TABLE for key in (row.name, row.arn)}


class Pricing(Spec):
    """A study's prices. A setting that is left out comes from the device's row in the table."""

    device: str = "iqm_garnet"
    """The device that shots are priced on, by name or ARN. A new one needs `shot_usd`."""
    cpu_usd_per_hour: Amount = 0.05
    """The assumed price of one CPU core for an hour."""
    label_usd: Amount = 0.0
    """The price of a training row, or of a copy of a state."""
    task_usd: Amount | None = None
    """The device's fee for a task."""
    shot_usd: Amount | None = None
    """The device's price for a shot."""
    min_shots: Count | None = None
    """The fewest shots that it bills for a circuit."""
    max_shots: Count | None = None
    """The most shots that it takes for a circuit; more are split."""
    set_circuits: Count | None = None
    """The most circuits in one task; 1 prices every circuit as its own task."""
    set_shots: Count | None = None
    """The most shots in one task."""
    timings: Timings | None = None
    """Its gate, readout and reset times in seconds. Without them QPU time is null."""

    @model_validator(mode="after")
    def _check_device(self) -> Self:
        row = self.row()
        if row.min_shots > row.max_shots:
            raise InputError(f"min_shots ({row.min_shots}) is above max_shots ({row.max_shots}).")
        return self

    def row(self, device: str | None = None) -> DevicePrice:
        """The prices of `device`, by default the study's own, with the study's edits."""
        device = device or self.device
        listed = DEVICES.get(device)
        own = device == self.device or (listed is not None and listed is DEVICES.get(self.device))
        if listed is None and not (own and self.shot_usd is not None):
            raise InputError(
                f"no prices for device {device!r}. {suggest(device, (r.name for r in TABLE))} "
                "For another device, name it in `pricing.device` and give `pricing.shot_usd`."
            )
        edits = {k: v for k, v in self if own and v is not None and k in DevicePrice.model_fields}
        return (listed or DevicePrice(name=device)).model_copy(update=edits)


def price(
    ledger: Ledger, pricing: Pricing, *, mode: str, labels: int = 0, device: str | None = None
) -> dict[str, Any]:
    """The columns of the costs table for one phase. `device` is a paid backend's ARN.

    An exact simulation is priced in CPU alone. With shots, the device's price replaces the
    simulator's time, also for a classical learner that measures copies of a state.
    """
    on_device = mode == "hardware" or (mode == "classical" and ledger.shots > 0)
    cpu_seconds = max(ledger.cpu_seconds - (ledger.backend_seconds if on_device else 0.0), 0.0)
    host_usd = cpu_seconds * pricing.cpu_usd_per_hour / 3600 + labels * pricing.label_usd
    columns = {
        "labels": labels,
        "circuits": ledger.circuits,
        "total_shots": ledger.shots,
        "two_qubit_gates": ledger.two_qubit_gates,
        "cpu_seconds": cpu_seconds,
        "basis": "modelled" if on_device else "measured",
        **dict.fromkeys(("tasks", "qpu_seconds", "qpu_usd", "device", "seconds", "usd")),
    }
    if not on_device:
        return columns | {"seconds": cpu_seconds, "usd": host_usd}
    if not all(batch.priced and batch.shots for batch in ledger.batches):
        return columns

    row = pricing.row(device)
    tasks, shots, qpu_seconds = 0, 0, 0.0
    for batch, times in ledger.batches.items():
        batch_tasks, batch_shots = row.pack(batch.circuits, batch.shots or 0)
        tasks += batch_tasks * times
        shots += batch_shots * times
        qpu_seconds += (row.seconds(batch, batch_shots) or 0.0) * times
    qpu_usd = row.usd(tasks, shots)
    columns |= {"tasks": tasks, "device": row.name, "qpu_usd": qpu_usd, "usd": qpu_usd + host_usd}
    if row.timings:
        columns |= {"qpu_seconds": qpu_seconds, "seconds": qpu_seconds + cpu_seconds}
    return columns
