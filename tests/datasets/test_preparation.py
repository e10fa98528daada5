import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from qmlbench.datasets import Data, prepare

SCALERS = {
    "standard": StandardScaler(),
    "angles": MinMaxScaler((-np.pi / 2, np.pi / 2)),
    "unit": MinMaxScaler((-1, 1)),
    "none": "passthrough",
}


def rows_of(X, features=None, **more):
    X = np.array(X, float)
    return Data(X, np.zeros(len(X)), features=features or X.shape[1], **more)


@pytest.mark.parametrize("scaling", SCALERS)
@pytest.mark.parametrize("features", [3, 6])
def test_it_agrees_with_scikit_learn(scaling, features):
    rng = np.random.default_rng(features)
    X = rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6)) * np.logspace(-2, 3, 6)
    X[rng.uniform(size=X.shape) < 0.1] = np.nan
    reduce = [StandardScaler(), PCA(features)] if features < 6 else []
    peer = make_pipeline(SimpleImputer(strategy="median"), *reduce, SCALERS[scaling])
    expected = peer.fit(X[:40]).transform(X)
    found = prepare(rows_of(X, features), np.arange(40), scaling)(np.arange(60))
    signs = np.sign((found * expected).sum(axis=0)) if reduce else 1
    np.testing.assert_allclose(found * signs, expected, atol=1e-9)


def test_the_scaler_ignores_test_rows():
    prepared = prepare(rows_of([[0], [1], [2], [100]]), np.arange(3), "unit")
    assert prepared(np.arange(4)).ravel().tolist() == [-1, 0, 1, 99]


def test_angles_are_not_rescaled():
    prepared = prepare(rows_of([[0], [6]], angles=True), np.arange(2), "standard")
    assert prepared(np.arange(2)).ravel().tolist() == [0, 6]


def test_what_training_never_varied_becomes_zero():
    data = rows_of([[0.1, np.nan], [0.1, np.nan], [0.1, np.nan], [7, 7]])
    assert not prepare(data, np.arange(3), "standard")(np.arange(4)).any()


def test_fewer_rows_than_features_still_give_the_full_width():
    X = np.random.default_rng(0).normal(size=(10, 8))
    found = prepare(rows_of(X, 5), np.arange(3), "standard")(np.arange(10))
    assert found.any(axis=0).tolist() == [True, True, False, False, False]


def test_a_row_depends_neither_on_its_company_nor_on_the_training_order():
    data = rows_of(np.random.default_rng(1).normal(size=(50, 30)), 4)
    prepared = prepare(data, np.arange(40), "angles")
    together = prepared(np.arange(50))
    assert all((prepared(np.array([row])) == together[row]).all() for row in range(50))
    backwards = prepare(data, np.arange(40)[::-1], "angles")
    np.testing.assert_allclose(backwards(np.arange(50)), together, atol=1e-9)
