"""The classical models that use a quantum model's structure."""

from dataclasses import replace

import numpy as np
import pytest

from qmlbench import FidelityKernel, InputError, Meter
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.twins.discrete_log_solver import best_start, discrete_logs
from qmlbench.models.twins.sample_query import inner_products

RUN = Run("classification", features=2, classes=2, train_size=100, shots=None, seed=0)
X, NEW = np.random.default_rng(0).uniform(-np.pi, np.pi, (2, 100, 2))


def predictions(settings, run, X, y, new):
    model = MODELS.parse(settings)
    assert model.side == "classical"
    assert MODELS.parse(model.model_dump(mode="json")) == model
    with Meter() as meter:
        found = model.predict(run, model.fit(run, X, y, model.measure(run, X)), new)
    assert meter.ledger.circuits == 0
    return found.values


def test_fourier_features_average_to_the_angle_kernel():
    model = MODELS.parse({"kind": "fourier_features", "encoding": "angle", "frequencies": 20_000})
    waves = model.estimator(RUN)[0].transform(X[:10])
    np.testing.assert_allclose(waves @ waves.T, FidelityKernel("angle")(X[:10]), atol=0.02)


@pytest.mark.parametrize(("uploads", "reachable"), [(2, False), (3, True)])
def test_uploads_bound_the_frequencies(uploads, reachable):
    encoding = {"kind": "reuploading", "repeats": uploads}
    settings = {"kind": "fourier_features", "encoding": encoding, "alpha": 1e-8}
    run = replace(RUN, task="regression", classes=0)
    found = predictions(settings, run, X, np.sin(3 * X[:, 0]), NEW)
    error = np.mean((found - np.sin(3 * NEW[:, 0])) ** 2)
    assert error < 1e-6 if reachable else error > 0.3


def test_fourier_features_classify():
    settings = {"kind": "fourier_features", "encoding": "angle", "alpha": 0.01}
    y, truth = ((np.cos(rows[:, 0] - rows[:, 1]) > 0) * 1 for rows in (X, NEW))
    assert np.mean(predictions(settings, RUN, X, y, NEW) == truth) > 0.9


@pytest.mark.parametrize("samples", [1, 2, 50])
def test_sample_and_query_known_values(samples):
    x, Y = np.array([1, 2, 2, 0]) / 3, np.tile([2, 1, 2, 0], (100_000, 1)) / 3
    estimates = inner_products(x, Y, samples, np.random.default_rng(0))
    assert estimates.mean() == pytest.approx(8 / 9, abs=0.005)
    assert estimates.var() * samples == pytest.approx(17 / 81, rel=0.03)


def test_sampled_kernel_is_unbiased_and_ignores_companions():
    kernel = MODELS.parse("sample_query").kernel(replace(RUN, shots=2))
    assert kernel([[1, 2, 2]], [[2, 1, 2]] * 100_000).mean() == pytest.approx(64 / 81, abs=0.01)
    np.testing.assert_array_equal(kernel(NEW[[4]], X), kernel(NEW, X)[[4]])


@pytest.mark.parametrize("shots", [None, 1000])
@pytest.mark.parametrize("keep_norm", [False, True])
def test_sample_query_follows_the_amplitude_kernel(shots, keep_norm):
    settings, run = {"kind": "sample_query", "keep_norm": keep_norm}, replace(RUN, shots=shots)
    quantum = FidelityKernel({"kind": "amplitude", "keep_norm": keep_norm})(X)
    assert abs(MODELS.parse(settings).measure(run, X) - quantum).mean() < (0.03 if shots else 1e-12)
    y, truth = ((rows.prod(axis=1) > 0) * 1 for rows in (X, NEW))
    assert np.mean(predictions(settings, run, X, y, NEW) == truth) > 0.85


@pytest.mark.parametrize(("p", "g"), [(3, 2), (5, 2), (17, 3), (23, 5), (1019, 2)])
def test_discrete_logs_invert_powers(p, g):
    powers = np.array([pow(g, k, p) for k in range(p - 1)])
    np.testing.assert_array_equal(discrete_logs(powers, g, p), np.arange(p - 1))


@pytest.mark.parametrize("seed", range(20))
def test_no_interval_has_fewer_errors_than_the_one_found(seed):
    rng = np.random.default_rng(seed)
    logs, y = rng.integers(22, size=9), rng.integers(2, size=9)

    def errors(start):
        return np.sum(((logs - start) % 22 < 11) != y)

    assert errors(best_start(logs, y, 22)) == min(map(errors, range(22)))


def test_solver_and_quantum_kernel_both_learn_the_discrete_log_task():
    logs = np.random.default_rng(0).permutation(1018)[:260]
    rows, y = (
        np.array([[pow(2, int(k), 1019)] for k in logs], float),
        ((logs - 77) % 1018 < 509) * 1,
    )
    run = replace(RUN, features=1, angles=True, facts={"p": 1019, "g": 2})
    found = predictions("discrete_log_solver", run, rows[:60], y[:60], rows[60:])
    assert np.mean(found != y[60:]) < 0.04
    quantum = MODELS.parse({"kind": "fidelity_kernel", "encoding": "discrete_log", "C": 100})
    found = quantum.predict(run, quantum.fit(run, rows[:60], y[:60], None), rows[60:]).values
    assert np.mean(found != y[60:]) < 0.06


def test_solver_refuses_other_datasets():
    with pytest.raises(InputError, match="needs a discrete_log dataset"):
        MODELS.parse("discrete_log_solver").workload(RUN, 1)
