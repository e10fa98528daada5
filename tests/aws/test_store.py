"""Keys and the store's format are promises to people who have paid. Never edit these values."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qmlbench.backends.braket_aws.keys import Order
from qmlbench.circuits.template import lower
from qmlbench.core.errors import RunStopped
from tests.aws.lab import TEMPLATE, Lab, angles_of
from tests.aws.machine import CEPHEUS, GARNET

FORMAT_1 = Path(__file__).with_name("store_format_1")


def key(circuit, angles=(), device=GARNET, shots=100, draw=7):
    angles = np.array([angles], float)
    return Order(device, lower(circuit), angles, shots, np.array([draw], np.uint64)).keys[0][0]


def bell(angle=0.5, control=0):
    circuit = QuantumCircuit(2)
    circuit.ry(angle, 0)
    circuit.h(1)
    circuit.cx(control, 1 - control)
    return circuit


def test_a_key_is_pinned():
    assert key(bell()) == "58e16f10657d52f7ff325d03779dd449"


def test_the_keys_of_composite_gates_are_pinned():
    circuit = QuantumCircuit(3)
    for name in ("crx", "cry", "crz", "cp", "rzx"):
        getattr(circuit, name)(0.5, 0, 1)
    circuit.u(0.1, 0.2, 0.3, 2)
    circuit.ccx(0, 1, 2)
    circuit.cy(2, 0)
    assert key(circuit) == "cb01cab3433f8877efbcb1cb638ea8b1"


def test_a_key_ignores_how_the_circuit_was_written():
    reordered = QuantumCircuit(2, name="other", global_phase=1.0)
    reordered.h(1)
    reordered.barrier()
    reordered.ry(Parameter("anything"), 0)
    reordered.cx(0, 1)
    assert key(reordered, [0.5]) == key(bell()) == key(bell(np.nextafter(0.5, 1)))
    assert key(bell(0.0)) == key(bell(-0.0)) == key(bell(-1e-17))


def test_a_key_tells_measurements_apart():
    others = [key(bell(0.50001)), key(bell(-0.5)), key(bell(control=1))]
    others += [
        key(bell(), **change) for change in ({"device": CEPHEUS}, {"shots": 99}, {"draw": 8})
    ]
    assert len({key(bell()), *others}) == 7


def test_last_bits_do_not_matter_even_on_a_rounding_edge(aws, lab):
    edges = (np.random.default_rng(0).integers(-(2**22), 2**22, (20, 1)) + 0.5) * 2.0**-20
    angles, draws = np.hstack([edges, -edges, edges * 0 + 1]), np.arange(20, dtype=np.uint64)
    for scale, offline in [(1 - 1e-15, False), (1 + 1e-15, True), (1, True)]:
        device = lab.spec().open(offline=offline)
        device.run(TEMPLATE, angles * scale, qubits=[0], shots=1, draws=draws)
    assert [len(task.sources) for task in aws.tasks.values()] == [2, 20]


@pytest.fixture
def old(tmp_path):
    return Lab(shutil.copytree(FORMAT_1, tmp_path / "store"))


def test_a_store_of_format_1_opens(old):
    old.measure(rows=4, offline=True)
    assert old.states() == ["completed", "completed", "completed", "unconfirmed"]
    assert old.recorded_usd() == pytest.approx(0.387 + 0.735 + 0.445 + 0.445)
    assert old.spec().spent_usd() == pytest.approx(0.387 + 0.88 + 0.445 + 0.445)
    assert not old.spec().overhead().circuits


def test_the_store_says_what_was_measured(aws, lab):
    lab.measure(rows=2)
    task = json.loads((lab.folder / f"tasks/{lab.spec().spend()[1]['id']}.json").read_text())
    circuit = json.loads((lab.folder / f"circuits/{task['token']}.json").read_text())
    results = json.loads((lab.folder / f"results/{task['id']}.json").read_text())
    assert task["arn"] == list(aws.tasks)[1]
    assert circuit["gates"] == [["ry", 0], ["ry", 1], ["ry", 2]]
    assert circuit["angles"] == angles_of(2).tolist()
    assert [results[key]["counts"] for key in task["keys"]] == [{"000": 100}, {"001": 100}]


def test_a_later_format_is_refused(old):
    (old.folder / "format.json").write_text('{"format": 2}')
    with pytest.raises(RunStopped, match="Upgrade qmlbench"):
        old.measure(rows=4)


@pytest.mark.parametrize("part", ["tasks", "results"])
def test_a_damaged_file_is_never_taken_for_a_missing_measurement(aws, old, part):
    for path in (old.folder / part).iterdir():
        path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(RunStopped, match="nothing is bought in its place"):
        old.measure(rows=4)
    assert not aws.calls
