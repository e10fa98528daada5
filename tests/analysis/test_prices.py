import json
from pathlib import Path

import pytest

from qmlbench.analysis.prices import DEVICES, Pricing, price
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Batch, Ledger

GRAM = Ledger({Batch(4950, 1000): 1})
DEVICE_FILES = Path(__file__).parents[2].parent / "shared/data/braket-devices"


@pytest.mark.parametrize(
    ("settings", "tasks", "usd"),
    [
        ({}, 50, 7192.50),
        ({"set_circuits": 1}, 4950, 8662.50),
        ({"device": "rigetti_cepheus"}, 50, 2118.75),
        ({"device": "aqt_ibex"}, 495, 116473.50),
        ({"device": "ionq_forte"}, 4950, 397485.0),
        ({"device": "sv1"}, 4950, 4950 * 0.075 * 3 / 60),
        ({"device": "mine", "shot_usd": 0.001, "task_usd": 0}, 4950, 4950.0),
    ],
)
def test_price_of_a_hundred_row_gram(settings, tasks, usd):
    cost = price(GRAM, Pricing.parse(settings), mode="hardware")
    assert (cost["tasks"], cost["usd"]) == (tasks, pytest.approx(usd))
    assert cost["basis"] == "modelled"


def test_shot_limits_raise_or_split_the_shots():
    forte = DEVICES["ionq_forte"]
    assert forte.pack(3, 10) == (3, 300)
    assert forte.pack(3, 12_000) == (9, 36_000)


def test_batches_submitted_apart_pay_a_fee_each():
    assert price(Ledger({Batch(10, 100): 7}), Pricing(), mode="hardware")["tasks"] == 7


def test_a_simulators_time_is_never_a_qpus_cost():
    ledger = Ledger(GRAM.batches, cpu_seconds=7200, backend_seconds=3600)
    assert price(ledger, Pricing(), mode="hardware")["usd"] == pytest.approx(7192.55)


def test_an_exact_run_has_no_hardware_price():
    ledger = Ledger({Batch(10, None): 1}, cpu_seconds=7200, backend_seconds=3600)
    cost = price(ledger, Pricing(label_usd=2), mode="simulation", labels=5)
    assert cost["qpu_usd"] is cost["tasks"] is cost["qpu_seconds"] is None
    assert (cost["usd"], cost["basis"]) == (pytest.approx(10.10), "measured")


def test_injected_amplitudes_have_no_price_at_all():
    cost = price(Ledger({Batch(10, 100, priced=False): 1}), Pricing(), mode="hardware")
    assert cost["usd"] is cost["seconds"] is None
    assert cost["total_shots"] == 1000


def test_a_classical_learner_pays_for_the_copies_that_it_measures():
    assert price(GRAM, Pricing(), mode="classical")["usd"] == pytest.approx(7192.50)


def test_qpu_seconds_need_timings():
    ledger = Ledger({Batch(2, 100, one_qubit_layers=3, two_qubit_layers=2): 1})
    assert price(ledger, Pricing(), mode="hardware")["qpu_seconds"] is None
    timed = Pricing.parse({"timings": {"one_qubit": 1, "two_qubit": 10, "readout": 100}})
    assert price(ledger, timed, mode="hardware")["qpu_seconds"] == 200 * 123


def test_edits_apply_to_the_studys_device_under_either_name():
    pricing = Pricing(shot_usd=1.0)
    assert pricing.row(DEVICES["iqm_garnet"].arn).shot_usd == 1.0
    assert pricing.row(DEVICES["aqt_ibex"].arn).shot_usd == 0.0235
    assert Pricing.parse(pricing.model_dump(mode="json")) == pricing


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "iqm_garnett"}, "Did you mean 'iqm_garnet'"),
        ({"shot_usd": -1}, "shot_usd"),
        ({"min_shots": 10**6}, "above max_shots"),
    ],
)
def test_bad_prices_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Pricing.parse(settings)


@pytest.mark.skipif(not DEVICE_FILES.exists(), reason="needs the device files")
@pytest.mark.parametrize("name", ["iqm_garnet", "rigetti_cepheus", "ionq_forte_enterprise"])
def test_the_table_agrees_with_the_devices_own_files(name):
    (path,) = DEVICE_FILES.glob(name.split("_")[0] + "*.json")
    service, row = json.loads(path.read_text())["service"], DEVICES[name]
    assert service["shotsRange"] == [row.min_shots, row.max_shots]
    assert service["deviceCost"]["price"] == row.shot_usd
