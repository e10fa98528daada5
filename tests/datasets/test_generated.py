import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from scipy.linalg import sqrtm
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from qmlbench.backends import open_backend
from qmlbench.circuits.encodings import build_encoding
from qmlbench.core.errors import InputError
from qmlbench.core.seeds import derive_rng
from qmlbench.datasets import DATASETS, split
from qmlbench.datasets.ad_hoc import haar_unitary
from qmlbench.datasets.engineered import widest_gap


@pytest.mark.parametrize(
    "kind", ["linearly_separable", "hidden_manifold", "two_curves", "hyperplanes"]
)
def test_a_family_is_balanced_learnable_and_seeded(load, kind):
    data = load(kind, features=6)
    train, _, test = split(data, 0, 0)
    assert data.y.mean() == 0.5
    assert (
        SVC(C=100).fit(data.X[train[:500]], data.y[train[:500]]).score(data.X[test], data.y[test])
        > 0.8
    )
    assert not np.allclose(data.X, load(kind, 1, features=6).X)


def test_a_datasets_own_seed_replaces_the_studys():
    own = DATASETS.parse({"kind": "two_curves", "seed": 5}).load(0, 16)
    assert (own.X == DATASETS.parse("two_curves").load(5, 16).X).all()


def test_linearly_separable_keeps_its_margin(load):
    data = load("linearly_separable", features=5)
    assert ((2 * data.y - 1) * data.X.sum(axis=1)).min() > 0.1
    assert np.abs(data.X).max() <= 1


def test_one_hyperplane_is_linear_in_three_dimensions(load):
    data = load("hyperplanes", features=10, hyperplanes=1)
    assert np.linalg.matrix_rank(data.X) == 3
    assert LogisticRegression(C=1e4).fit(data.X, data.y).score(data.X, data.y) > 0.99


def test_bars_are_columns_and_stripes_are_rows(load):
    data = load("bars_and_stripes", features=6, noise=0)
    images = data.X.reshape(-1, 2, 3)
    assert ((images == images[:, :1]).all(axis=(1, 2)) == (data.y == 0)).all()
    assert ((images == images[:, :, :1]).all(axis=(1, 2)) == (data.y == 1)).all()
    assert len(np.unique(data.X, axis=0)) == (2**3 - 2) + (2**2 - 2)


def test_the_fourier_series_has_its_degree_and_unit_variance(load):
    data = load("fourier_series", features=1, degree=3, noise=0)
    phases = data.X * np.arange(1, 4)
    residual = np.linalg.lstsq(np.hstack([np.cos(phases), np.sin(phases)]), data.y)[1]
    assert (data.task, data.classes) == ("regression", ())
    assert residual < 1e-18
    assert data.y.var() == pytest.approx(1, abs=0.08)


def test_the_bundled_file_is_scikit_learns_table(load, request):
    data = load("file", path=request.config.rootpath / "data/breast_cancer.csv", label="diagnosis")
    X, y = load_breast_cancer(return_X_y=True)
    assert (data.X == X).all()
    assert data.classes == ("benign", "malignant")
    assert (data.y == 1 - y).all()


def test_ad_hoc_labels_are_a_measurement_of_qiskits_zz_state(load):
    data = load("ad_hoc", features=3)
    V = haar_unitary(derive_rng("rows", 0), 8)
    observable = V.conj().T @ np.diag([1, -1, -1, 1, -1, 1, 1, -1]) @ V
    for x, label in zip(data.X[::250], data.y[::250], strict=True):
        state = Statevector(zz_feature_map(3).assign_parameters(x)).reverse_qargs()
        assert (2 * label - 1) * state.expectation_value(observable).real > 0.3


def test_the_widest_gap_is_the_dense_formula():
    points = np.random.default_rng(0).normal(size=(2, 40, 3))
    quantum, classical = np.exp(-((points[:, :, None] - points[:, None]) ** 2).sum(axis=-1))
    root, inverse = sqrtm(quantum), np.linalg.inv(classical + 0.01 * np.eye(40))
    values, vectors = np.linalg.eigh(root @ classical @ inverse @ inverse @ root)
    expected = root @ vectors[:, -1]
    g, target = widest_gap(quantum, classical, 0.01)
    assert g == pytest.approx(np.sqrt(values[-1]))
    assert abs(target @ expected) == pytest.approx(np.linalg.norm(expected))


def test_discrete_log_labels_are_half_the_circle_of_logarithms(load):
    data = load("discrete_log", p=23)
    assert data.facts == {"p": 23, "g": 5}
    label = dict(zip(data.X.ravel(), data.y, strict=True))
    around = np.array([label[pow(5, log, 23)] for log in range(22)])
    assert (around.sum(), (around != np.roll(around, 1)).sum()) == (11, 2)


@pytest.mark.parametrize(
    ("kind", "size", "quantum_at_most", "rbf_at_least"),
    [("ad_hoc", 40, 0.03, 0.25), ("engineered", 150, 0.25, 0.42), ("discrete_log", 60, 0.06, 0.42)],
)
def test_a_positive_control_favours_its_kernel(load, kind, size, quantum_at_most, rbf_at_least):
    data = load(kind)
    train, _, test = split(data, 0, 0)
    X, y, new, truth = data.X[train[:size]], data.y[train[:size]], data.X[test], data.y[test]
    encoding = build_encoding({"kind": kind, **data.facts} if data.facts else "zz", data.features)

    def kernel(A, B):
        angles = encoding.angles(A), encoding.angles(B)
        return open_backend("native").overlaps(encoding.template, *angles, shots=None)

    assert (data.control, data.angles) == ("positive", True)
    assert 1 - SVC(kernel=kernel).fit(X, y).score(new, truth) <= quantum_at_most
    for width in (0.3, 3, 30):
        assert 1 - SVC(C=10, gamma=width / X.var()).fit(X, y).score(new, truth) >= rbf_at_least


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("ad_hoc", {"features": 7}, "features: .* 6"),
        ("bars_and_stripes", {"features": 7}, "7 pixels"),
        ("discrete_log", {"p": 1017}, "prime"),
        ("discrete_log", {"p": 23, "g": 2}, "g = 2"),
        ("engineered", {"largest_train_size": 2000}, "limit is 6,000"),
        ("engineered", {"features": 40}, "qubits"),
        ("iris", {"features": 5}, "more than the 4"),
        ("linearly_separable", {"margin": 1}, "Lower `margin`"),
        ("two_curves", {"test_rows": 10**9}, "limit of 50,000,000"),
        ("two_curves", {"task": "regression"}, "task: .*classification"),
    ],
)
def test_impossible_settings_are_refused(load, kind, settings, message):
    with pytest.raises(InputError, match=message):
        load(kind, **settings)
