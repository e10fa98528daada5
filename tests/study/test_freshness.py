"""What planning cannot see in the study file must not go stale either."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qmlbench.study.plan_cache import plan_for
from tests.study.inprocess import run_stages

STUDY = {
    "replicates": 1,
    "train_sizes": [20],
    "trials": 1,
    "datasets": {"d": {"kind": "python", "function": "mine.py:rows"}},
    "models": {"m": "knn"},
}


@pytest.fixture
def plan_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(table):
        function = f"import numpy as np\ndef rows():\n    t = {table}\n    return t, t[:, 0] > 0\n"
        (tmp_path / "mine.py").write_text(function)
        return plan_for(STUDY, tmp_path / "study.yaml")

    return plan


def test_a_file_that_a_dataset_function_reads_is_followed(plan_with):
    def outputs(seed):
        np.save("t.npy", np.random.default_rng(seed).normal(size=(100, 2)))
        return {job.output for job in plan_with("np.load('t.npy')").jobs}

    first = outputs(0)
    assert first.isdisjoint(outputs(1))
    assert outputs(0) == first


def test_a_function_that_gives_new_rows_at_every_call_is_pointed_out(plan_with, caplog):
    plan = plan_with("np.random.default_rng().normal(size=(100, 2))")
    assert plan_for(STUDY, Path(plan.study_file), spawned=True) == plan
    run_stages(plan)
    assert "parameter `seed`" in caplog.text


def test_new_tables_name_the_copies_of_a_row_and_remove_old_exports(plan_with):
    plan = plan_with("np.random.default_rng(0).normal(size=(100, 2)).repeat(4, axis=0)")
    (tables := plan.report / "tables").mkdir(parents=True)
    (tables / "main.csv").touch()
    run_stages(plan)
    predictions = pd.read_parquet(tables / "predictions.parquet")
    assert (predictions.group == predictions.row // 4 * 4).all()
    assert not (tables / "main.csv").exists()
