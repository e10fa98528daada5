import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qmlbench.core.ledger import Ledger
from qmlbench.study.forecast import Forecaster
from tests.study.inprocess import one_run, params_of

BASELINES = ["logistic", "knn", "rbf_svm", "random_forest", "boosted_trees", "mlp"]


def ledgers(piece):
    return {phase: Ledger.from_json(saved) for phase, saved in piece.facts["ledgers"].items()}


def test_a_grid_agrees_with_scikit_learn():
    grid = {"C": [1.0, 10.0, 100.0], "gamma": [0.1, 1.0]}
    run = one_run({"kind": "rbf_svm", "search": grid}, trials="grid", train_sizes=[60])
    data, piece = run.subject.data, run.result()
    scaler = StandardScaler().fit(data.X[run.train])
    folds = run.task.folds(run.y, data.groups[run.train], 3)
    theirs = GridSearchCV(SVC(), grid, cv=folds).fit(scaler.transform(data.X[run.train]), run.y)
    position = theirs.cv_results_["params"].index(params_of(piece))
    assert theirs.cv_results_["rank_test_score"][position] == 1
    refit = SVC(**params_of(piece)).fit(scaler.transform(data.X[run.train]), run.y)
    expected = refit.predict(scaler.transform(data.X[run.rows.test]))
    assert piece.array["prediction"].tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dataset", ["iris", "diabetes"])
@pytest.mark.parametrize("kind", BASELINES)
def test_baselines_beat_the_constant(kind, dataset):
    settings = {"dataset": {"kind": dataset}, "train_sizes": [150], "trials": 3}
    model = {"kind": kind} | ({"trees": 20} if "forest" in kind or "trees" in kind else {})
    piece, constant = one_run(model, **settings).result(), one_run("constant", **settings).result()
    assert piece.facts["trials"] == 3
    assert piece.facts["test_error"] < 0.9 * constant.facts["test_error"]


@pytest.mark.parametrize(
    "model", [{"kind": "rbf_svm"}, {"kind": "fidelity_kernel"}, {"kind": "variational", "steps": 5}]
)
def test_test_labels_change_no_choice(model, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160, 2))
    y = (X.prod(axis=1) > 0).astype(int)
    dataset = {"kind": "file", "path": "train.csv", "test_path": "test.csv", "label": "y"}
    pieces = []
    for test_labels in (y[100:], 1 - y[100:]):
        for name, rows in {"train": (X[:100], y[:100]), "test": (X[100:], test_labels)}.items():
            table = np.column_stack(rows)
            np.savetxt(tmp_path / f"{name}.csv", table, "%g", ",", header="a,b,y", comments="")
        pieces.append(one_run(model, dataset, tmp_path, shots=[50]).result())
    before, after = pieces
    assert before.facts["params"] == after.facts["params"]
    assert before.facts["val_error"] == after.facts["val_error"]
    assert (before.array["prediction"] == after.array["prediction"]).all()
    assert before.facts["test_error"] == pytest.approx(1 - after.facts["test_error"])


def test_a_gram_shared_by_folds_and_values_of_c_is_billed_once():
    model = {"kind": "fidelity_kernel", "search": {"scale": [1, 0.5], "C": [1, 10, 100]}}
    model["encoding"] = {"kind": "zz", "repeats": 2}
    run = one_run(model, shots=[100], trials=50)
    billed = ledgers(run.result())
    encodings = len({trial.measurement for trial in run.search.trials})
    assert len(run.search.trials) == 3 * encodings
    assert billed["fit"].circuits == 30 * 29 // 2
    assert billed["tuning"].circuits == (encodings - 1) * 30 * 29 // 2
    assert billed["predict"].shots == 100 * 30 * 100


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "swap_kernel"},
        {"kind": "projected_kernel"},
        {"kind": "variational", "steps": 4, "batch_size": 8},
    ],
)
def test_the_forecast_bounds_the_bill(model):
    dataset = {"kind": "two_curves", "features": 2, "test_rows": 50, "validation_rows": 0}
    run = one_run(model, dataset, shots=[20])
    billed = sum(ledgers(run.result()).values(), Ledger())
    bound = Forecaster(run.contender).of_run(run.subject, run.budget).ledger
    assert billed.shots <= bound.shots <= 2 * billed.shots


def test_workers_change_nothing():
    alone, shared = (one_run("fidelity_kernel", shots=[30]).result(workers) for workers in (1, 2))
    assert alone.array.tobytes() == shared.array.tobytes()
    assert ledgers(alone)["tuning"].batches == ledgers(shared)["tuning"].batches


def test_a_trial_that_raises_loses_and_is_flagged():
    model = {"kind": "sklearn", "estimator": "sklearn.neighbors:KNeighborsClassifier"}
    piece = one_run(model | {"search": {"n_neighbors": [500, 3]}}).result()
    assert (piece.facts["status"], piece.facts["flags"]) == ("ok", ["failed_trials"])
    assert params_of(piece) == {"n_neighbors": 3}


def test_a_model_can_see_fewer_features_than_the_others():
    run = one_run({"kind": "fidelity_kernel", "features": 3}, {"kind": "wine"})
    assert {batch.qubits for batch in ledgers(run.result())["fit"].batches} == {3}
