import json
from pathlib import Path

import numpy as np
import pytest
from qiskit.circuit import Parameter, ParameterVector, QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Kraus, pauli_basis

from qmlbench import VariationalClassifier
from qmlbench.backends import backend_spec, open_backend
from qmlbench.backends.noise.calibration import best_qubits, read_calibration
from qmlbench.circuits.encodings import build_encoding
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Meter
from tests.backends.references import NO_ANGLES, SIMULATORS, case, fidelities, gates, ry_layer

RATES = {"one_qubit": 0.004, "two_qubit": 0.01, "amplitude_damping": 0.003, "phase_damping": 0.006}
NOISE = {**RATES, "readout": [0.02, 0.07]}
DEVICES = Path(__file__).parents[3] / "shared/data/braket-devices"


def noisy(kind="native", execution="shortcuts", **noise):
    return open_backend({"kind": kind, "execution": execution, "noise": noise})


def device_file(folder, couplers, one_qubit=None, readout=None):
    """Capabilities with these {"a-b": fidelity} couplers. Qubits are perfect unless listed."""

    def entry(name, value):
        return {"fidelityType": {"name": name}, "fidelity": value}

    graph, qubits = {}, {}
    for a, b in (pair.split("-") for pair in couplers):
        graph.setdefault(a, []).append(b)
        for name in (a, b):
            up, down = (readout or {}).get(name, (0, 0))
            figures = [entry("RANDOMIZED_BENCHMARKING", (one_qubit or {}).get(name, 1))]
            figures += [entry("READOUT_ERROR_0_TO_1", up), entry("READOUT_ERROR_1_TO_0", down)]
            qubits[name] = {"oneQubitFidelity": figures}
    clifford = {"gateName": "Two_Qubit_Clifford", "fidelity": 0.6}
    pairs = {
        pair: {"twoQubitGateFidelity": [clifford, {"gateName": "CZ", "fidelity": fidelity}]}
        for pair, fidelity in couplers.items()
    }
    device = {
        "paradigm": {"connectivity": {"fullyConnected": False, "connectivityGraph": graph}},
        "standardized": {"oneQubitProperties": qubits, "twoQubitProperties": pairs},
    }
    (folder / "device.json").write_text(json.dumps(device))
    return folder / "device.json"


@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
@pytest.mark.parametrize("kind", SIMULATORS)
def test_known_values(kind, execution):
    def expectation(template, pauli, **noise):
        return noisy(kind, execution, **noise).expectations(template, NO_ANGLES, [pauli]).item()

    assert expectation(gates(1, "x 0"), "Z", one_qubit=0.2) == pytest.approx(-0.8)
    assert expectation(gates(1, "x 0"), "Z", one_qubit=1) == pytest.approx(0, abs=1e-12)
    assert expectation(gates(2, "h 0", "cx 0 1"), "ZZ", two_qubit=0.3) == pytest.approx(0.7)
    assert expectation(gates(1, "x 0"), "Z", amplitude_damping=0.25) == pytest.approx(-0.5)
    assert expectation(gates(1, "h 0"), "X", phase_damping=0.36) == pytest.approx(0.8)
    assert expectation(gates(1), "Z", readout=0.1) == pytest.approx(0.8)
    assert expectation(gates(1, "x 0"), "Z", readout=[0.1, 0.3]) == pytest.approx(-0.4)
    with Meter() as meter:
        kernel = noisy(kind, execution, readout=0.1).overlaps(ry_layer(2), np.ones((3, 2)))
    assert np.allclose(kernel, 0.81)
    assert meter.ledger.circuits == 6  # the diagonal is measured


def by_kraus_operators(compiled, angles):
    """The outcome distribution under NOISE, from textbook operators and Qiskit's DensityMatrix."""
    decay, dephase = RATES["amplitude_damping"], RATES["phase_damping"]
    dampings = [
        Kraus([np.diag([1, (1 - decay) ** 0.5]), np.diag([decay**0.5], 1)]),
        Kraus([np.diag([1, (1 - dephase) ** 0.5]), np.diag([0, dephase**0.5])]),
    ]
    circuit = compiled.to_qiskit().assign_parameters(angles)
    state = DensityMatrix.from_int(0, 2**compiled.num_qubits)
    for step in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
        state = state.evolve(step.operation, qubits)
        paulis = [p.to_matrix() / 2 ** len(qubits) for p in pauli_basis(len(qubits))]
        rate = RATES["one_qubit" if len(qubits) == 1 else "two_qubit"]
        state = (1 - rate) * state + rate * state.evolve(Kraus(paulis), qubits)
        for qubit in qubits:
            state = state.evolve(dampings[0], [qubit]).evolve(dampings[1], [qubit])
    flip = np.array([[0.98, 0.07], [0.02, 0.93]])
    return np.kron(np.kron(flip, flip), flip) @ state.reverse_qargs().probabilities()


@pytest.mark.parametrize("kind", SIMULATORS)
def test_every_channel_on_every_gate_matches_kraus_operators(kind):
    template, angles, states = case(rows=1)
    backend = noisy(kind, **NOISE)
    found = backend.frequencies(template, angles)[0]
    compiled, _ = backend.device.noise.compile(template)
    assert np.allclose(found, by_kraus_operators(compiled, angles[0]), 0, 1e-10)
    assert abs(found - states[0].probabilities()).max() > 0.01
    assert np.allclose(open_backend(kind).frequencies(compiled, angles), states[0].probabilities())


@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
@pytest.mark.parametrize("kind", SIMULATORS)
@pytest.mark.parametrize("test", ["fidelity", "swap"])
def test_kernels_agree_whether_factorised_or_pair_by_pair(kind, execution, test):
    encoding = build_encoding("heisenberg" if test == "fidelity" else "zz", 2)
    template, angles = encoding.template, encoding.angles(np.linspace(0, 2, 6).reshape(3, 2))
    ours, theirs = noisy("native", "literal", **NOISE), noisy(kind, execution, **NOISE)
    square = ours.overlaps(template, angles[:2], test=test)
    assert np.allclose(theirs.overlaps(template, angles[:2], test=test), square, 0, 1e-9)
    assert (square.diagonal() < 0.9).all() and (square == square.T).all()
    job = template, angles[2:], angles[:2]
    assert np.allclose(theirs.overlaps(*job, test=test), ours.overlaps(*job, test=test), 0, 1e-9)


@pytest.mark.parametrize("kind", ["aer", "braket_local"])
def test_the_libraries_agree_where_they_change_their_kernels(kind):
    encoding = build_encoding({"kind": "reuploading", "repeats": 1}, 8 if kind == "aer" else 6)
    angles = encoding.angles(np.linspace(0, 3, 2 * encoding.template.num_qubits).reshape(2, -1))
    found, expected = (
        noisy(name, **NOISE).frequencies(encoding.template, angles, qubits=[4, 0])
        for name in (kind, "native")
    )
    assert np.allclose(found, expected, 0, 1e-9)
    job = encoding.template, angles[:1], angles[1:]
    assert np.allclose(noisy(kind, **NOISE).overlaps(*job), noisy(**NOISE).overlaps(*job), 0, 1e-9)


@pytest.mark.parametrize("test", ["fidelity", "swap"])
def test_noisy_shots_scatter_about_the_noisy_kernel(test):
    backend, angles = noisy(**NOISE), np.random.default_rng(0).uniform(0, 2, (40, 2))
    exact = backend.overlaps(ry_layer(2), angles, test=test)
    sampled = backend.overlaps(ry_layer(2), angles, test=test, shots=500, left_ids=range(40))
    variance = exact * (1 - exact) if test == "fidelity" else 1 - exact**2
    scores = ((sampled - exact) / np.sqrt(variance / 500))[np.triu_indices(40)]
    assert abs(scores.mean()) < 0.12 and scores.std() == pytest.approx(1, abs=0.08)
    assert (sampled == sampled.T).all()


@pytest.mark.parametrize("kind", SIMULATORS)
def test_noise_that_touches_no_gate_is_refused(kind):
    with pytest.raises(InputError, match="touches no gate: the circuit has no two-qubit gates"):
        noisy(kind, two_qubit=0.1).overlaps(ry_layer(2), np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ({}, "touches no gate"),
        ({"one_qubit": 0}, "touches no gate"),
        ({"one_qubit": 1.5}, "noise.one_qubit"),
        ({"read_out": 0.1}, "Did you mean 'readout'"),
        ({"calibration": "nowhere.json"}, "no file"),
        ({"calibration": __file__}, "not the calibration"),
        ({"calibration": __file__, "readout": 0.1}, "not both"),
    ],
)
def test_unusable_noise_is_refused(noise, message):
    with pytest.raises(InputError, match=message):
        backend_spec({"kind": "native", "noise": noise})


def test_noise_doubles_the_width_that_memory_must_hold():
    settings = {"kind": "native", "memory_gb": 4}
    backend_spec(settings).check(20, None)
    with pytest.raises(InputError, match=r"20 noisy qubits.*enough for 12 qubits"):
        backend_spec({**settings, "noise": NOISE}).check(20, None)


@pytest.mark.parametrize("kind", SIMULATORS)
def test_a_calibration_gives_each_qubit_and_coupler_its_own_rates(kind, tmp_path):
    couplers = {"1-5": 0.7, "5-7": 0.97, "7-9": 0.5}
    path = device_file(tmp_path, couplers, {"5": 0.99, "7": 0.98}, {"7": (0.05, 0.1)})
    assert best_qubits(read_calibration(path), 2) == ("5", "7")
    backend = noisy(kind, calibration=path)
    found = backend.expectations(gates(2, "x 0", "z 0", "t 1"), NO_ANGLES, ["ZI", "IZ"])
    assert np.allclose(found, [[-0.98, 0.9]])
    assert np.allclose(backend.expectations(gates(2, "cz 1 0"), NO_ANGLES, ["ZI"]), 0.96)
    with pytest.raises(InputError, match=r"needs 4 qubits.*has 3 working"):
        backend.spec.check(4, None)


@pytest.mark.parametrize("kind", SIMULATORS)
def test_the_layout_changes_no_bit_and_drops_no_shot(kind, tmp_path):
    backend = noisy(kind, calibration=device_file(tmp_path, {"0-5": 0.6, "5-7": 1}))
    assert backend.samples(gates(2, "x 0"), NO_ANGLES, shots=9, draws=[0]).tolist() == [
        [[1, 0]] * 9
    ]


@pytest.mark.parametrize("couplers", [["1-2", "2-3", "3-4", "4-5"], ["0-1", "0-2", "0-3", "0-4"]])
@pytest.mark.parametrize("seed", range(3))
def test_routing_on_a_perfect_device_adds_swaps_and_changes_no_result(couplers, seed, tmp_path):
    backend = noisy(calibration=device_file(tmp_path, dict.fromkeys(couplers, 1)))
    template, angles, states = case(5, rows=2, seed=seed)
    with Meter() as routed:
        found = backend.frequencies(template, angles, qubits=[4, 0, 1])
    with Meter() as free:
        expected = open_backend("native").frequencies(template, angles, qubits=[4, 0, 1])
    assert np.allclose(found, expected)
    assert routed.ledger.two_qubit_gates > free.ledger.two_qubit_gates
    assert np.allclose(backend.overlaps(template, angles), fidelities(states, states))
    small, angles, states = case(2, rows=2, seed=seed)
    assert np.allclose(backend.overlaps(small, angles, test="swap"), fidelities(states, states))


def test_mitigation_follows_the_qubits_through_routing(tmp_path):
    flips = {"1": (0.02, 0.1), "2": (0.2, 0.05), "3": (0.07, 0.3)}
    path = device_file(tmp_path, {"1-2": 0.9999, "2-3": 0.9998}, readout=flips)
    settings = {"kind": "native", "noise": {"calibration": path}, "mitigation": ["readout", "zne"]}
    template, angles, states = case(3, rows=2)
    for execution in ("shortcuts", "literal"):
        backend = open_backend({**settings, "execution": execution})
        assert backend.device.noise.compile(template)[1] != (0, 1, 2)
        assert np.allclose(
            backend.frequencies(template, angles)[0], states[0].probabilities(), 0, 5e-4
        )
        assert np.allclose(backend.overlaps(template, angles), fidelities(states, states), 0, 2e-3)


def test_a_variational_model_trains_alike_on_every_noisy_simulator():
    circuit = QuantumCircuit(1)
    circuit.ry(ParameterVector("x", 1)[0], 0)
    circuit.ry(Parameter("w"), 0)
    X, y = np.array([[0.0], [0.3], [2.8], [3.1]]), [0, 0, 1, 1]
    backends = [*({"kind": kind, "noise": {"one_qubit": 0.2}} for kind in SIMULATORS), "native"]
    *scores, clean = (
        VariationalClassifier(circuit, steps=3, backend=backend, random_state=0)
        .fit(X, y)
        .decision_function(X)
        for backend in backends
    )
    assert np.allclose(scores, scores[0], 0, 1e-9)
    assert abs(scores[0] - clean).max() > 0.05


def test_a_saved_reply_of_get_device_is_read_and_an_edit_is_seen(tmp_path):
    path = device_file(tmp_path, {"0-1": 0.97})
    before = backend_spec({"kind": "native", "noise": {"calibration": path}}).fingerprint()
    device_file(tmp_path, {"0-1": 0.94})
    path.write_text(json.dumps({"deviceCapabilities": path.read_text()}))
    backend = noisy(calibration=path)
    assert backend.spec.fingerprint() != before
    assert np.allclose(backend.expectations(gates(2, "cz 0 1"), NO_ANGLES, ["ZI"]), 0.92)


@pytest.mark.skipif(not DEVICES.is_dir(), reason="the providers' files are not at hand")
@pytest.mark.parametrize(
    ("name", "qubits", "swaps"),
    [("iqm_garnet", 20, True), ("rigetti", 103, True), ("ionq_forte_enterprise", 36, False)],
)
def test_real_devices(name, qubits, swaps):
    path = DEVICES / f"{name}_device_capabilities.json"
    assert len(read_calibration(path).one_qubit) == qubits
    encoding = build_encoding({"kind": "zz", "repeats": 1}, 4)
    job = encoding.template, encoding.angles(np.linspace(0, 1, 8).reshape(2, 4))
    with Meter() as meter:
        kernel = noisy(calibration=path).overlaps(*job)
    assert (kernel.diagonal() > 0.5).all() and (kernel.diagonal() < 0.97).all()
    assert (meter.ledger.two_qubit_gates > 3 * 24) == swaps
    for kind in ("aer", "braket_local"):
        assert np.allclose(noisy(kind, calibration=path).overlaps(*job), kernel, 0, 1e-9)
