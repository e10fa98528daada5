"""The copies that each learner needs, and the access that it is refused."""

import numpy as np
import pytest
from scipy.stats import binom

from qmlbench import InputError
from tests.study.inprocess import one_run
from tests.tasks.studies import bound_and_bill, planned, tables_of

PAULI = {"kind": "hidden_pauli"}
CHAIN = {"kind": "ground_states", "test_rows": 100, "validation_rows": 20}
LITERAL = {"kind": "native", "execution": "literal"}
NOISY = {"kind": "native", "noise": {"readout": 0.05}}
MITIGATED = NOISY | {"mitigation": "readout"}


def facts(model, qubits, copies, **dataset):
    dataset = PAULI | {"features": qubits, "test_rows": 4000} | dataset
    return one_run(model, dataset, train_sizes=[copies]).result().facts


@pytest.mark.parametrize("qubits", [1, 2, 8, 20])
def test_bell_sampling_errs_as_two_binomials_do_at_any_width(qubits):
    true, decoy = (binom.pmf(range(5), 4, chance) for chance in (0.905, 0.5))
    expected = true @ (1 - decoy.cumsum() + decoy / 2)
    assert expected == pytest.approx(0.1, abs=0.003)
    assert facts("bell_sampling", qubits, 8)["test_error"] == pytest.approx(expected, abs=0.016)


@pytest.mark.parametrize("qubits", [3, 8, 14])
def test_shadows_need_exponentially_many_copies_unless_the_string_is_revealed(qubits):
    assert facts("shadows", qubits, int(4.5 * 3**qubits))["test_error"] == pytest.approx(
        0.1, abs=0.02
    )
    assert facts("shadows", qubits, 3**qubits)["test_error"] > 0.3
    assert facts("shadows", qubits, 8, revealed_first=True)["test_error"] < 0.08


def test_the_worst_decoy_costs_bell_sampling_more_copies_as_the_width_grows():
    narrow, wide = (facts("bell_sampling", qubits, 24) for qubits in (2, 8))
    assert max(narrow["test_error"], wide["test_error"]) < 0.02
    assert narrow["worst_error"] < 0.15 and wide["worst_error"] > 0.6
    assert facts("bell_sampling", 8, 100)["worst_error"] < 0.05


@pytest.mark.parametrize("model", ["bell_sampling", "shadows"])
def test_shuffled_answers_cannot_be_learned(model):
    error = facts(model, 2, 200, shuffle_labels=True)["test_error"]
    assert error == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("backend", ["native", LITERAL, NOISY])
@pytest.mark.parametrize("kind", ["bell_sampling", "shadows"])
def test_the_forecast_of_a_hidden_pauli_is_exact(kind, backend):
    dataset = PAULI | {"features": 2, "test_rows": 7, "validation_rows": 3}
    run = one_run({"kind": kind, "backend": backend}, dataset, train_sizes=[9])
    bound, bill = bound_and_bill(run)
    assert bound.batches == bill.batches and bill.shots == 10 * (9 if kind == "shadows" else 4)


@pytest.mark.parametrize(
    ("model", "side", "training", "predicting"),
    [
        ({"kind": "swap_kernel", "method": "ridge"}, "quantum", 30 * 29, 2 * 30),
        ("projected_kernel", "classical", 3 * 30, 3),
        ({"kind": "projected_kernel", "measurement": "shadows"}, "classical", 30, 1),
        ({"kind": "projected_kernel", "backend": MITIGATED}, "classical", 90, 3),
        ("shadow_features", "classical", 30, 1),
        ({"kind": "shadow_features", "classifier": "rbf_svm"}, "classical", 30, 1),
    ],
)
def test_phases_are_learned_and_copies_counted(model, side, training, predicting):
    run = one_run(model, CHAIN, shots=[200])
    bound, bill = bound_and_bill(run)
    found = one_run(model, CHAIN, shots=[200]).result().facts
    assert found["labels"] == {"fit": 200 * training, "predict": 200 * 100 * predicting}
    assert found["side"] == side and bill.shots <= bound.shots
    assert found["test_error"] < 0.2 and found["worst_error"] >= found["test_error"]


def test_one_qubit_reductions_cannot_see_the_dimerised_phases():
    def error(model):
        dataset = CHAIN | {"chain": "dimerised"}
        return one_run(model, dataset, shots=[1000]).result().facts["test_error"]

    assert error("projected_kernel") > 0.35
    assert error({"kind": "projected_kernel", "reduction": 2}) < 0.1


def test_joint_measurements_win_unless_the_string_is_revealed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = tables_of(
        datasets={"hidden": PAULI | {"features": [2, 4]}, "told": PAULI | {"revealed_first": True}},
        models={"bell": "bell_sampling", "shadows": "shadows"},
        train_sizes=[2, 4, 8, 16, 32, 64, 256, 512],
        targets=[0.1],
    )
    costs = tables["matched"].query("currency == 'labels'").set_index(["model", "dataset"]).cost
    np.testing.assert_allclose(costs["bell"], 8, rtol=0.15)
    np.testing.assert_allclose(costs["shadows"][["hidden_2", "hidden_4"]], [40, 365], rtol=0.15)
    verdicts = tables["verdicts"].query("currency == 'labels'").set_index("dataset").verdict
    assert verdicts["hidden_4"] == "quantum_cheaper" != verdicts["told"]


@pytest.mark.parametrize(
    ("model", "dataset", "message"),
    [
        ("fidelity_kernel", CHAIN, "nor invert their preparation"),
        ("rbf_svm", CHAIN, "cannot read their amplitudes"),
        ("variational", PAULI, "holds only copies"),
        ("bell_sampling", CHAIN, "does hidden_pauli"),
        ("shadows", "iris", "this dataset's task is classification"),
        ({"kind": "swap_kernel", "shots": "exact"}, CHAIN, "would read the amplitudes"),
        ({"kind": "swap_kernel", "encoding": "zz"}, CHAIN, "no numbers to encode"),
        ({"kind": "swap_kernel", "search": {"scale": 2}}, CHAIN, "no numbers to encode"),
        ({"kind": "swap_kernel", "features": 2}, CHAIN, "these data are states"),
        ({"kind": "swap_kernel", "backend": NOISY | {"mitigation": "zne"}}, CHAIN, "its inverse"),
        ({"kind": "shadows", "shots": 100}, PAULI, "a copy gives one shot"),
        ({"kind": "shadows", "backend": LITERAL, "train_sizes": 10**6}, PAULI, "passes the limit"),
        ({"kind": "bell_sampling", "backend": LITERAL}, PAULI | {"features": 20}, "40 qubits"),
        ({"kind": "shadow_features", "classifier": "swap_kernel"}, CHAIN, "no classical"),
    ],
)
def test_more_access_than_copies_is_refused(model, dataset, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        planned(datasets={"d": dataset}, models={"m": model})
