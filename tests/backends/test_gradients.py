import numpy as np
import pytest
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit.quantum_info import Statevector

from qmlbench.backends import gradients, open_backend
from qmlbench.backends.gradients import gradient_ledgers, linearizer
from qmlbench.circuits.template import lower
from qmlbench.core.ledger import Meter


def awkward_circuit():
    """A weight in several gates, in products and functions, and in controlled rotations."""
    w, x = ParameterVector("w", 3), ParameterVector("x", 2)
    circuit = QuantumCircuit(3)
    circuit.h([0, 1])
    circuit.ry(w[0] * x[0], 0)
    circuit.crx(w[1], 0, 2)
    circuit.rzz(w[0] + x[1], 1, 2)
    circuit.rx(x[0] * x[1], 1)
    circuit.cry(w[2].sin() * w[1], 2, 1)
    circuit.u(w[2], 0.3, -2 * w[0], 0)
    circuit.cp(w[1] * x[1], 1, 0)
    circuit.h(0)
    return circuit


CIRCUIT = awkward_circuit()
TEMPLATE = lower(CIRCUIT)
RNG = np.random.default_rng(0)
WEIGHTS, DATA, COTANGENT = RNG.normal(size=3), RNG.normal(size=(2, 2)), RNG.normal(size=(2, 4))
BINDING, ROWS = TEMPLATE.bind([3, 4], DATA), np.arange(2)


def by_qiskit(weights):
    states = [Statevector(CIRCUIT.assign_parameters([*weights, *row])) for row in DATA]
    return np.array([state.probabilities([0, 2]) for state in states])  # qubit 2 is the high bit


def central_differences(function):
    return [np.vdot(COTANGENT, function(WEIGHTS + h) - function(WEIGHTS - h)) / 2e-6 for h in STEPS]


STEPS = 1e-6 * np.eye(3)


def differentiate(backend="native", shots=None, draw=0, weights=WEIGHTS, **options):
    linearize = linearizer(
        open_backend(backend),
        TEMPLATE,
        qubits=(2, 0),
        trained=BINDING.trained,
        shots=shots,
        **options,
    )
    probabilities, pullback = linearize(BINDING.angles(weights, ROWS), draw)
    return probabilities, BINDING.pullback(weights, ROWS, pullback(COTANGENT))


@pytest.mark.parametrize(
    ("backend", "adjoint"),
    [("native", True), ("native", False), ("aer", True), ("braket_local", True)],
)
def test_exact_gradients_match_finite_differences_of_qiskit(backend, adjoint):
    probabilities, gradient = differentiate(backend, adjoint=adjoint)
    assert probabilities == pytest.approx(by_qiskit(WEIGHTS), abs=1e-10)
    assert gradient == pytest.approx(central_differences(by_qiskit), abs=1e-7)


def test_shifts_differentiate_the_noisy_circuit():
    noisy = {"kind": "native", "noise": {"one_qubit": 0.02, "two_qubit": 0.05, "readout": 0.03}}
    expected = central_differences(lambda weights: differentiate(noisy, weights=weights)[0])
    assert differentiate(noisy)[1] == pytest.approx(expected, abs=1e-7)
    assert differentiate()[1] != pytest.approx(expected, abs=1e-2)


def test_sampled_gradients_are_unbiased_independent_and_repeatable():
    samples = np.array([differentiate(shots=50, draw=draw)[1] for draw in range(300)])
    error = samples.std(axis=0) / np.sqrt(len(samples))
    assert (error > 1e-3).all()
    assert (abs(samples.mean(axis=0) - differentiate()[1]) < 4 * error).all()
    assert np.array_equal(samples[7], differentiate(shots=50, draw=7)[1])


def test_the_two_shifts_have_the_variance_of_separate_circuits():
    circuit = QuantumCircuit(1)
    circuit.ry(ParameterVector("w", 1)[0], 0)
    linearize = linearizer(open_backend("native"), lower(circuit), shots=100)
    slopes = linearize(np.zeros((4000, 1)), 0)[1](np.tile([1.0, -1.0], (4000, 1)))
    assert slopes.var() == pytest.approx(1 / (2 * 100), rel=0.1)


@pytest.mark.parametrize("shots", [None, 20])
@pytest.mark.parametrize("chunk", [2**22, 200])
def test_only_trained_gates_are_billed_and_chunks_change_nothing(shots, chunk, monkeypatch):
    whole = differentiate(shots=shots)[1]
    monkeypatch.setattr(gradients, "_CHUNK_NUMBERS", chunk)
    with Meter() as meter:
        assert differentiate(shots=shots)[1] == pytest.approx(whole, abs=1e-12)
    trained = len(BINDING.trained)
    assert trained == TEMPLATE.num_slots - 1
    assert meter.ledger.circuits == 2 * (2 * trained + 1)
    loss, gradient = gradient_ledgers(TEMPLATE, 2, measured=2, trained=trained, shots=shots)
    assert meter.ledger.batches == (loss + gradient).batches


def test_a_gradient_that_is_never_asked_for_is_never_billed():
    with Meter() as meter:
        linearizer(open_backend("native"), TEMPLATE, shots=None)(BINDING.angles(WEIGHTS, ROWS), 0)
    assert meter.ledger.circuits == 2
