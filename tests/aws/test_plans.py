"""For every kind of quantum model, the plan's figure bounds the stand-in's bill."""

from contextlib import suppress
from unittest.mock import patch

import pytest

from qmlbench.backends.braket_aws.broker import Broker
from qmlbench.models import MODELS
from qmlbench.study.plan import plan_for
from qmlbench.study.spending import accounts
from tests.aws.machine import GARNET
from tests.study.inprocess import tuned_runs

TRAINED = {"steps": 2, "batch_size": 2}
SCALES = {"search": {"scale": [1.0, 0.5, 0.25]}}
ALIGNED = {
    "encoding": {"kind": "reuploading", "repeats": 1, "trainable": True},
    "align": {"steps": 1, "batch_size": 3, "gradient": "spsa"},
}
CASES = {
    "fidelity_kernel": {"encoding": "zz", **SCALES},
    "swap_kernel": {"encoding": "angle"},
    "projected_kernel": {"encoding": "iqp"},
    "variational": {**TRAINED, "layers": 1, "search": {"gradient": ["spsa", "shift"]}},
    "data_reuploading": {**TRAINED, "layers": 1, "gradient": "spsa"},
    "circuit_centric": {**TRAINED, "layers": 1, "gradient": "spsa"},
    "iqp_variational": {**TRAINED, "layers": 1, "gradient": "spsa"},
    "dressed": {**TRAINED, "layers": 1, "gradient": "spsa"},
    "tree_tensor": {**TRAINED, "gradient": "spsa"},
    "separable_variational": {**TRAINED, "gradient": "spsa"},
    "metric_learner": {**TRAINED, "layers": 1, "gradient": "spsa"},
    "kitchen_sinks": {"episodes": 4},
}


def study(kind, settings, trials=1, **backend):
    backend |= {"kind": "braket_aws", "device": GARNET, "max_spend_usd": 1000}
    return {
        "replicates": 1,
        "train_sizes": [4],
        "shots": [5],
        "trials": trials,
        "folds": 2,
        "datasets": {
            "d": {"kind": "two_curves", "features": 2, "test_rows": 4, "validation_rows": 2}
        },
        "models": {"m": {"kind": kind, **settings, "backend": backend}},
    }


@pytest.fixture
def folder(aws, tmp_path, monkeypatch):
    aws.reset(polls=0, inline=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def account(given, folder):
    (found,) = accounts(plan_for(given, folder / "study.yaml"))
    return found


def run(given, folder):
    (tuned,) = tuned_runs(given, folder)
    tuned.measure_all()
    facts = tuned.result().facts
    assert (facts["status"], facts["message"]) == ("ok", None)


def test_every_quantum_kind_has_a_case():
    quantum = {kind for kind in MODELS.homes if MODELS[kind].side == "quantum"}
    assert quantum == set(CASES)


@pytest.mark.parametrize(
    ("kind", "settings", "trials", "backend"),
    [
        *((kind, settings, 1, {}) for kind, settings in CASES.items()),
        ("variational", CASES["variational"], 2, {}),
        (
            "fidelity_kernel",
            {"encoding": "angle"},
            1,
            {"mitigation": ["readout", "rescale", "zne"]},
        ),
        ("fidelity_kernel", ALIGNED, 2, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bill_is_within_the_plan_and_then_nothing_is_left_to_buy(
    aws, folder, kind, settings, trials, backend
):
    given = study(kind, settings, trials, **backend)
    bound = account(given, folder).needed
    run(given, folder)
    assert bound / 3 <= aws.bill <= bound + 1e-9
    after = account(given, folder)
    assert (after.spent, after.needed) == (pytest.approx(aws.bill), 0)


def test_a_study_stopped_in_any_queue_plans_a_true_bound_that_its_cap_still_allows(aws, folder):
    given = study("fidelity_kernel", CASES["fidelity_kernel"], trials=3)
    plans, wait = [account(given, folder)], Broker.wait

    def stop_after_each_submission(broker, tasks):
        if broker.spec.spent_usd() > plans[-1].spent:
            raise KeyboardInterrupt
        return wait(broker, tasks)

    with patch.object(Broker, "wait", stop_after_each_submission):
        while plans[-1].needed:
            with suppress(KeyboardInterrupt):
                run(given, folder)
            plans.append(account(given, folder))
    assert len(plans) >= 7  # the start, the check, three matrices, validation and test rows
    for plan in plans:
        assert aws.bill - 1e-9 <= plan.spent + plan.needed <= plans[0].needed + 1e-9
