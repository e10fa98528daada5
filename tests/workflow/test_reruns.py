"""What a change to the study runs again, and that nothing stale is served."""

import shutil
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest

from qmlbench.study.layout import MAIN_TABLES
from tests.workflow.folder import CHECKOUT, Folder, assert_same, redone, small_study


def test_a_run_ends_with_its_verdicts_and_report(undisturbed):
    report = undisturbed.path / "reports" / "small"
    assert f"Report: {report / 'index.html'}" in undisturbed.printed
    assert "curves" in undisturbed.printed.rpartition("done")[2]
    for name in MAIN_TABLES:
        metadata = pq.read_schema(report / "tables" / f"{name}.parquet").metadata
        assert {b"format", b"study", b"versions"} <= set(metadata)
    scores = undisturbed.table("scores")
    assert len(scores) == 2 * 2 * (2 + 1)
    assert set(scores.status) == {"ok"}
    assert set(scores.trials) == {3}


def test_errors_are_those_of_the_stored_predictions(undisturbed):
    rows = undisturbed.table("predictions").assign(wrong=lambda t: t.label != t.prediction)
    run = ["model", "replicate", "train_size", "shots"]
    wrong = rows.groupby(run, dropna=False).wrong.mean()
    scores = undisturbed.table("scores").set_index(run).test_error.sort_index()
    assert scores.to_numpy() == pytest.approx(wrong.to_numpy())


def test_a_second_run_does_nothing_even_without_snakemake_s_records(finished):
    shutil.rmtree(finished.path / ".snakemake")
    assert "Nothing to be done" in finished.call("run")
    assert "6 of 6 jobs are done" in finished.call("plan")


def test_a_new_model_runs_alone(finished):
    before, study = finished.pieces(), small_study()
    study["models"]["knn"] = {"kind": "knn"}
    finished.write(study)
    printed = finished.call("run", "costs")
    assert redone(before, finished.pieces()) == {"baselines"}
    assert "knn on curves" in printed
    assert "svm on curves" not in printed
    assert "zz on curves" not in printed


def test_a_new_price_refits_nothing_and_changing_it_back_is_noticed(finished):
    before, usd = finished.pieces(), finished.table("costs").usd.sum()
    finished.write(small_study(pricing={"device": "ionq_forte"}, targets=[0.4]))
    finished.call("run", "costs")
    assert finished.table("costs").usd.sum() > 10 * usd
    assert set(finished.table("matched").target) == {0.4}
    assert not (finished.path / "reports/small/index.html").exists()

    finished.write(small_study())
    finished.call("run", "costs")
    assert finished.table("costs").usd.sum() == usd
    assert finished.pieces() == before


def test_a_new_grid_for_c_runs_no_circuit(finished):
    before, study = finished.pieces(), small_study()
    study["models"]["zz"]["search"] = {"C": [3, 30]}
    finished.write(study)
    finished.call("run", "fit")
    assert redone(before, finished.pieces()) == {"fit"}


def test_one_more_replicate_computes_only_itself(finished):
    before = finished.pieces()
    finished.write(small_study(replicates=3))
    finished.call("run", "baselines")
    new = {name for name, time in finished.pieces().items() if before.get(name) != time}
    assert len(new) == 2
    assert all("/r2-" in name for name in new)


def test_forcing_a_stage_computes_it_again(finished):
    before = finished.pieces()
    finished.call("run", "baselines", "--force", "--dry-run")
    assert finished.pieces() == before
    finished.call("run", "baselines", "--force")
    assert redone(before, finished.pieces()) == {"baselines"}


def test_an_edited_file_reruns_what_depends_on_it(tmp_path):
    table = pd.read_csv(CHECKOUT / "data" / "breast_cancer.csv")
    table.to_csv(tmp_path / "mine.csv", index=False)
    study = small_study(models={"svm": {"kind": "rbf_svm"}})
    study["datasets"]["mine"] = {"kind": "file", "path": "mine.csv", "label": "diagnosis"}
    folder = Folder(tmp_path, study)
    folder.call("run", "costs")
    before = folder.pieces()
    table.assign(diagnosis=table.diagnosis.str.upper()).to_csv(tmp_path / "mine.csv", index=False)
    folder.call("run", "costs")
    assert len(folder.pieces()) == 1.5 * len(before)
    assert before.items() <= folder.pieces().items()
    assert folder.table("predictions").query("dataset == 'mine'").label.str.isupper().all()


def test_snakemake_on_two_cores_gives_the_same_and_inherits_nothing(undisturbed, tmp_path):
    command = [sys.executable, "-m", "snakemake", "--snakefile", CHECKOUT / "Snakefile"]
    folder = Folder(tmp_path, small_study(), command)
    folder.call("--cores", 2, "costs", "--configfile", "study.yaml")
    assert_same(folder.results(), undisturbed.results())
