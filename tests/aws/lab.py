"""A small measurement with a known answer, for tests to buy."""

from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

from qmlbench.backends import backend_spec, open_backend
from qmlbench.backends.braket_aws.broker import Broker
from qmlbench.circuits.template import lower
from tests.aws.machine import GARNET

CHECK_USD = 0.30 + 2 * 30 * 0.00145  # the bit-order check on Garnet
SHOTS = 100


def _template():
    circuit, angles = QuantumCircuit(3), ParameterVector("t", 3)
    for qubit in range(3):
        circuit.ry(angles[qubit], qubit)
    return lower(circuit)


TEMPLATE = _template()


def angles_of(rows):
    """Row r prepares the basis state r mod 8, nudged so that no two programs read the same."""
    numbers = np.arange(rows)[:, None]
    return np.pi * (numbers >> [2, 1, 0] & 1) + 1e-5 * (numbers + 1)


@dataclass
class Lab:
    folder: Path

    def spec(self, **settings):
        defaults = {"device": GARNET, "max_spend_usd": 100, "search_seconds": 0}
        return backend_spec({"kind": "braket_aws", "store": self.folder, **defaults, **settings})

    def measure(self, rows=6, shots=SHOTS, **settings):
        """Buy `rows` circuits, and check that each result is that row's own."""
        backend = open_backend(self.spec(**settings))
        found = backend.frequencies(TEMPLATE, angles_of(rows), shots=shots, draws=np.arange(rows))
        np.testing.assert_array_equal(found, np.eye(8)[np.arange(rows) % 8])

    def states(self):
        return [row["state"] for row in self.spec().spend()]

    def recorded_usd(self, **settings):
        return sum(row["usd"] for row in self.spec(**settings).spend())


def assert_bought_once(aws, lab, rows=6):
    aws.drain()
    assert len(aws.measured) == 2 + rows and set(aws.measured.values()) == {1}
    assert lab.recorded_usd() == pytest.approx(aws.bill, abs=1e-9)


def failing(row, tries, retryable=True):
    angle = f"({1e-5 * (row + 1)!r})"
    return lambda source, attempt: retryable if angle in source and attempt <= tries else None


def leave_queued(lab, **settings):
    """Stop a run once its tasks are submitted, as with Ctrl-C."""
    lab.measure(rows=1)
    with (
        patch.object(Broker, "poll", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        lab.measure(**settings)
