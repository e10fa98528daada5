import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.stats import binom
from sklearn.metrics.pairwise import rbf_kernel

from qmlbench.analysis import bounds, diagnostics
from qmlbench.core.errors import InputError


def product_kernel(X):
    """RY(x) on each qubit."""
    return np.prod(np.cos((X[:, None] - X) / 2) ** 2, axis=2)


def test_counts_from_the_theory():
    assert bounds.examples_needed(0.05, delta=0.05) == 738
    assert bounds.finite_class_gap(1000, predictors=20) == pytest.approx(0.057813, abs=1e-6)
    assert bounds.gradient_shots(0.02) == 11_250
    assert bounds.gradient_sign_shots(-0.02) == 7_490
    assert bounds.kernel_shots(4950, epsilon=0.05) == 9_757
    assert bounds.gate_count_scale(100, 4, uses=2) == pytest.approx(0.2 * np.sqrt(1 + np.log(8)))


def test_each_count_is_the_least_that_meets_its_bound():
    assert bounds.wrong_sign_chance(0.02, 7490) <= 0.05 < bounds.wrong_sign_chance(0.02, 7489)
    assert bounds.kernel_miss_chance(0.05, 9757, 4950) <= 0.05
    assert bounds.kernel_miss_chance(0.05, 9756, 4950) > 0.05
    assert 3 * np.sqrt(bounds.gradient_shot_variance(11_250)) == pytest.approx(0.02)


def test_shot_variance_is_the_binomials():
    assert bounds.shot_variance(0.3, 50) == pytest.approx(binom.var(50, 0.3) / 50**2)
    assert bounds.shot_variance(0.3, 50, "swap") == pytest.approx(4 * binom.var(50, 0.65) / 50**2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bounds.gradient_shots(0),
        lambda: bounds.examples_needed(0.1, delta=5),
        lambda: diagnostics.concentration(np.ones((2, 3))),
    ],
)
def test_impossible_arguments_are_refused(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize("qubits", [1, 3, 5])
def test_concentration_of_a_product_kernel(qubits):
    K = product_kernel(np.random.default_rng(0).uniform(0, 2 * np.pi, (500, qubits)))
    mean, variance = 2.0**-qubits, (3 / 8) ** qubits - 4.0**-qubits
    assert diagnostics.concentration(K) == pytest.approx((mean, variance), rel=0.04)
    shot_noise = mean - (3 / 8) ** qubits
    assert diagnostics.shots_to_resolve(K) == pytest.approx(shot_noise / variance, rel=0.05)


def test_effective_rank_counts_equal_directions():
    assert diagnostics.effective_rank(np.kron(np.eye(3), np.ones((4, 4)))) == pytest.approx(3)
    assert diagnostics.shots_to_resolve(np.eye(4)) == np.inf


def test_geometric_difference():
    half = np.array([[1, 0.5], [0.5, 1]])
    assert diagnostics.geometric_difference(half, half) == pytest.approx(1)
    assert diagnostics.geometric_difference(np.eye(2), half) == pytest.approx(np.sqrt(2))
    X = np.random.default_rng(0).normal(size=(12, 4))
    quantum, classical = product_kernel(X), rbf_kernel(X)
    inverse = np.linalg.inv(classical + 0.1 * np.eye(12))
    defined = sqrtm(quantum) @ classical @ inverse @ inverse @ sqrtm(quantum)
    found = diagnostics.geometric_difference(quantum, classical, ridge=0.1)
    assert found**2 == pytest.approx(np.linalg.norm(defined, 2))


def test_a_classical_kernel_is_its_own_nearest_also_with_repeated_rows():
    X = np.random.default_rng(0).normal(size=(30, 3))[np.arange(40) % 30]
    K = rbf_kernel(X, gamma=1 / X.var(axis=0).sum())
    assert diagnostics.nearest_classical_difference(K, X) == pytest.approx(1, abs=1e-3)


def test_alignment():
    y = np.array([1, -1, 1, -1])
    assert diagnostics.alignment(np.outer(y, y), list("baba")) == pytest.approx(1)
    assert diagnostics.alignment(np.eye(4), y) == pytest.approx(0.5)
    assert diagnostics.alignment(np.outer(y, y), 3 * y + 7, classification=False) == pytest.approx(
        1
    )


def test_amplitude_encoding_loses_the_norm():
    X = np.array([[1.0, 2.0], [2.0, 4.0]])
    states = X / np.linalg.norm(X, axis=1, keepdims=True)
    K = (states @ states.T) ** 2
    assert diagnostics.collisions(K, [-1, 1]).tolist() == [[0, 1]]
    expected = {"collisions": 1, "error_floor": 0.5, "data_floor": 0}
    assert diagnostics.collision_diagnostics(K, [-1, 1], X) == expected


def test_a_period_merges_rows_and_equal_rows_are_not_the_encodings_fault():
    X, y = np.array([[0], [2 * np.pi], [1], [1], [1], [2]]), [0, 1, 0, 0, 1, 1]
    found = diagnostics.kernel_diagnostics(product_kernel(X), X, y, shots=10, qubits=1)
    assert found["collisions"] == 3
    assert (found["error_floor"], found["data_floor"]) == pytest.approx((2 / 6, 1 / 6))
    resolved = found["shot_variance"] * 10 / found["kernel_variance"]
    assert found["shots_to_resolve"] == pytest.approx(resolved)
    assert diagnostics.as_records(found)["diagnostics"]["name"] == list(found)


def test_gradient_variance_of_a_global_observable_halves_with_each_qubit():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (20_000, 4))
    gradients = -np.tan(angles) * np.prod(np.cos(angles), axis=1, keepdims=True)
    found = diagnostics.gradient_diagnostics(gradients, qubits=4, trained_gates=4, rows=10)
    assert found["gradient_variance"] == pytest.approx(2**-4, rel=0.03)
    assert found["gradient_shots"] == pytest.approx(9 * 2**4 / 2, rel=0.04)
