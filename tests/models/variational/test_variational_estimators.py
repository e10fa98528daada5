import pickle

import numpy as np
import pytest
from qiskit.circuit import Parameter, ParameterVector, QuantumCircuit
from qiskit.quantum_info import SparsePauliOp, Statevector
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from qmlbench import InputError, VariationalClassifier, VariationalRegressor
from qmlbench.models.training.loop import TrainingDiverged

RNG = np.random.default_rng(0)
X = RNG.uniform(-1.5, 1.5, (60, 2))
Y = np.where(X.sum(axis=1) > 0, "up", "down")
TRAINING = np.array([[0], [np.pi]]), np.array([1, -1])
POPULATION = np.array([[0], [np.pi], [np.pi / 2]]), np.array([1, -1, 1])


def one_qubit():
    circuit = QuantumCircuit(1)
    circuit.ry(ParameterVector("x", 1)[0], 0)
    circuit.ry(Parameter("theta"), 0)
    return circuit


def two_qubits():
    x, w = ParameterVector("x", 2), ParameterVector("a", 3)
    circuit = QuantumCircuit(2)
    circuit.ry(w[0] * x[0], 0)
    circuit.ry(x[1], 1)
    circuit.cx(1, 0)
    circuit.rx(w[1], 1)
    circuit.ry(w[2] + w[0] * x[1], 0)
    return circuit


def single_shot_risk(model, X, y):
    return 1 - model.single_shot_proba(X)[np.arange(len(y)), (y + 1) // 2].mean()


@parametrize_with_checks([VariationalClassifier(steps=60), VariationalRegressor(steps=60)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("backend", ["native", "aer", "braket_local"])
def test_known_risks_at_a_third_of_pi(backend):
    model = VariationalClassifier(
        one_qubit(), initial_weights=[np.pi / 3], steps=0, backend=backend
    )
    model.fit(*TRAINING)
    assert single_shot_risk(model, *TRAINING) == pytest.approx(1 / 4)
    assert single_shot_risk(model, *POPULATION) == pytest.approx(0.477671, abs=1e-6)
    assert model.score(*TRAINING) == 1
    assert model.score(*POPULATION) == pytest.approx(2 / 3)


@pytest.mark.parametrize("backend", ["native", "aer", "braket_local"])
@pytest.mark.parametrize(
    ("data", "theta", "risk"), [(TRAINING, 0, 1 / 6), (POPULATION, -np.arctan(0.5), 0.127322)]
)
def test_known_optima(backend, data, theta, risk):
    model = VariationalClassifier(
        one_qubit(), loss="linear", optimizer="lbfgs", initial_weights=[1.0], backend=backend
    ).fit(*data)
    assert model.weights_ == pytest.approx([theta], abs=1e-4)
    assert single_shot_risk(model, *POPULATION) == pytest.approx(risk, abs=2e-5)
    assert model.converged_


def test_a_tie_goes_to_the_first_class():
    model = VariationalClassifier(one_qubit(), initial_weights=[0], steps=0).fit(*TRAINING)
    assert list(model.predict([[np.pi / 2], [-np.pi / 2]])) == [-1, -1]


def test_any_observable_matches_qiskit_and_costs_a_circuit_per_basis():
    observable = SparsePauliOp(["IZ", "YX", "ZZ", "II"], [0.5, -1.0, 0.25, 0.1])
    model = VariationalClassifier(two_qubits(), observable=observable, steps=2).fit(X, Y)
    assert model.ledger.circuits == 2 * 2 * 32 * (2 * 3 + 1)
    states = [Statevector(two_qubits().assign_parameters([*model.weights_, *row])) for row in X]
    expected = [state.expectation_value(observable).real for state in states]
    assert model.decision_function(X) == pytest.approx(expected, abs=1e-10)
    assert model.ledger.circuits == 2 * 2 * 32 * 7 + 2 * len(X)
    with pytest.raises(InputError, match="several bases"):
        model.single_shot_proba(X)


@pytest.mark.parametrize(
    ("settings", "circuits"),
    [
        ({}, 5 * 8 * 7),
        ({"gradient": "shift", "restarts": 3}, 3 * 5 * 8 * 7),
        ({"shots": 10}, 5 * 8 * 7),
        ({"optimizer": "spsa", "shots": 10}, 5 * 8 * 2),
        ({"gradient": "spsa"}, 5 * 8 * 2),
    ],
)
def test_the_ledger_bills_every_circuit(settings, circuits):
    model = VariationalClassifier(two_qubits(), steps=5, batch_size=8, **settings).fit(X, Y)
    assert model.ledger.circuits == circuits
    assert model.ledger.shots == circuits * settings.get("shots", 0)
    assert model.ledger.two_qubit_gates == circuits
    assert not model.converged_


@pytest.mark.parametrize("backend", ["native", "aer", "braket_local"])
def test_shifts_train_as_the_adjoint_does(backend):
    settings = {"circuit": two_qubits(), "steps": 3, "batch_size": 2}
    shifted = VariationalClassifier(**settings, gradient="shift", backend=backend).fit(X, Y)
    expected = VariationalClassifier(**settings).fit(X, Y).weights_
    assert shifted.weights_ == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "lbfgs", "restarts": 2},
        {"shots": 1024},
        {"optimizer": "spsa", "learning_rate": 0.3, "steps": 400, "shots": 256},
        {"loss": "hinge", "readout": "bias"},
        {"loss": "squared", "reupload": True, "scale": 0.5, "restarts": 2},
        {"loss": lambda f, y: (float(np.exp(-f * y).sum()), -y * np.exp(-f * y))},
        {"encoding": {"kind": "amplitude", "keep_norm": True}, "ansatz": "entangling"},
        {"preset": {"kind": "data_reuploading", "layers": 2}, "steps": 300},
    ],
)
def test_it_learns_a_half_plane(settings):
    assert VariationalClassifier(**settings).fit(X, Y).score(X, Y) >= 0.9


def test_a_sampled_prediction_depends_on_its_row_alone():
    model = VariationalClassifier(steps=5, shots=16).fit(X, Y)
    scores = model.decision_function(X)
    assert np.array_equal(scores * 8, np.round(scores * 8))
    assert np.array_equal(model.decision_function(X[::-2]), scores[::-2])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), scores)


def test_a_batch_that_lacks_a_class_still_trains_with_two():
    rows, labels = np.array([[0.0], [0.1], [0.2], [0.3], [0.4], [3.0]]), [0, 0, 0, 0, 0, 1]
    model = VariationalClassifier(batch_size=5).fit(rows, labels)
    assert list(model.predict(rows)) == labels
    assert model.predict_proba(rows).shape == (6, 2)


@pytest.mark.parametrize(
    "centres", [[[0.3], [1.1], [1.9], [2.7]], [[-1, -1], [-1, 1], [1, -1], [1, 1]]]
)
def test_every_one_of_four_classes_is_reachable(centres):
    rows, labels = make_blobs(80, centers=centres, cluster_std=0.05, random_state=0)
    model = VariationalClassifier(steps=300).fit(rows, labels)
    assert model.score(rows, labels) == 1
    assert np.isfinite(model.loss_curve_).all()
    assert model.single_shot_proba(rows).sum(axis=1) == pytest.approx(1)


def test_the_regressor_fits_a_cosine_in_any_units():
    target = 1000 + 250 * np.cos(X[:, :1] - 0.4).ravel()
    model = VariationalRegressor(optimizer="lbfgs").fit(X[:, :1], target)
    assert model.predict([[0.4]]) == pytest.approx([1250], abs=0.5)


def test_own_ansatz_gets_new_weights_in_each_layer_and_a_twin():
    layer = QuantumCircuit(2)
    layer.ry(Parameter("x"), 0)
    layer.cx(0, 1)
    for entangle in (True, False):
        model = VariationalClassifier(ansatz=layer, layers=3, steps=1, entangle=entangle).fit(X, Y)
        assert len(model.weights_) == 3
        assert model.ledger.two_qubit_gates == 3 * entangle * model.ledger.circuits


def test_a_step_limit_that_cuts_the_stopping_rule_short_warns():
    with pytest.warns(ConvergenceWarning, match="200 steps"):
        model = VariationalClassifier(
            preset="dressed", steps=np.int64(200), window=90, learning_rate=1e-3
        ).fit(X, Y)
    assert (model.n_iter_, model.converged_) == (200, False)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_raises():
    with pytest.raises(TrainingDiverged):
        VariationalRegressor(optimizer="spsa", learning_rate=1e6).fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"circuit": one_qubit()}, "vector `x` of 2"),
        ({"circuit": two_qubits(), "layers": 3}, "remove `layers`"),
        ({"preset": "dressed", "ansatz": "real"}, "unknown key 'ansatz'"),
        ({"observable": "ZZZ"}, "3 letters"),
        ({"observable": "ZQ"}, "no Pauli string"),
        ({"observable": "II"}, "measures no qubit"),
        ({"observable": ["Z", "IZ", "X"], "readout": "direct"}, "observables"),
        ({"loss": "sqared"}, "Did you mean 'squared'"),
        ({"ansatz": "entangle"}, "Did you mean 'entangling'"),
        ({"loss": "linear", "readout": "linear"}, "no minimum"),
        ({"initial_weights": [1.0]}, "holds 1"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"shots": 0}, "shots"),
        ({"preset": "rbf_svm"}, "no preset"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        VariationalClassifier(**settings).fit(X, Y)
