from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

from qmlbench import InputError, Meter
from qmlbench.backends import open_backend
from qmlbench.core.spec import Origin, reading
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.variational.fitting import mean_loss, targets_of

NETWORKS = [
    "variational",
    "data_reuploading",
    "circuit_centric",
    "iqp_variational",
    "dressed",
    "tree_tensor",
    "separable_variational",
]
KINDS = [*NETWORKS, "metric_learner", "kitchen_sinks"]
RNG = np.random.default_rng(1)
X = RNG.uniform(-1.5, 1.5, (40, 4))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)
RUN = Run("classification", features=4, classes=2, train_size=len(X), shots=None, seed=0)


def brief(kind, **settings):
    short = {"episodes": 5} if kind == "kitchen_sinks" else {"steps": 2, "batch_size": 3}
    return MODELS.parse({"kind": kind, **short, **settings})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("classes", "shots"), [(2, None), (3, 8)])
def test_the_workload_is_what_gets_billed(kind, classes, shots):
    model, run = brief(kind), replace(RUN, classes=classes, shots=shots)
    workload, y = model.workload(run, predictions=7), np.arange(len(X)) % classes
    with Meter() as fitting:
        fitted = model.fit(run, X, y, model.measure(run, X))
    with Meter() as predicting:
        prediction = model.predict(run, fitted, X[:7])
    assert fitting.ledger.batches == (workload.measure + workload.fit).batches
    assert predicting.ledger.batches == workload.predict.batches
    assert prediction.probabilities.shape == (7, classes)
    assert prediction.probabilities.sum(axis=1) == pytest.approx(1)
    assert model.predict(run, fitted, X[3:5]).scores == pytest.approx(prediction.scores[3:5])


@pytest.mark.parametrize("kind", KINDS)
def test_settings_survive_a_dump_and_every_searched_key_is_one(kind):
    model = MODELS.parse(kind)
    assert MODELS.parse(model.model_dump(mode="json")) == model
    for key, values in model.default_space(RUN).items():
        assert getattr(model, key) in values


@pytest.mark.parametrize("kind", KINDS)
def test_the_twin_has_no_two_qubit_gate(kind):
    workload = brief(kind, entangle=False).workload(RUN, 1)
    assert workload.predict.circuits > 0
    assert (workload.measure + workload.fit + workload.predict).two_qubit_gates == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_fold_may_hold_one_class(kind):
    model, fold = brief(kind), (np.flatnonzero(Y), np.arange(5))
    (prediction,) = model.held_out(RUN, X, Y, model.measure(RUN, X), [fold])
    assert prediction.scores.shape == (5, 2)


@pytest.mark.parametrize("kind", ["variational", "dressed", "metric_learner", "kitchen_sinks"])
def test_too_wide_a_model_is_refused_before_it_is_built(kind):
    with pytest.raises(InputError, match="memory"):
        MODELS.parse(kind).workload(replace(RUN, features=5000), 1)


def assert_gradient_matches_differences(objective, weights):
    rows = np.arange(6)
    direction = RNG.normal(size=len(weights))
    above, below = (objective(weights + h * direction, rows, 0)[0] for h in (1e-6, -1e-6))
    slope = objective(weights, rows, 0)[1]() @ direction
    assert slope == pytest.approx((above - below) / 2e-6, abs=1e-6)
    assert abs(slope) > 1e-4


@pytest.mark.parametrize(
    "settings",
    [
        *NETWORKS,
        {"kind": "data_reuploading", "readout": "all"},
        {"kind": "variational", "loss": "hinge", "readout": "linear", "reupload": True},
        {"kind": "variational", "observable": [{"XZ": 2, "Z": 1}, "IY"], "readout": "linear"},
    ],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_the_whole_gradient_matches_finite_differences(settings, classes):
    network = MODELS.parse(settings).network(replace(RUN, classes=classes))
    targets = targets_of(np.arange(len(X)) % classes, classes, network.head.outputs)
    objective = mean_loss(network, X, targets, open_backend("native"), None)
    assert_gradient_matches_differences(objective, network.start(RNG))


def test_the_metric_learners_gradient_matches_finite_differences():
    objective = MODELS.parse({"kind": "metric_learner", "layers": 2}).objective(RUN, X, Y)
    assert_gradient_matches_differences(objective, RNG.normal(size=20))


def test_the_metric_learner_pairs_rows_across_and_within_classes():
    """Each class is one point, so the loss is their overlap less exactly one."""
    model, points = MODELS.parse({"kind": "metric_learner", "layers": 1}), X[:2]
    weights, embedding = RNG.normal(size=10), model.embedding(RUN)
    angles = embedding.angles(np.hstack([points, [weights] * 2]))
    overlap = open_backend("native").overlaps(embedding, angles, shots=None)[0, 1]
    loss, _ = model.objective(RUN, points[Y], Y)(weights, np.arange(len(Y)), 5)
    assert loss == pytest.approx(overlap - 1)


# The published circuits, written out again as plain matrices on 4 features.


def rotation(pauli, angle):
    return np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * np.array(pauli)


def ry(angle):
    return rotation([[0, -1j], [1j, 0]], angle)


def rot(a, b, c):
    return rotation(Z, c) @ ry(b) @ rotation(Z, a)


def kron(matrices):
    return reduce(np.kron, matrices)


def on(n, **gates):
    return kron([gates.get(f"q{qubit}", np.eye(2)) for qubit in range(n)])


def controlled(n, gate, control, target):
    one = np.diag([0, 1])
    return np.eye(2**n) + on(n, **{f"q{control}": one, f"q{target}": gate - np.eye(2)})


def entangled(state, n, weights, gate):
    for layer, angles in enumerate(weights.reshape(-1, n, 3)):
        state = kron([rot(*triple) for triple in angles]) @ state
        for qubit in range(n):
            state = controlled(n, gate, qubit, (qubit + 1 + layer % (n - 1)) % n) @ state
    return state


def mean(state, operator):
    return np.vdot(state, operator @ state).real


Z, NOT = np.diag([1, -1]), np.array([[0, 1], [1, 0]])


def data_reuploading(x, weights):
    w = np.pad(weights[:24].reshape(6, 4) * x, ((0, 0), (0, 2))).reshape(6, 2, 3)
    theta, state = weights[24:60].reshape(6, 2, 3), np.eye(4)[0]
    for layer in range(5):
        state = kron([rot(*theta[layer, q]) @ rot(*w[layer, q]) for q in (0, 1)]) @ state
        state = state if layer % 2 else controlled(2, Z, 0, 1) @ state
    return mean(kron([rot(*angles) for angles in w[5] + theta[5]]) @ state, on(2, q0=Z))


def circuit_centric(x, weights):
    state = entangled(np.kron(x, x) / (x @ x), 4, weights[:-1], NOT)
    return mean(state, on(4, q0=Z)) + weights[-1]


def iqp_variational(x, weights):
    terms = np.array([np.diag(on(4, **{f"q{q}": Z})) * x[q] for q in range(4)])
    phase = terms.sum(axis=0) + (terms.sum(axis=0) ** 2 - x @ x) / 2
    return mean(entangled(np.exp(-0.5j * phase) / 4, 4, weights, Z), on(4, q0=Z, q1=Z))


def dressed(x, weights):
    state = kron([ry(a) for a in np.pi / 2 * np.tanh(weights[:16].reshape(4, 4) @ x)]).sum(1) / 4
    for angles in weights[16:36].reshape(5, 4):
        state = kron([ry(angle) for angle in angles]) @ state
        for qubit in range(4):
            state = controlled(4, NOT, qubit, (qubit + 1) % 4) @ state
    return [mean(state, on(4, **{f"q{q}": Z})) for q in range(4)] @ weights[36:].reshape(4, 2)[:, 1]


def tree_tensor(x, weights):
    state = controlled(2, NOT, 1, 0) @ np.kron(ry(weights[0]), ry(weights[1])) @ x
    return mean(on(2, q0=ry(weights[2])) @ state, on(2, q0=Z)) / (x @ x) + weights[3]


def separable_variational(x, weights):
    def qubit(angle, triples):
        gates = [gate for triple in triples for gate in (rot(*triple), ry(angle))][:-1]
        return mean(reduce(np.matmul, gates[::-1])[:, 0], Z)

    return np.mean([qubit(*each) for each in zip(x, weights.reshape(4, 4, 3), strict=True)])


@pytest.mark.parametrize(
    "definition",
    [
        data_reuploading,
        circuit_centric,
        iqp_variational,
        dressed,
        tree_tensor,
        separable_variational,
    ],
)
def test_each_preset_computes_its_definition(definition):
    model = brief(definition.__name__)
    fitted = model.fit(RUN, X, Y, None)
    expected = [definition(x, fitted.trained.weights) for x in X[:3]]
    assert model.predict(RUN, fitted, X[:3]).scores[:, 1] == pytest.approx(expected, abs=1e-10)


def test_kitchen_sinks_read_one_shot_and_learn_from_stored_bits():
    model, run = MODELS.parse({"kind": "kitchen_sinks", "episodes": 500}), replace(RUN, shots=1)
    bits = model.measure(run, X)
    assert model.shots == [1]
    assert bits.shape == (40, 500 * 4)
    assert set(bits.ravel()) == {0, 1}
    with Meter() as meter:
        (prediction,) = model.held_out(run, X, Y, bits, [(np.arange(30), np.arange(30, 40))])
    assert meter.ledger.circuits == 0
    assert (prediction.values == Y[30:]).mean() >= 0.7


def test_records_hold_loss_curves_and_diagnostics():
    model = brief("tree_tensor", restarts=2)
    rows, labels = np.vstack([X[:5], 2 * X[:5]]), np.repeat([0, 1], 5)
    fitted = model.fit(RUN, rows, labels, None)
    assert model.remarks(fitted) == ["step_limit"]
    assert model.records(RUN, fitted, rows, labels, diagnose=False).keys() == {"losses"}
    records = model.records(RUN, fitted, rows, labels, diagnose=True)
    assert records["losses"]["restart"] == [0, 0, 1, 1]
    found = dict(zip(*records["diagnostics"].values(), strict=True))
    assert found["error_floor"] == 0.5
    assert found["gradient_variance"] > 0
    assert found["generalisation_scale"] == pytest.approx(np.sqrt(3 * np.log(np.e * 3) / 10))


QASM = """OPENQASM 3; include "stdgates.inc";
input float x0; input float x1; input float a; input float b; qubit[1] q;
ry(a * x0) q[0]; ry(a * x1 + b) q[0];
"""
PYTHON = """from qiskit.circuit import ParameterVector, QuantumCircuit
def build(features):
    x, w, circuit = ParameterVector("x", features), ParameterVector("w", 2), QuantumCircuit(1)
    circuit.ry(w[0] * sum(x) + w[1], 0)
    return circuit
"""


@pytest.mark.parametrize(("given", "text"), [("own.qasm", QASM), ("own.py:build", PYTHON)])
def test_a_users_file_is_the_whole_circuit(given, text, tmp_path):
    (tmp_path / given.split(":")[0]).write_text(text)
    with reading(Origin(tmp_path)):
        model = MODELS.parse({"kind": "variational", "circuit": given, "spread": 1})
        with pytest.raises(InputError, match="remove `layers`"):
            MODELS.parse({"kind": "variational", "circuit": given, "layers": 3})
    run = replace(RUN, features=2)
    assert MODELS.parse(model.model_dump(mode="json")) == model
    assert "layers" not in model.default_space(run)
    fitted = model.fit(run, X[:, :2], Y, None)
    assert (model.predict(run, fitted, X[:, :2]).values == Y).mean() >= 0.95
