import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.study.search import plan_search, search_space

RUN = Run("classification", features=4, classes=2, train_size=32, shots=None, seed=0)


def search_of(entry, count=12, seed=0):
    model = MODELS.parse(entry)
    return plan_search(model, search_space(model, RUN), count, seed)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 30), st.integers(0, 99))
def test_trials_are_distinct_and_c_never_moves_the_circuits(scales, cs, count, seed):
    def search(c_values):
        space = {"scale": [1 / 2**i for i in range(scales)], "C": c_values}
        return plan_search(MODELS.parse("fidelity_kernel"), space, count, seed)

    trials = search([10**i for i in range(cs)]).trials
    assert len({str(trial.params) for trial in trials}) == len(trials) == min(count, scales * cs)
    assert {t.measurement for t in trials} == {t.measurement for t in search([7]).trials}


@pytest.mark.parametrize("kind", ["fidelity_kernel", "projected_kernel", "rbf_svm", "knn", "mlp"])
def test_every_model_gets_the_same_trials_and_starts_at_its_default(kind):
    trials = search_of(kind).trials
    assert len(trials) == 12
    assert trials[0].model.model_dump() == MODELS.parse(kind).model_dump()
    assert getattr(trials[0].model, "scale", 1) == 1


def test_a_fixed_setting_leaves_the_search():
    assert {trial.model.C for trial in search_of({"kind": "rbf_svm", "C": 3}).trials} == {3}


def test_values_are_read_as_the_model_reads_them():
    assert search_of({"kind": "logistic", "search": {"C": ["1e-3", 1, 1.0]}}).space == {
        "C": [0.001, 1.0]
    }


def test_a_winner_on_an_edge_is_flagged():
    search = search_of({"kind": "knn", "weights": "uniform", "search": {"neighbours": [1, 3, 9]}})
    edges = {trial.params["neighbours"]: search.edges(trial) for trial in search.trials}
    assert edges == {1: [], 3: [], 9: ["neighbours"]}
