"""Generators and learners of quantum data on a paid device, which can only sample."""

import pytest

from qmlbench.study.forecast import Forecaster
from tests.aws.lab import CHECK_USD
from tests.aws.machine import GARNET
from tests.study.inprocess import one_run

FEW = {"features": 2, "test_rows": 8, "validation_rows": 2}
BORN = {"kind": "born_machine", "ansatz": "ising", "steps": 1, "shots": 200}


@pytest.mark.parametrize(
    ("model", "dataset", "worst"),
    [
        (BORN, FEW | {"kind": "bit_mixture", "test_rows": 300}, 0.75),
        ({"kind": "bell_sampling", "train_sizes": 24}, FEW | {"kind": "hidden_pauli"}, 0.2),
        (
            {"kind": "shadows", "train_sizes": 12},
            FEW | {"kind": "hidden_pauli", "features": 1},
            0.4,
        ),
        ({"kind": "projected_kernel", "shots": 400}, FEW | {"kind": "ground_states"}, 0.4),
    ],
)
def test_a_run_is_bought_within_its_forecast(aws, tmp_path, model, dataset, worst):
    backend = {"kind": "braket_aws", "device": GARNET, "store": str(tmp_path), "max_spend_usd": 500}
    run = one_run(model | {"backend": backend}, dataset, train_sizes=[12], trials=2)
    bound = Forecaster(run.contender).of_run(run.subject, run.budget).ledger
    facts = run.result().facts
    assert facts["status"] == "ok" and facts["test_error"] < worst
    assert CHECK_USD < aws.bill <= run.contender.backend.quote(bound).usd + CHECK_USD + 1e-9
    assert ("scored_on_samples" in facts["flags"]) == (model is BORN)
