"""For every kind of quantum model, the plan's figure bounds the stand-in's bill."""

import json
import re
from contextlib import suppress
from unittest.mock import patch

import pytest

from qmlbench.backends.braket_aws.broker import Broker
from qmlbench.backends.braket_aws.store import Store
from qmlbench.cli import main
from qmlbench.core.hashing import digest
from qmlbench.models import MODELS
from qmlbench.models.base import QuantumModel
from qmlbench.study.plan_cache import plan_for
from qmlbench.study.spending import accounts
from tests.aws.machine import GARNET
from tests.study.inprocess import tuned_runs
from tests.workflow.folder import CHECKOUT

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
    "born_machine": {"steps": 2, "layers": 1},
    "bell_sampling": {},
    "shadows": {},
    "shadow_features": {},
}
DATASETS = {
    "born_machine": "bit_mixture",
    "bell_sampling": "hidden_pauli",
    "shadows": "hidden_pauli",
    "shadow_features": "ground_states",
}


def study(kind, settings, trials=1, **backend):
    backend |= {"kind": "braket_aws", "device": GARNET, "max_spend_usd": 1000}
    dataset = {
        "kind": DATASETS.get(kind, "two_curves"),
        "features": 2 + (kind == "shadow_features"),
    }
    return {
        "replicates": 1,
        "train_sizes": [4],
        "shots": [5],
        "trials": trials,
        "folds": 2,
        "datasets": {"d": dataset | {"test_rows": 4, "validation_rows": 2}},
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
    return facts


def test_a_variational_model_is_set_beside_its_simulation(folder):
    given = study("variational", CASES["variational"]) | {"shots": [2000]}
    hardware = run(given, folder)["records"]["hardware"]
    assert hardware["measured"] == pytest.approx(hardware["simulated"], abs=0.1)
    assert (hardware["measured"] != hardware["simulated"]).all()


def test_every_quantum_kind_has_a_case():
    quantum = {kind for kind in MODELS.homes if issubclass(MODELS[kind], QuantumModel)}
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


@pytest.mark.parametrize(
    ("kind", "pinned"),
    [
        ("fidelity_kernel", "f7f91d5f3b1ab786"),
        ("swap_kernel", "bfa0d09896a00dc5"),
        ("projected_kernel", "adfa7a089694a884"),
        ("variational", "826d29d2e5b6a3d8"),
    ],
)
def test_a_study_asks_for_the_measurements_that_it_always_did(aws, folder, kind, pinned):
    """Data, scaling, encodings and draw ids all reach the keys. Changing one costs users money."""
    run(study(kind, CASES[kind]), folder)
    _check, first, *_ = sorted(Store(folder / "data/qpu").tasks.values(), key=lambda t: t.created)
    assert digest(sorted(first.keys))[:16] == pinned


def test_the_manual_gives_the_shipped_studys_price(folder, capsys):
    (folder / "qpu.yaml").write_text((CHECKOUT / "config/qpu.yaml").read_text().replace("../", ""))
    assert main(["plan", "qpu.yaml"]) == 0
    price = re.search(r"up to (\S+) still to buy", capsys.readouterr().out)[1]
    assert f"at most {price}" in (CHECKOUT / "docs/qpu.md").read_text()


def test_the_plan_bounds_retries_too(aws, folder):
    aws.reset(polls=0, inline=True, bills_failures=True)
    aws.behaviour.fails = lambda source, attempt: True if attempt % 2 else None
    given = study("swap_kernel", CASES["swap_kernel"], retries=1)
    planned = account(given, folder)
    ceiling = planned.ceiling
    given["models"]["m"]["backend"]["max_spend_usd"] = planned.to_buy + 0.5
    assert account(given, folder).ceiling == pytest.approx(planned.to_buy + 0.5)
    run(study("swap_kernel", CASES["swap_kernel"], retries=1), folder)
    assert planned.to_buy < aws.bill <= ceiling


def test_a_managed_simulators_price_is_not_printed_as_a_bound(folder, capsys):
    given = study("swap_kernel", CASES["swap_kernel"])
    given["models"]["m"]["backend"]["device"] = "sv1"
    (folder / "study.yaml").write_text(json.dumps(given))
    assert main(["plan"]) == 0
    printed = capsys.readouterr().out
    assert "≈ $" in printed and "≤ $" not in printed and "up to $" not in printed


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
