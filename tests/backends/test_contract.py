"""What every simulator must do, with shortcuts and literally."""

import pickle
import tracemalloc

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import Pauli

from qmlbench.backends import BACKENDS, backend_spec, batch_of, open_backend
from qmlbench.circuits.template import lower
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Batch, Meter
from tests.backends.references import NO_ANGLES, SIMULATORS, case, fidelities, gates, ry_layer

PAULIS = ["XII", "IYI", "IIZ", "ZZI", "XYZ", "YIY", "III"]


@pytest.fixture(params=SIMULATORS)
def kind(request):
    return request.param


@pytest.fixture(params=["shortcuts", "literal"])
def backend(kind, request):
    return open_backend({"kind": kind, "execution": request.param})


@pytest.mark.parametrize(("width", "qubits"), [(1, None), (3, None), (4, [3, 0]), (4, [1])])
def test_exact_frequencies_match_qiskit(backend, width, qubits):
    template, angles, states = case(width, seed=width)
    last_first = [width - 1 - qubit for qubit in reversed(qubits or range(width))]
    expected = [state.probabilities(last_first) for state in states]
    assert np.allclose(backend.frequencies(template, angles, qubits=qubits), expected, 0, 1e-12)


def test_wide_circuits_match_qiskit(kind):
    # Past the widths at which the libraries change their kernels and start to fuse gates.
    template, angles, states = case(11 if kind == "braket_local" else 15, rows=2)
    found = open_backend(kind).frequencies(template, angles)
    assert np.allclose(found, [state.probabilities() for state in states], 0, 1e-12)


def test_wide_expectations_match_qiskit():
    template, angles, states = case(13, rows=2)
    paulis = ["XYXYYIZIXXYZY", "YIIIIIIIIIIIX", *(letter + "I" * 12 for letter in "XYZ")]
    expected = [[state.expectation_value(Pauli(p)).real for p in paulis] for state in states]
    assert np.allclose(
        open_backend("native").expectations(template, angles, paulis), expected, 0, 1e-12
    )


def test_expectations_match_qiskit_and_bill_a_circuit_a_basis(backend):
    template, angles, states = case()
    expected = np.array([[s.expectation_value(Pauli(p)).real for p in PAULIS] for s in states])
    assert np.allclose(backend.expectations(template, angles, PAULIS), expected, 0, 1e-12)
    with Meter() as meter:
        sampled = backend.expectations(template, angles, PAULIS, shots=40_000, draws=range(4))
    assert 0 < abs(sampled - expected).max() < 0.025
    assert (meter.ledger.circuits, meter.ledger.shots) == (12, 12 * 40_000)


@pytest.mark.parametrize("test", ["fidelity", "swap"])
def test_overlaps_match_qiskit_and_bill_each_entry_once(backend, test):
    template, angles, states = case()
    with Meter() as meter:
        square = backend.overlaps(template, angles, test=test)
    assert np.allclose(square, fidelities(states, states), 0, 1e-12)
    assert meter.ledger.circuits == 6
    with Meter() as meter:
        block = backend.overlaps(template, angles[:2], angles[1:], test=test)
    assert np.allclose(block, fidelities(states[:2], states[1:]), 0, 1e-12)
    (batch,) = meter.ledger.batches
    assert (batch.circuits, batch.qubits) == (6, 7 if test == "swap" else 3)


@pytest.mark.parametrize(("test", "variance"), [("fidelity", 0.25), ("swap", 0.75)])
def test_sampled_overlaps_have_the_tests_own_variance(backend, test, variance):
    left, right = np.zeros((20, 1)), np.full((20, 1), np.pi / 2)  # every overlap is 1/2
    ids = {"left_ids": range(20), "right_ids": range(20)}
    block = backend.overlaps(ry_layer(), left, right, test=test, shots=100, **ids)
    assert block.mean() == pytest.approx(0.5, abs=0.02)
    assert block.var() == pytest.approx(variance / 100, rel=0.25)
    assert not np.allclose(block, block.T)  # a square block of new rows is not symmetrised


def test_a_sampled_gram_is_mirrored_and_its_entries_do_not_depend_on_other_rows(backend):
    angles, ids = np.linspace(0, 2, 6)[:, None], np.arange(6) + 50
    whole = backend.overlaps(ry_layer(), angles, shots=64, left_ids=ids)
    assert (whole == whole.T).all() and (whole.diagonal() == 1).all()
    assert (
        backend.overlaps(ry_layer(), angles[::2], shots=64, left_ids=ids[::2]) == whole[::2, ::2]
    ).all()
    row = backend.overlaps(
        ry_layer(), angles[:1], angles[1:], shots=64, left_ids=ids[:1], right_ids=ids[1:]
    )
    assert (row == whole[:1, 1:]).all()


def test_known_kernel_values(backend):
    template = ry_layer(scale=2)
    angles = template.angles(np.array([[0], [np.pi / 4], [np.pi / 2]]))
    for test in ("fidelity", "swap"):
        expected = [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]]
        assert np.allclose(backend.overlaps(template, angles, test=test), expected)
        assert np.allclose(
            backend.overlaps(template, angles[1:2], angles[:2], test=test), [[0.5, 1]]
        )
        assert np.allclose(backend.overlaps(template, angles[[1, 1]], angles[::2], test=test), 0.5)


def test_parameters_are_in_natural_order(backend):
    circuit = QuantumCircuit(12)
    for qubit in range(12):
        circuit.ry(Parameter(f"t{qubit}"), qubit)
    template = lower(circuit)
    bits = backend.samples(template, template.angles(np.pi * np.eye(12)[[2]]), shots=3, draws=[0])
    assert (bits == np.eye(12)[2]).all()


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("shots", [None, 10])
def test_qubit_0_comes_first(backend, rows, shots):
    job = gates(3, "x 0"), np.empty((rows, 0))
    found = backend.expectations(*job, ["ZII", "IZI", "IIZ"], shots=shots, draws=range(rows))
    assert np.allclose(found, [[-1, 1, 1]] * rows)
    assert np.allclose(backend.frequencies(*job, shots=shots, draws=range(rows))[:, 0b100], 1)


def test_idle_qubits_are_measured(backend):
    assert backend.samples(gates(3, "x 0", "z 2"), NO_ANGLES, shots=2, draws=[0]).tolist() == [
        [[1, 0, 0]] * 2
    ]
    assert np.allclose(backend.frequencies(gates(2), NO_ANGLES), [[1, 0, 0, 0]])


def test_draw_ids_are_independent_batched_or_not(backend):
    coin = gates(1, "h 0")
    together = backend.frequencies(coin, np.empty((200, 0)), shots=100, draws=range(200))
    assert 18 < np.var(100 * together[:, 0]) < 32
    for draw in (7, 3, 199):
        assert (
            backend.frequencies(coin, NO_ANGLES, shots=100, draws=[draw]) == together[draw]
        ).all()


def test_every_simulator_and_chunking_draws_the_same_shots(backend, monkeypatch):
    template, angles, _ = case(rows=5)
    expected = open_backend("native").samples(template, angles, shots=200, draws=range(5))
    monkeypatch.setattr(backend.device, "chunk_rows", lambda *_: 2)
    bits = backend.samples(template, angles, shots=200, draws=range(5))
    assert (bits == expected).all()
    counts = [np.bincount(row @ [4, 2, 1], minlength=8) for row in bits]
    assert np.allclose(
        backend.frequencies(template, angles, shots=200, draws=range(5)) * 200, counts
    )


def test_the_bill_equals_what_the_device_received(kind, monkeypatch):
    backend, received = open_backend({"kind": kind, "execution": "literal"}), []
    run = backend.device.run
    monkeypatch.setattr(
        backend.device, "run", lambda *a, **k: received.extend(r := run(*a, **k)) or r
    )
    paulis = ["XI", "YI", "ZI", "IX", "IY", "IZ"]
    with Meter() as meter:
        backend.expectations(ry_layer(2), np.ones((10, 2)), paulis, shots=500, draws=range(10))
    assert meter.ledger.circuits == len(received) == 30
    assert meter.ledger.shots == sum(result.counts.sum() for result in received) == 15_000
    assert 0 < meter.ledger.backend_seconds <= meter.ledger.cpu_seconds


def test_no_rows_and_one_row_run_nothing(backend):
    template, none = ry_layer(), np.empty((0, 1))
    with Meter() as meter:
        assert backend.frequencies(template, none, shots=5, draws=[]).shape == (0, 2)
        assert backend.samples(template, none, shots=5, draws=[]).shape == (0, 5, 1)
        assert backend.expectations(template, none, ["X", "Z"]).shape == (0, 2)
        assert backend.overlaps(template, none, np.ones((2, 1))).shape == (0, 2)
        assert backend.overlaps(template, np.ones((2, 1)), none).shape == (2, 0)
        assert backend.overlaps(template, np.ones((1, 1)), shots=5, left_ids=[0]) == [[1]]
    assert meter.ledger.circuits == 0


def test_literal_kernels_are_streamed():
    backend = open_backend({"kind": "native", "execution": "literal"})
    angles = np.random.default_rng(0).uniform(0, 3, (400, 8))
    backend.overlaps(ry_layer(8), angles[:3], shots=4, left_ids=range(3))
    tracemalloc.start()
    with Meter() as meter:
        found = backend.overlaps(ry_layer(8), angles, shots=4, left_ids=range(400))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert meter.ledger.circuits == 79_800
    assert peak < 79_800 * 2**8 * 16 / 2  # half of what all the states would take
    exact = np.prod(np.cos((angles[:, None] - angles) / 2) ** 2, axis=2)
    assert abs((found - exact).mean()) < 0.002


def test_forty_qubits_are_refused_with_the_memory_and_the_remedy(backend):
    with pytest.raises(InputError, match=r"40 qubits needs [\d,.]+ GiB.*features: N"):
        backend.spec.check(40, None)
    with pytest.raises(InputError, match="40 qubits"):
        backend.overlaps(ry_layer(40), np.zeros((2, 40)))
    with pytest.raises(InputError, match="5000 qubits"):
        backend.spec.check(5000, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"angles": np.zeros((1, 3))}, r"must be \(rows, 2\)"),
        ({"angles": [[0, 0], [0, np.nan]]}, "row 1 has an angle"),
        ({"shots": 0, "draws": [1]}, "whole number"),
        ({"shots": 2.5, "draws": [1]}, "whole number"),
        ({"shots": 10}, "draw id"),
        ({"shots": 10, "draws": [1, 2]}, "draw id"),
        ({"qubits": [0, 0]}, "name each once"),
        ({"qubits": [2]}, "from 0 to 1"),
    ],
)
def test_bad_calls_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        open_backend("native").frequencies(ry_layer(2), **{"angles": np.zeros((1, 2)), **arguments})


@pytest.mark.parametrize("pauli", ["Z", "ZA", "zz"])
def test_bad_pauli_strings_are_refused(pauli):
    with pytest.raises(InputError, match=pauli):
        open_backend("native").expectations(ry_layer(2), np.zeros((1, 2)), [pauli])


def test_settings_survive_dumping_and_pickling(kind):
    settings = {"noise": {"readout": [0.1, 0.2]}, "mitigation": ["readout", "zne"]}
    backend = open_backend({"kind": kind, **settings})
    assert BACKENDS.parse(backend.spec.model_dump(mode="json")) == backend.spec
    assert backend_spec(pickle.loads(pickle.dumps(backend))) == backend.spec
    assert open_backend(backend) is backend


def test_only_native_with_shortcuts_and_no_noise_has_the_adjoint(backend):
    assert backend.has_adjoint == (
        backend.spec.kind == "native" and backend.spec.execution != "literal"
    )
    assert not open_backend({"kind": "native", "noise": {"readout": 0.1}}).has_adjoint


def test_batches_count_compiled_gates_and_parallel_layers():
    template = gates(4, "h 0", "t 0", "h 2", "cx 0 1", "cz 2 3", "x 1", "swap 1 2")
    assert batch_of(template, 7, 100) == Batch(7, 100, 4, 5, one_qubit_layers=2, two_qubit_layers=4)
    assert batch_of(gates(3, "cswap 0 1 2"), 1, None).two_qubit_gates == 8
