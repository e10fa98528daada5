"""The shipped controls: an advantage is found where there is one, and refused where not."""

from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from qmlbench.study.plan_cache import plan_for
from qmlbench.study.reading import read_study_file
from tests.study.inprocess import run_stages

CONTROLS = Path(__file__).parents[2] / "config" / "controls.yaml"


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_controls(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with threadpool_limits(1):  # as in a job
        plan = plan_for(read_study_file(CONTROLS) | {"seed": seed}, CONTROLS)
        run_stages(plan)
    tables = plan.report / "tables"
    verdicts = pd.read_parquet(tables / "verdicts.parquet").query(
        "headline and currency == 'labels'"
    )
    verdict = verdicts.set_index("dataset").verdict
    assert set(verdict[["ad_hoc", "engineered", "discrete_log"]]) == {"quantum_cheaper"}
    assert verdict["discrete_log_known"] not in ("quantum_cheaper", "only_quantum_reached")
    matched = pd.read_parquet(tables / "matched.parquet").query("dataset == 'shuffled'")
    assert set(matched.status) == {"not_reached"}
