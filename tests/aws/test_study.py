"""Whole studies on the stand-in, through the real commands and Snakemake."""

import json
import os
import re
import shutil
import time

import numpy as np
import pytest
import yaml

from tests.workflow.folder import CHECKOUT, Folder, kill

SHOTS = 100


def shipped_study(**backend):
    """config/qpu.yaml, made smaller."""
    study = yaml.safe_load((CHECKOUT / "config/qpu.yaml").read_text())
    del study["backends"]["qpu"]["store"], study["models"]["rbf_svm"]
    study["backends"]["qpu"] |= backend
    study["datasets"]["breast_cancer"] |= {"validation_rows": 4, "test_rows": 10}
    return study | {"train_sizes": [10], "trials": 2, "shots": [SHOTS]}


def without_aws():
    keep = {name: value for name, value in os.environ.items() if "_ACCESS_KEY" not in name}
    return {"env": keep | {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}}


def test_a_study_from_plan_to_offline_rerun(aws, tmp_path):
    aws.reset(honours_token=False, polls=float("inf"), inline=True)
    folder = Folder(tmp_path, shipped_study())
    planned = folder.call("plan", **without_aws())
    bound = float(re.search(r"up to \$([\d.]+) still to buy", planned)[1])
    assert "max_spend_usd" in folder.call("run", status=2)
    folder.write(shipped_study(max_spend_usd=bound - 0.01))
    assert "passes max_spend_usd" in folder.call("run", status=2)
    assert not aws.calls

    # Killed once both replicates' matrices wait in the queue, under a cap with nothing to spare.
    folder.write(study := shipped_study(max_spend_usd=bound))
    running = folder.start("run", "--cores", 2)
    try:
        while len(aws.tasks) < 3 or not list(aws.tasks.values())[-1].polls:
            assert running.poll() is None, running.stdout.read()
            aws.drain(first=1)  # the bit-order check
            time.sleep(0.05)
    finally:
        kill(running)
    assert "in the queue" in running.communicate()[0]
    aws.behaviour.polls = 0
    folder.call("run", "--cores", 2)

    spend = folder.table("spend")
    assert sorted(spend["task"]) == sorted(aws.tasks)
    assert spend["usd"].sum() == pytest.approx(aws.bill, abs=1e-9) and aws.bill <= bound
    assert f"cost ${spend['usd'].sum():.2f}" in folder.call("tasks")
    assert folder.table("estimates")["usd"].sum() <= bound
    measured = [
        key for path in tmp_path.glob("data/qpu/results/*") for key in json.loads(path.read_text())
    ]
    assert len(measured) == len(set(measured)) == aws.measured.total()

    entries = folder.table("hardware").query("model == 'on_qpu'")
    exact, errors = entries["simulated"], entries["measured"] - entries["simulated"]
    variances = exact * (1 - exact) / SHOTS
    assert len(entries) == 2 * 55 and (errors.abs() <= 4 * np.sqrt(variances.abs()) + 0.03).all()
    assert 0.5 < (errors**2).sum() / variances.sum() < 1.7
    test_errors = folder.table("scores").groupby("model")["test_error"].mean()
    assert test_errors["on_qpu"] == pytest.approx(test_errors["simulated"], abs=0.15)
    assert "Spending" in (tmp_path / "reports/qpu/index.html").read_text()

    # Rename, reprice and delete all that can be rebuilt: it reruns with no credentials or network.
    before = folder.table("predictions").query("model == 'on_qpu'")["scores"]
    study["models"]["renamed"] = study["models"].pop("on_qpu") | {"backend": "device"}
    study["backends"] = {"device": study["backends"]["qpu"] | {"max_spend_usd": None}}
    folder.write(study | {"pricing": {"device": "ionq_forte"}})
    folder.call("run", "--delete-all-output", **without_aws())
    shutil.rmtree(tmp_path / "results")
    aws.calls.clear()
    assert "up to $0.00 still to buy" in folder.call("plan", **without_aws())
    folder.call("run", "costs", "--forceall", **without_aws())
    after = folder.table("predictions").query("model == 'renamed'")["scores"]
    np.testing.assert_array_equal(np.stack(after), np.stack(before))
    assert folder.table("spend")["usd"].sum() == pytest.approx(aws.bill, abs=1e-9)
    assert not aws.calls
