"""The kernel estimators against scikit-learn's own, and the repair of sampled matrices."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

from qmlbench import (
    FidelityKernel,
    InputError,
    KernelClassifier,
    KernelRegressor,
    ProjectedKernel,
    SwapKernel,
    repair_gram,
)
from qmlbench.models.kernels import machine

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(-1.5, 1.5, (60, 2)), RNG.uniform(-1.5, 1.5, (25, 2))
HALVES, QUADRANTS = (X[:, 0] > 0) * 1, (X[:, 0] > 0) + 2 * (X[:, 1] > 0)
WAVE = np.sin(X[:, 0]) * np.cos(X[:, 1])
INDEFINITE = np.array([[1, 0, 0.9], [0, 1, 0.9], [0.9, 0.9, 1]])
KERNELS = [FidelityKernel, SwapKernel, ProjectedKernel]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        KernelClassifier(),
        KernelClassifier(SwapKernel("angle", shots=256), method="ridge"),
        KernelRegressor(FidelityKernel("angle")),
        KernelRegressor(ProjectedKernel("angle", shots=256), method="svm"),
    ],
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize("y", [HALVES, QUADRANTS])
def test_svm_agrees_with_svc(kind, y):
    kernel = kind("iqp")
    theirs = SVC(kernel="precomputed", C=3, break_ties=True).fit(kernel(X), y)
    ours = KernelClassifier(kernel, C=3).fit(X, y)
    block = kernel(NEW, X)
    np.testing.assert_allclose(ours.decision_function(NEW), theirs.decision_function(block))
    np.testing.assert_array_equal(ours.predict(NEW), theirs.predict(block))


@pytest.mark.parametrize("kind", KERNELS)
def test_regression_agrees_with_kernel_ridge_and_svr(kind):
    kernel = kind("angle")
    for ours, theirs in [
        (KernelRegressor(kernel, alpha=0.01), KernelRidge(0.01, kernel="precomputed")),
        (KernelRegressor(kernel, method="svm", C=9), SVR(kernel="precomputed", C=9)),
    ]:
        expected = theirs.fit(kernel(X), WAVE).predict(kernel(NEW, X))
        np.testing.assert_allclose(ours.fit(X, WAVE).predict(NEW), expected, atol=1e-9)
        assert ours.score(X, WAVE) > 0.95


def test_ridge_known_values():
    three = 2 * np.array([[0], [np.pi / 4], [np.pi / 2]])
    ridge = KernelRegressor(FidelityKernel("angle"), alpha=0.5).fit(three, [1, -1, 1])
    np.testing.assert_allclose(ridge.dual_coef_[0], np.array([8, -10, 8]) / 7)
    np.testing.assert_allclose(ridge.predict(three), np.array([3, -2, 3]) / 7)
    assert ridge.predict([[np.pi / 4]])[0] == pytest.approx((6 - 5 * np.sqrt(2)) / 14)
    signs = KernelClassifier(FidelityKernel("angle"), method="ridge", alpha=0.5)
    scores = signs.fit(three, [1, -1, 1]).decision_function(three)
    np.testing.assert_allclose(scores, np.array([3, -2, 3]) / 7)


def test_normalised_labels_may_have_any_offset_and_unit():
    model = KernelRegressor(FidelityKernel("angle"), normalize_y=True)
    expected = 500 + 30 * model.fit(X, WAVE).predict(NEW)
    np.testing.assert_allclose(model.fit(X, 500 + 30 * WAVE).predict(NEW), expected)


@pytest.mark.parametrize("method", ["svm", "ridge"])
@pytest.mark.parametrize("names", [["b", "a"], [10, 2], ["d", "b", "a", "c"]])
def test_labels_come_back_as_given_and_every_class_is_reachable(method, names):
    y = np.array(names)[HALVES if len(names) == 2 else QUADRANTS]
    model = KernelClassifier(FidelityKernel("angle"), method=method, C=10, alpha=0.1).fit(X, y)
    corners = [[-1, -1], [1, -1], [-1, 1], [1, 1]][: len(names)]
    assert model.predict(corners).tolist() == names


def test_nested_parameters_can_be_searched():
    grid = {"kernel__encoding": ["basis", "angle"], "kernel__shots": [1, None], "C": [10]}
    y = X.sum(axis=1) > 0
    search = GridSearchCV(KernelClassifier(FidelityKernel()), grid, cv=3).fit(X, y)
    assert search.best_params_ == {"C": 10, "kernel__encoding": "angle", "kernel__shots": None}
    assert clone(search.best_estimator_).kernel.ledger.circuits == 0


def test_repair_known_values():
    assert np.linalg.eigvalsh(INDEFINITE)[0] == pytest.approx(-0.272792, abs=1e-6)
    clipped = repair_gram(INDEFINITE).gram
    assert clipped.dtype == float
    np.testing.assert_allclose(clipped[0, [0, 2]], [1.068198, 0.803553], atol=1e-6)
    shifted = repair_gram(INDEFINITE, "shift")
    np.testing.assert_allclose(shifted.gram, INDEFINITE + 0.272792 * np.eye(3), atol=1e-6)
    np.testing.assert_array_equal(shifted.extend(INDEFINITE), INDEFINITE)


@pytest.mark.parametrize(("how", "rule"), [("clip", lambda v: np.maximum(v, 0)), ("flip", abs)])
def test_new_rows_are_treated_as_training_rows_were(how, rule):
    kernel = SwapKernel("angle", shots=32)
    gram = kernel(X)
    fixed = repair_gram(gram, how)
    expected = np.sort(rule(np.linalg.eigvalsh(gram)))
    np.testing.assert_allclose(np.linalg.eigvalsh(fixed.gram), expected, atol=1e-10)
    np.testing.assert_allclose(fixed.extend(gram), fixed.gram, atol=1e-10)

    theirs = SVC(kernel="precomputed").fit(fixed.gram, HALVES)
    ours = KernelClassifier(kernel, repair=how).fit(X, HALVES)
    scores = theirs.decision_function(fixed.extend(kernel(NEW, X)))
    np.testing.assert_allclose(ours.decision_function(NEW), scores)
    np.testing.assert_allclose(ours.decision_function(NEW[[7]]), scores[[7]])


@pytest.mark.parametrize(
    ("settings", "shots", "all_rows"),
    [
        ({}, None, False),
        ({"method": "ridge"}, None, True),
        ({"repair": "clip"}, 64, True),
        ({"repair": "flip"}, 64, True),
        ({"repair": "shift"}, 64, False),
        ({"repair": "none"}, 64, False),
    ],
)
def test_a_prediction_buys_only_the_entries_it_needs(settings, shots, all_rows):
    model = KernelClassifier(FidelityKernel("angle", shots=shots), **settings).fit(X, HALVES)
    assert model.ledger_.circuits == 60 * 59 // 2
    model.predict(NEW)
    assert model.ledger_.circuits == 60 * 59 // 2 + 25 * len(model.support_)
    assert (len(model.support_) == 60) == all_rows


def test_a_projected_prediction_costs_three_circuits():
    model = KernelClassifier(ProjectedKernel(shots=64)).fit(X, HALVES)
    model.predict(NEW)
    assert model.ledger_.circuits == 3 * (60 + 25)


def test_constant_labels_need_no_circuit_to_predict():
    model = KernelRegressor(FidelityKernel(), method="svm").fit(X, np.full(60, 3.0))
    np.testing.assert_allclose(model.predict(NEW), 3)
    assert model.ledger_.circuits == 60 * 59 // 2


def test_the_svm_stops_on_a_hopeless_matrix(monkeypatch):
    labels = np.random.default_rng(1).integers(2, size=60)
    model = KernelClassifier(SwapKernel(shots=1), repair="none", C=1e12)
    assert np.isfinite(model.fit(X, labels).decision_function(NEW)).all()
    monkeypatch.setattr(machine, "_STEPS_PER_ROW", 1)
    with pytest.warns(ConvergenceWarning, match="step limit"):
        KernelClassifier(FidelityKernel("angle"), C=1e6).fit(X, labels)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": "zz"}, "must be a FidelityKernel"),
        ({"C": 0}, "C: should be greater"),
        ({"method": "lasso"}, "method"),
        ({"repair": "clipp"}, "Did you mean 'clip'"),
        ({"align": {"step": 3}}, "Did you mean 'steps'"),
        ({"align": {}}, "needs an encoding with weights"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        KernelClassifier(**settings).fit(X, HALVES)
