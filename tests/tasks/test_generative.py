"""Generative targets and their scores, through the pipeline."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from qmlbench import InputError
from qmlbench.core.distributions import frequencies, sampling_floor, total_variation
from qmlbench.datasets import DATASETS, split
from qmlbench.models.base import Prediction, Run
from qmlbench.tasks import TASKS
from tests.study.inprocess import one_run, params_of
from tests.tasks.studies import bound_and_bill, planned, tables_of

BARS = {"kind": "bars_and_stripes", "task": "generative"}


@pytest.mark.parametrize("given", ["bit_mixture", "planted_ising", BARS | {"features": 6}])
def test_rows_are_samples_of_the_truth(given):
    data = DATASETS.parse(given).load(0, 16)
    assert data.features == 6 and data.truth.sum() == pytest.approx(1)
    distance = total_variation(frequencies(data.y), data.truth)
    assert distance < 1.7 * sampling_floor(data.truth, data.rows)


def test_bars_and_stripes_is_uniform_on_its_images():
    truth = DATASETS.parse(BARS).load(0, 16).truth
    images = {"0000", "0011", "1100", "0101", "1010", "1111"}
    assert {f"{z:04b}": p for z, p in enumerate(truth) if p} == dict.fromkeys(images, 1 / 6)


def test_metrics_by_hand():
    data = DATASETS.parse(BARS).load(0, 16)
    task, (train, validation, test) = TASKS["generative"](data), split(data, 0, 0)
    score = task.score(task.guess(data.y, 10), data.y[test])
    assert (score.error, score.metrics["log_loss"]) == pytest.approx((10 / 16, np.log(16)))

    train = train[data.y[train].sum(axis=1) == 0][:5]
    made = Prediction(np.array([[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 0, 0, 0]]))
    rows = split(data, 0, 0)._replace(train=train)
    found = task.examine(Run("generative", 4, 0, 5, None, 0), rows, made, None)
    assert found["valid_unseen"] == 0.5 and found["flags"] == ["scored_on_samples"]
    assert task.score(made, data.y[validation]).error == pytest.approx(2 / 3)


@pytest.mark.parametrize("model", ["histogram", "rbm", {"kind": "born_machine", "steps": 20}])
def test_tuning_never_sees_the_target_or_the_test_rows(model):
    honest, misled = (one_run(model, {"kind": "bit_mixture"}) for _ in range(2))
    data = misled.subject.data
    data.y[data.test] ^= 1
    misled.task = replace(misled.task, data=replace(data, truth=data.truth[::-1]))
    first, second = honest.result(), misled.result()
    assert params_of(first) == params_of(second)
    assert first.facts["test_error"] < second.facts["test_error"]


def test_the_forecast_bounds_a_tuned_born_machine():
    model = {"kind": "born_machine", "steps": 3}
    bound, bill = bound_and_bill(one_run(model, {"kind": "bit_mixture"}, shots=[200]))
    assert 0.5 * bound.shots < bill.shots <= bound.shots


def test_a_study_gives_verdicts_and_finds_nothing_in_shuffled_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    np.save("wide.npy", rng.integers(2, size=(600, 1)) ^ (rng.random((600, 30)) < 0.1))
    tables = tables_of(
        datasets={
            "planted": {"kind": "planted_ising", "features": 4},
            "shuffled": {"kind": "bit_mixture", "features": 4, "shuffle_labels": True},
            "wide": {"kind": "bit_file", "path": "wide.npy"},
        },
        models={
            "born": {
                "kind": "born_machine",
                "ansatz": "ising",
                "datasets": ["planted", "shuffled"],
            },
            "bits": {"kind": "independent_bits"},
            "mixture": {"kind": "bernoulli_mixture"},
        },
        train_sizes=[20, 200],
        shots=["exact"],
    )
    learned = tables["findings"].set_index("dataset").learned
    assert learned.to_dict() == {"planted": True, "shuffled": False, "wide": True}
    assert set(tables["scores"].status) == {"ok"} and set(tables["verdicts"].model) == {"born"}
    wide = tables["scores"].query("dataset == 'wide' and train_size == 200")
    errors = wide.groupby("model").test_error.mean()
    assert (wide.mmd == wide.test_error).all() and errors["mixture"] < errors["bits"] / 4
    shown = tables["distributions"].query("dataset == 'planted' and replicate == 0")
    assert np.allclose(shown.groupby(["model", "train_size"]).learned.sum(), 1)


BITS = np.random.default_rng(0).integers(2, size=(30, 4))
FORMS = {
    "strings.txt": "".join("".join(map(str, row)) + "\n" for row in BITS),
    "headed.txt": "sample\n" + "".join("".join(map(str, row)) + "\n" for row in BITS),
    "plain.csv": pd.DataFrame(BITS).to_csv(index=False, header=False),
    "spins.tsv": pd.DataFrame(2.0 * BITS - 1, columns=[*"abcd"]).to_csv(index=False, sep="\t"),
    "words.csv": pd.DataFrame(BITS > 0, columns=[*"abcd"]).to_csv(index=False),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_file_of_bits_in_any_form(name, tmp_path):
    (tmp_path / name).write_text(FORMS[name])
    data = DATASETS.parse({"kind": "bit_file", "path": tmp_path / name}).load(0, 16)
    np.testing.assert_array_equal(data.y, BITS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n" + "0,1\n" * 9 + "1,2\n", "line 11, 'b' holds '2', which is not bits"),
        ("a,b\n" + "0,1\n" * 9 + "1,\n", "line 11, 'b' holds ''"),
        ("0110\n" * 9 + "110\n", "3 bits where the first row has 4"),
        (("1" * 70 + "\n" + "0" * 70 + "\n") * 9, "limit is 62"),
    ],
)
def test_a_file_that_is_not_bits_is_refused(text, message, tmp_path):
    (tmp_path / "bits.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        DATASETS.parse({"kind": "bit_file", "path": tmp_path / "bits.csv"}).load(0, 16)


MITIGATED = {"kind": "native", "noise": {"readout": 0.1}, "mitigation": "readout"}


@pytest.mark.parametrize(
    ("model", "dataset", "message"),
    [
        ("rbf_svm", "bit_mixture", "this dataset's task is generative"),
        ("born_machine", "iris", "born_machine does generative"),
        ({"kind": "born_machine", "backend": MITIGATED}, "bit_mixture", "single samples"),
        ("histogram", BARS | {"features": 25}, "at most 20 pixels"),
        ("histogram", {"kind": "file", "path": __file__, "task": "generative"}, "`bit_file`"),
    ],
)
def test_impossible_pairings_are_refused(model, dataset, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        planned(datasets={"d": dataset}, models={"m": model})
