"""What a device takes and charges: by the price table for a plan, and by the device when paying."""

import json
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

from qmlbench.analysis.prices import DevicePrice
from qmlbench.core.errors import InputError, RunStopped
from qmlbench.core.hashing import digest
from qmlbench.core.ledger import Batch

PROGRAM = "braket.ir.openqasm.program"
PROGRAM_SET = "braket.ir.openqasm.program_set"

_UPDATES_PER_SECOND = 1e9  # of amplitudes, on a managed simulator: an assumption


class Quote(NamedTuple):
    tasks: int
    usd: float
    certain: bool  # True for an upper bound; a managed simulator's figure is an estimate


def check_limits(prices: DevicePrice, qubits: int, shots: int | None) -> None:
    if shots is None:
        raise InputError(
            f"{prices.name} can only sample, so shots cannot be `exact`. Give the model or the "
            "study shot counts alone, as in `shots: [100]`."
        )
    if not prices.min_shots <= shots <= prices.max_shots:
        raise InputError(
            f"{prices.name} takes {prices.min_shots:,} to {prices.max_shots:,} shots a circuit, "
            f"not {shots:,}. Change `shots`."
        )
    if prices.qubits and qubits > prices.qubits:
        raise InputError(
            f"the circuit has {qubits} qubits and {prices.name} has {prices.qubits}. Reduce the "
            "dataset with `features: N`, or choose a larger device."
        )


def quote_batch(prices: DevicePrice, batch: Batch) -> Quote:
    tasks, shots = prices.pack(batch.circuits, batch.shots or prices.min_shots)
    if not prices.minute_usd:
        return Quote(tasks, prices.usd(tasks, shots), True)
    gates = batch.two_qubit_gates + batch.qubits * batch.one_qubit_layers
    amplitudes = (4 if prices.arn.endswith("dm1") else 2) ** batch.qubits
    seconds = max(prices.min_seconds, gates * amplitudes / _UPDATES_PER_SECOND)
    return Quote(tasks, tasks * prices.minute_usd * seconds / 60, False)


@dataclass(frozen=True)
class Terms:
    """A device's own word, read just before submitting."""

    prices: DevicePrice
    operations: frozenset[str]
    least_set_shots: int
    capabilities: dict[str, Any]  # as Braket gave them, calibration included
    calibration: str  # their hash


def read_terms(device: dict[str, Any], listed: DevicePrice) -> Terms:
    """Terms from a GetDevice reply. It omits the task fee, which comes from `listed`."""
    if device["deviceStatus"] == "RETIRED":
        raise RunStopped(f"{device['deviceArn']} is retired. Choose another `device`.")
    if device["deviceStatus"] == "OFFLINE":
        raise RunStopped(f"{device['deviceArn']} is offline. Run again when it is back.")
    capabilities = json.loads(device["deviceCapabilities"])
    service, actions = capabilities["service"], capabilities["action"]
    if PROGRAM not in actions:
        raise RunStopped(f"{device['deviceArn']} runs no gate circuits. Choose another `device`.")
    sets = actions.get(PROGRAM_SET, {})
    live = {
        "qubits": capabilities["paradigm"]["qubitCount"],
        "min_shots": max(1, service["shotsRange"][0]),
        "max_shots": service["shotsRange"][1],
        "set_circuits": sets.get("maximumExecutables", 1),
        "set_shots": sets.get("maximumTotalShots", listed.set_shots),
    }
    if cost := service.get("deviceCost"):
        live[f"{cost['unit']}_usd"] = cost["price"]
    return Terms(
        listed.model_copy(update=live),
        frozenset(name.lower() for name in actions[PROGRAM]["supportedOperations"]),
        sets.get("minimumTotalShots") or 0,
        capabilities,
        digest(capabilities)[:16],
    )


def up_to_a_cent(usd: float) -> float:
    """So that a printed bound is one, and is enough as a cap."""
    return ceil(round(100 * usd, 6)) / 100


def dollars(usd: float) -> str:
    return f"${usd:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
