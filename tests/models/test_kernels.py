"""The three kernels against closed forms and Qiskit, on every local backend."""

import pickle
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.quantum_info import Statevector, partial_trace

from qmlbench import FidelityKernel, InputError, ProjectedKernel, SwapKernel, build_encoding

LITERAL = {"kind": "native", "execution": "literal"}
BACKENDS = ["native", LITERAL, "aer", "braket_local"]
KERNELS = [FidelityKernel, SwapKernel, ProjectedKernel]
THREE = np.array([[0], [np.pi / 4], [np.pi / 2]])
ROWS = np.random.default_rng(0).uniform(-1, 1, (10, 3))


def doubled_rotation():
    circuit = QuantumCircuit(1)
    circuit.ry(2 * Parameter("x"), 0)
    return circuit


def qiskit_states(encoding, X):
    circuit = build_encoding(encoding, X.shape[1]).circuit
    return [Statevector(circuit.assign_parameters(row)) for row in X]


@pytest.mark.parametrize("backend", BACKENDS, ids=str)
class TestKnownValues:
    @pytest.mark.parametrize("kind", [FidelityKernel, SwapKernel])
    def test_overlaps(self, backend, kind):
        kernel = kind(doubled_rotation(), backend=backend)
        expected = [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]]
        np.testing.assert_allclose(kernel(THREE), expected, atol=1e-12)
        np.testing.assert_allclose(kernel(THREE[[1]], THREE[:2]), [[0.5, 1]], atol=1e-12)
        np.testing.assert_allclose(kernel(THREE[[1, 1]], THREE[[0, 2]]), 0.5, atol=1e-12)

    def test_projected(self, backend):
        gram = ProjectedKernel(doubled_rotation(), backend=backend, gamma=1)(THREE)
        np.testing.assert_allclose(gram[0], np.exp([0, -1, -2]))
        assert np.linalg.det(gram) == pytest.approx(0.747645, abs=1e-6)

    def test_bell_states_differ_only_jointly(self, backend):
        bell, signs = QuantumCircuit(2), np.array([[np.pi / 2], [-np.pi / 2]])
        bell.ry(Parameter("x"), 0)
        bell.cx(0, 1)
        assert FidelityKernel(bell, backend=backend)(signs)[0, 1] == pytest.approx(0, abs=1e-12)
        assert ProjectedKernel(bell, backend=backend)(signs)[0, 1] == pytest.approx(1)
        joint = ProjectedKernel(bell, backend=backend, reduction=2)
        assert joint(signs)[0, 1] == pytest.approx(np.exp(-2))
        np.testing.assert_allclose(joint.measure(signs)[:, 6], [1, -1])  # ⟨XX⟩

    def test_amplitudes_of_integers(self, backend):
        kernel, rows = FidelityKernel("amplitude", backend=backend), [[1, 2, 2], [2, 1, 2]]
        np.testing.assert_allclose(kernel(rows, rows), [[1, 64 / 81], [64 / 81, 1]])

    def test_projected_shots_are_counted(self, backend):
        kernel = ProjectedKernel("zz", backend=backend, shots=500)
        kernel(ROWS)
        assert (kernel.ledger.circuits, kernel.ledger.shots) == (30, 15_000)

    def test_readout_noise_shows_on_the_diagonal(self, backend):
        settings = {"kind": backend} if isinstance(backend, str) else backend
        kernel = FidelityKernel("angle", backend={**settings, "noise": {"readout": 0.1}})
        np.testing.assert_allclose(kernel(ROWS[:3, :2]).diagonal(), 0.81)
        assert kernel.ledger.circuits == 6


@pytest.mark.parametrize("encoding", ["zz", "iqp", "reuploading", "heisenberg", "separable"])
def test_fidelities_agree_with_qiskit(encoding):
    states = np.array(qiskit_states(encoding, ROWS))
    expected = abs(states @ states.conj().T) ** 2
    np.testing.assert_allclose(FidelityKernel(encoding)(ROWS), expected, atol=1e-12)


@pytest.mark.parametrize("reduction", [1, 2])
def test_projected_agrees_with_partial_traces(reduction):
    a, b = qiskit_states("heisenberg", ROWS[:2])
    distance = sum(
        np.linalg.norm(partial_trace(a, list(rest)).data - partial_trace(b, list(rest)).data) ** 2
        for rest in combinations(range(4), 4 - reduction)
    )
    gram = ProjectedKernel("heisenberg", reduction=reduction, gamma=0.7)(ROWS[:2])
    assert gram[0, 1] == pytest.approx(np.exp(-0.7 * distance))


def test_gamma_factor_comes_from_the_training_rows_alone():
    kernel = ProjectedKernel("heisenberg", gamma_factor=3)
    new, training = kernel.measure(ROWS[:2]), kernel.measure(ROWS[2:])
    squares = ((new[:, None] - training) ** 2).sum(axis=2)
    expected = np.exp(-3 / (3 * training.var()) * squares)
    np.testing.assert_allclose(kernel(ROWS[:2], ROWS[2:]), expected)


@pytest.mark.parametrize("reduction", [1, 2])
def test_shadows_estimate_the_same_features_with_the_shots_given(reduction):
    exact = ProjectedKernel("zz", reduction=reduction).measure(ROWS)
    kernel = ProjectedKernel(reduction=reduction, measurement="shadows", bases=150, shots=100_000)
    assert 1e-4 < abs(kernel.measure(ROWS) - exact).max() < 0.06
    assert (kernel.ledger.circuits, kernel.ledger.shots) == (1500, 1_000_000)


def test_product_kernel_concentrates_as_predicted():
    gram = FidelityKernel("angle")(np.random.default_rng(1).uniform(0, 2 * np.pi, (1000, 4)))
    entries = gram[np.triu_indices(1000, 1)]
    assert entries.mean() == pytest.approx(2**-4, rel=0.02)
    assert entries.var() == pytest.approx((3 / 8) ** 4 - 4**-4, rel=0.03)


@pytest.mark.parametrize(
    ("kind", "variance"),
    [(FidelityKernel, lambda k: k * (1 - k)), (SwapKernel, lambda k: 1 - k**2)],
)
def test_entries_are_independent_samples(kind, variance):
    X = np.random.default_rng(2).uniform(-1, 1, (80, 2))
    upper = np.triu_indices(80, 1)
    exact, sampled = kind("angle")(X)[upper], kind("angle", shots=100)(X)[upper]
    assert ((sampled - exact) ** 2).mean() == pytest.approx(variance(exact).mean() / 100, rel=0.1)


@pytest.mark.parametrize(
    "kernel",
    [*(kind(shots=64) for kind in KERNELS), ProjectedKernel(shots=64, measurement="shadows")],
)
def test_samples_depend_on_the_seed_and_the_rows_alone(kernel):
    block = kernel(ROWS[:5], ROWS[5:])
    assert not np.allclose(block, block.T)
    np.testing.assert_allclose(kernel(ROWS[[3, 1]], ROWS[5:]), block[[3, 1]], atol=1e-12)
    copy = pickle.loads(pickle.dumps(kernel))
    np.testing.assert_array_equal(copy(ROWS[:5], ROWS[5:]), block)
    assert not np.allclose(copy.set_params(random_state=1)(ROWS[:5], ROWS[5:]), block)


def test_ledger_bills_what_hardware_would_run():
    kernel = FidelityKernel("zz", shots=100)
    kernel(ROWS)
    assert (kernel.ledger.circuits, kernel.ledger.shots) == (45, 4500)
    assert kernel.ledger.two_qubit_gates == 45 * 2 * (2 * 3 * 2)
    kernel(ROWS[:4], ROWS)
    assert kernel.ledger.circuits == 85


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FidelityKernel()([1, 2]), "shape"),
        (lambda: FidelityKernel("basis")([[1], [np.nan]]), "row 1 holds NaN"),
        (lambda: FidelityKernel()([["a"]]), "real numbers"),
        (lambda: FidelityKernel()([[1j]]), "real numbers"),
        (lambda: FidelityKernel()(ROWS, ROWS[:, :2]), "3 features, the other 2"),
        (lambda: FidelityKernel("zzz")(ROWS), "Did you mean 'zz'"),
        (lambda: FidelityKernel(shots=0)(ROWS), "shots"),
        (lambda: FidelityKernel(shots="exact")(ROWS), "None for exact"),
        (lambda: FidelityKernel(shots=8, random_state=-1)(ROWS), "random_state"),
        (lambda: FidelityKernel(weights=[1])(ROWS), "0 weights"),
        (lambda: FidelityKernel().set_params(shot=1), "Did you mean 'shots'"),
        (lambda: FidelityKernel("angle")(np.ones((2, 40))), "40 qubits needs"),
        (lambda: ProjectedKernel(gamma=-1)(ROWS), "gamma"),
        (lambda: ProjectedKernel(reduction=2)(THREE), "two qubits or more"),
        (lambda: ProjectedKernel(measurement="shadows", shots=0)(ROWS), "shots"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_measuring_needs_no_scikit_learn():
    code = (
        "import sys, numpy; from qmlbench.models import MODELS, base\n"
        "run = base.Run('classification', 2, 2, 3, 16, 0)\n"
        "for kind in 'fidelity_kernel', 'projected_kernel':\n"
        "    MODELS.parse(kind).workload(run, 1); MODELS.parse(kind).measure(run, numpy.eye(2))\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
