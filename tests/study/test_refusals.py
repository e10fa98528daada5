"""Bad input is refused when planning, with its place and a fix."""

import pytest

from qmlbench.cli import main
from qmlbench.study.reading import read_study_file
from qmlbench.study.schema import load_study

GOOD = "datasets:\n  d: {kind: two_curves}\nmodels:\n  m: {kind: rbf_svm}\n"
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9))


def study(dataset="kind: two_curves", model="kind: rbf_svm", top=""):
    return f"{top}\ndatasets:\n  d: {{{dataset}}}\nmodels:\n  m: {{{model}}}\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (study(top="replicats: 3"), ["'replicats'", "Did you mean 'replicates'"]),
        (study(top="shots: [0]"), ["shots", "greater than or equal to 1"]),
        (study(top="shots: [exact, 1,024]"), ["line 1", "1,024 reads as two numbers"]),
        (study(top="targets: [0,05]"), ["line 1", "0,05 reads as two numbers"]),
        (study(top="targets: [5, 10]"), ["targets", "less than 1"]),
        (study(model="kind: knn, datasets: []"), ["models.m.datasets", "empty"]),
        (study("kind: file, path: t.csv, drop: [No]"), ["datasets.d", "drop", "in quotes"]),
        (study("kind: file, path: t.csv, missing: off"), ["datasets.d", "missing", "quotes"]),
        (study(top="trials: many"), ["trials", "'many'"]),
        (study(top="pricing: {device: garnet}"), ["pricing", "iqm_garnet"]),
        (study(top="train_sizes: [100000000]"), ["datasets.d", "limit"]),
        (study(model="kind: rbf_smv"), ["models.m", "Did you mean 'rbf_svm'"]),
        (study(model="kind: rbf_svm, gama: 1"), ["models.m", "Did you mean 'gamma'"]),
        (study(model="kind: rbf_svm, search: {C: [-1]}"), ["models.m", "search.C", "-1"]),
        (study(model="kind: rbf_svm, search: {depth: [1]}"), ["search.depth", "unknown key"]),
        (study(model="kind: rbf_svm, datasets: [e]"), ["models.m.datasets", "no dataset 'e'"]),
        (study(model="kind: fidelity_kernel, backend: aeer"), ["models.m.backend", "'aer'"]),
        (study(model="kind: fidelity_kernel, encoding: zzz"), ["models.m", "encoding", "'zz'"]),
        (study(model="kind: sklearn, estimator: 'no.py:f'"), ["models.m", "no file", "no.py"]),
        (study(model="kind: sklearn, estimator: 'sklearn.svm:SVR'"), ["cannot do classification"]),
        (study("kind: file, path: gone.csv, label: y"), ["datasets.d", "no file", "gone.csv"]),
        (study("kind: file, path: t.csv, label: colour"), ["datasets.d", "colour", "color"]),
        (study("kind: file, path: t.csv, label: same"), ["datasets.d", "one"]),
        (study("kind: iris, train_sizes: [500]"), ["dataset d", "500 rows"]),
        (
            study("kind: two_curves, features: 40", "kind: fidelity_kernel"),
            ["models.m on dataset d", "40 qubits", "GiB", "features: N"],
        ),
        (
            study(f"kind: two_curves, features: {[*range(2, 300)]}", top="replicates: 1000"),
            ["1,192,000 runs"],
        ),
        ("models: {m: knn}", ["'datasets' is missing"]),
        (GOOD + "  m: {kind: knn}\n", ["line 5", "'m' is given twice"]),
        (GOOD.replace("  m", "\tm"), ["line 4", "spaces"]),
        ("", ["holds no study"]),
        ("a: " + "[" * 5000, ["line 1", "limit of 20"]),
        (BOMB, ["aliases expand"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_refusal(text, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{i / 7},{i % 5},{'ab'[i % 2]},x\n" for i in range(60))
    (tmp_path / "t.csv").write_text(f"u,v,color,same\n{rows}")
    (tmp_path / "study.yaml").write_text(text)
    assert main(["plan"]) == 2
    message = capsys.readouterr().err
    assert all(word in message for word in ["study.yaml", *words]), message


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("datasets", "Datasets").replace("kind: rbf_svm", "Kind: RBF_SVM ").encode(),
        f"backends:\npricing:\n#  device: aqt_ibex\n{GOOD}".encode(),
        f"---\n\n# étude\n{GOOD}\n\n".encode(),
    ],
)
def test_a_study_as_people_save_it(saved, tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(GOOD)
    clean = load_study(path).resolved()
    path.write_bytes(saved)
    assert load_study(path).resolved() == clean


def test_keys_and_dates_stay_text(tmp_path):
    (tmp_path / "s.yaml").write_text("name: 2027-01-01\nmodels: {no: knn, 010: knn}")
    expected = {"name": "2027-01-01", "models": {"no": "knn", "010": "knn"}}
    assert read_study_file(tmp_path / "s.yaml") == expected


def test_numbers_are_read_as_people_mean_them(tmp_path):
    model = "kind: sklearn, estimator: 'sklearn.svm:SVC', search: {C: [1e-3,1E2,'1e3']}"
    top = "predictions: 1e6\nseed: 010\ntrain_sizes: [16,32,100]"
    (tmp_path / "s.yaml").write_text(study(model=model, top=top))
    found = load_study(tmp_path / "s.yaml")
    assert (found.settings.predictions, found.settings.seed) == (10**6, 10)
    assert found.settings.train_sizes == [16, 32, 100]
    assert found.models["m"].search == {"C": [0.001, 100, "1e3"]}
