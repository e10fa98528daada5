"""The kernel kinds as the pipeline drives them: folds, bills, bounds and records."""

from dataclasses import replace

import numpy as np
import pytest

from qmlbench import FidelityKernel, InputError, Meter
from qmlbench.models import MODELS
from qmlbench.models.base import Run

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(-1.5, 1.5, (24, 2)), RNG.uniform(-1.5, 1.5, (9, 2))
Y = (X[:, 0] > 0) * 1
FOLDS = [(np.delete(np.arange(24), held), held) for held in np.arange(24).reshape(3, 8)]
RUN = Run("classification", features=2, classes=2, train_size=24, shots=None, seed=5)
NOISY = {"kind": "native", "noise": {"two_qubit": 0.02, "readout": 0.02}}
KINDS = ["fidelity_kernel", "swap_kernel", "projected_kernel"]


def fit(model, run, y=Y, rows=X):
    return model.fit(run, rows, y, model.measure(run, rows))


def diagnostics(model, run, y=Y, rows=X):
    table = model.records(run, fit(model, run, y, rows), rows, y, diagnose=True)["diagnostics"]
    return dict(zip(table["name"], table["value"], strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_settings_survive_a_dump(kind):
    model = MODELS.parse({"kind": kind, "encoding": {"kind": "iqp", "repeats": 3}, "align": {}})
    assert MODELS.parse(model.model_dump(mode="json")) == model
    assert MODELS.parse(kind).scale == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("regression", [False, True])
def test_folds_run_no_circuit_and_equal_fresh_fits(kind, regression):
    model = MODELS.parse({"kind": kind, "scale": 0.3})
    run, y = (replace(RUN, task="regression", classes=0), X[:, 0]) if regression else (RUN, Y)
    measured = model.measure(run, X)
    with Meter() as meter:
        predictions = list(model.held_out(run, X, y, measured, FOLDS))
    assert meter.ledger.circuits == 0
    for (kept, held), prediction in zip(FOLDS, predictions, strict=True):
        fresh = model.predict(run, fit(model, run, y[kept], X[kept]), X[held])
        np.testing.assert_allclose(prediction.values, fresh.values, atol=1e-9)


def test_repair_inside_a_fold_ignores_entries_between_held_out_rows():
    model, run = MODELS.parse("fidelity_kernel"), replace(RUN, shots=16)
    measured = model.measure(run, X)
    changed = measured.copy()
    changed[:8, :8] = -5
    before, after = (next(model.held_out(run, X, Y, K, FOLDS)) for K in (measured, changed))
    np.testing.assert_array_equal(before.scores, after.scores)
    other = next(model.held_out(run, X, Y, 0.5 * measured, FOLDS))
    assert not np.allclose(other.scores, before.scores)


@pytest.mark.parametrize("backend", ["native", NOISY], ids=["pure", "noisy"])
@pytest.mark.parametrize("shots", [None, 100])
@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "fidelity_kernel"},
        {"kind": "swap_kernel", "method": "ridge"},
        {"kind": "projected_kernel"},
        {"kind": "projected_kernel", "reduction": 2},
        {"kind": "projected_kernel", "measurement": "shadows", "bases": 7},
    ],
    ids=str,
)
def test_workload_is_what_gets_billed(settings, shots, backend):
    model, run = MODELS.parse(settings), replace(RUN, shots=shots, backend=backend)
    load = model.workload(run, len(NEW))
    with Meter() as measuring:
        measured = model.measure(run, X)
    with Meter() as fitting:
        fitted = model.fit(run, X, Y, measured)
    with Meter() as predicting:
        model.predict(run, fitted, NEW)
    assert measuring.ledger.batches == load.measure.batches
    assert fitting.ledger.circuits == load.fit.circuits == 0
    assert 0 < predicting.ledger.circuits <= load.predict.circuits
    assert not load.certain or predicting.ledger.batches == load.predict.batches


@pytest.mark.parametrize("method", ["svm", "ridge"])
@pytest.mark.parametrize("present", [[2], [0, 3], [0, 1, 3]])
def test_training_rows_may_lack_classes(method, present):
    model = MODELS.parse({"kind": "fidelity_kernel", "encoding": "basis", "method": method})
    rows = np.repeat([[-1, -1], [1, -1], [1, 1]][: len(present)], 4, axis=0)
    run, y = replace(RUN, classes=4), np.repeat(present, 4)
    prediction = model.predict(run, fit(model, run, y, rows), rows)
    np.testing.assert_array_equal(prediction.values, y)
    assert prediction.scores.shape == (len(y), 4)


@pytest.mark.parametrize("method", ["svm", "ridge"])
@pytest.mark.parametrize("kind", KINDS)
def test_regression_learns_labels_in_any_unit(kind, method):
    settings = {"kind": kind, "encoding": "angle", "method": method, "C": 100, "alpha": 0.001}
    settings |= {"gamma": 0.2} if kind == "projected_kernel" else {}
    model, run = MODELS.parse(settings), replace(RUN, task="regression", classes=0)
    y, truth = (1000 + 50 * np.sin(rows[:, 0]) for rows in (X, NEW))
    errors = model.predict(run, fit(model, run, y), NEW).values - truth
    assert np.mean(errors**2) < 0.05 * truth.var()


def test_default_spaces_hold_only_what_matters():
    def names(run=RUN, **settings):
        return set(MODELS.parse({"kind": "fidelity_kernel", **settings}).default_space(run))

    assert names() == {"scale", "C"}
    assert names(replace(RUN, classes=0)) == names(method="ridge") == {"scale", "alpha"}
    assert names(replace(RUN, angles=True)) == names(encoding="amplitude") == {"C"}
    assert names(kind="projected_kernel") == {"scale", "C", "gamma_factor"}
    assert names(kind="projected_kernel", gamma=2) == {"scale", "C"}


def test_twin_has_no_two_qubit_gates():
    twin = MODELS.parse({"kind": "fidelity_kernel", "entangle": False})
    assert twin.workload(RUN, 1).measure.two_qubit_gates == 0
    assert "entangle" in twin.measured_by


def test_forty_qubits_are_refused_when_planning():
    with pytest.raises(InputError, match=r"40 qubits needs .* Reduce"):
        MODELS.parse("fidelity_kernel").workload(replace(RUN, features=40), 1)
    wide, swap = replace(RUN, features=20), MODELS.parse("swap_kernel")
    assert swap.workload(wide, 1).qubits == 20
    with pytest.raises(InputError, match="41 qubits"):
        swap.workload(replace(wide, backend={"kind": "native", "execution": "literal"}), 1)


def test_discrete_log_has_no_hardware_price():
    model = MODELS.parse({"kind": "fidelity_kernel", "encoding": "discrete_log"})
    run = replace(RUN, features=1, facts={"p": 23, "g": 5})
    assert not any(batch.priced for batch in model.workload(run, 1).measure.batches)


def test_diagnostics_are_exact_and_unbilled():
    model, run = MODELS.parse({"kind": "fidelity_kernel", "scale": 0.5}), replace(RUN, shots=4)
    exact = FidelityKernel("zz")(0.5 * X)[np.triu_indices(24, 1)]
    with Meter() as meter:
        found = diagnostics(model, run)
    assert meter.ledger.circuits == 24 * 23 // 2
    assert found["kernel_variance"] == pytest.approx(exact.var())
    assert found["shot_variance"] == pytest.approx(np.mean(exact * (1 - exact)) / 4)
    assert model.records(run, fit(model, run), X, Y, diagnose=False) == {}


def test_rows_of_equal_direction_are_reported_as_a_collision():
    model = MODELS.parse({"kind": "fidelity_kernel", "encoding": "amplitude"})
    found = diagnostics(
        model, RUN, np.array([0, 1, 0, 1]), np.array([[1, 2], [2, 4], [1, 0], [3, 0]])
    )
    assert (found["collisions"], found["error_floor"]) == (2, 0.5)


def test_noisy_entries_are_listed_beside_noiseless_ones():
    model, run = MODELS.parse("fidelity_kernel"), replace(RUN, backend=NOISY)
    table = model.records(run, fit(model, run), X, Y, diagnose=True)["hardware"]
    lower = np.tril_indices(24)
    np.testing.assert_allclose(table["simulated"], FidelityKernel()(X)[lower], atol=1e-12)
    np.testing.assert_allclose(table["measured"], FidelityKernel(backend=NOISY)(X)[lower])
    assert table["measured"][0] < 0.9
