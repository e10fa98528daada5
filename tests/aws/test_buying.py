"""What is bought, at what price, and that it is bought once and under the cap."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from braket.devices import LocalSimulator
from braket.ir.openqasm import Program
from braket.schema_common import BraketSchemaBase
from braket.tasks import ProgramSetQuantumTaskResult
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from qmlbench.backends import batch_of, open_backend
from qmlbench.circuits.template import Gate, fixed, lower
from qmlbench.core.errors import InputError, NotMeasured, RunStopped
from qmlbench.core.ledger import Batch, Ledger, Meter
from tests.aws.lab import CHECK_USD, SHOTS, TEMPLATE, angles_of
from tests.aws.machine import CEPHEUS, FORTE, GARNET, PROGRAM_SET, SV1

DEVICE_FILES = Path(__file__).parents[3] / "shared/data/braket-devices"
FILES = {GARNET: "iqm_garnet", CEPHEUS: "rigetti", FORTE: "ionq_forte_enterprise"}


def cents(usd):
    return pytest.approx(usd, abs=1e-9)


def every_gate():
    circuit = QuantumCircuit(4)  # the last qubit stays idle
    for index, name in enumerate(["h", "x", "y", "s", "t", "h", "sdg", "tdg", "z"]):
        circuit.ry(0.3 + index, index % 3)
        getattr(circuit, name)(index % 3)
    for index, name in enumerate(["rxx", "ryy", "rzz"]):
        getattr(circuit, name)(0.7 + index, index, (index + 1) % 3)
    circuit.cz(0, 2)
    circuit.rz(0.4, 0)
    circuit.cswap(2, 0, 1)
    circuit.cx(1, 0)
    circuit.swap(1, 2)
    circuit.rx(0.9, 2)
    return circuit


@pytest.mark.parametrize("source", ["own", "real"])
@pytest.mark.parametrize("device", FILES)
def test_every_gate_on_every_device_at_the_quoted_price(aws, lab, device, source):
    if source == "real":
        if not (file := DEVICE_FILES / f"{FILES[device]}_device_capabilities.json").exists():
            pytest.skip("the real device files are not here")
        aws.devices[device] = json.loads(file.read_text())
    spec, circuit = lab.spec(device=device, max_spend_usd=2000), every_gate()
    overhead = spec.overhead()
    with Meter() as meter:
        found = open_backend(spec).frequencies(
            lower(circuit), np.zeros((3, 0)), qubits=[3, 0, 2, 1], shots=4000, draws=[1, 2, 3]
        )
    exact = Statevector(circuit).probabilities([1, 2, 0, 3])
    assert abs(found - exact).max() < 4.5 * 0.5 / 4000**0.5
    assert len({row.tobytes() for row in found}) == 3, "different draw ids are different samples"
    quote = spec.quote(meter.ledger + overhead)
    assert (len(aws.tasks), aws.bill) == (quote.tasks, cents(quote.usd))
    assert lab.recorded_usd(device=device) == cents(aws.bill)
    [calibration] = (lab.folder / "devices").iterdir()
    assert json.loads(calibration.read_text()) == aws.devices[device]


def test_the_sdk_reads_our_programs_and_the_stand_ins_results_alike(aws, lab):
    lab.measure()
    task = list(aws.tasks.values())[-1]
    local = LocalSimulator().run(Program(source=task.sources[4]), shots=5).result()
    assert local.measurement_counts == {"100": 5}
    top = aws.s3.get_object(task.request["outputS3Bucket"], f"{task.folder}/results.json")
    result = ProgramSetQuantumTaskResult.from_object(BraketSchemaBase.parse_raw_schema(top.value))
    assert [entry[0].counts for entry in result] == [{f"{row:03b}": SHOTS} for row in range(6)]


@pytest.mark.parametrize(
    ("settings", "tasks", "usd"),
    [
        ({}, 50, 7192.50),
        ({"set_circuits": 1}, 4950, 8662.50),
        ({"device": "rigetti_cepheus"}, 50, 2118.75),
        ({"device": "aqt_ibex"}, 495, 116_473.50),
    ],
)
def test_quotes_need_no_service(aws, lab, settings, tasks, usd):
    assert lab.spec(**settings).quote(Ledger({Batch(4950, 1000): 1})) == (tasks, cents(usd), True)
    assert not aws.calls


def test_sets_are_limited_by_circuits_and_by_shots(aws, lab):
    lab.measure(rows=103, shots=2)
    aws.behaviour.probabilities_only = True  # lighter to serve
    lab.measure(rows=12, shots=19_000, max_spend_usd=400)
    assert [len(task.sources) for task in aws.tasks.values()] == [2, 100, 3, 10, 2]


def test_chunks_hold_whole_tasks(lab):
    for shots, per_task in [(100, 100), (3000, 66), (19_000, 10)]:
        rows = lab.spec().open().chunk_rows(TEMPLATE, shots)
        assert rows >= 4950 and rows % per_task == 0


def test_ionq_gets_sets_if_it_takes_them_and_single_programs_below_their_minimum(aws, lab):
    limits = {"maximumExecutables": 5, "maximumTotalShots": 5000, "minimumTotalShots": 400}
    aws.devices[FORTE]["action"][PROGRAM_SET] = limits
    lab.measure(rows=7, device=FORTE)
    assert [len(task.sources) for task in aws.tasks.values()] == [1, 1, 5, 1, 1]


def test_many_tasks_are_in_flight_and_the_queue_is_shown(aws, lab, capsys):
    lab.measure(set_circuits=1)
    assert "0 of 6 tasks ended, 6 queued, the first at place 1" in capsys.readouterr().err


def test_a_managed_simulator_is_billed_by_its_running_time(aws, lab):
    aws.behaviour.milliseconds = 8000
    settings = {"device": SV1, "region": "us-east-1"}
    lab.measure(rows=3, **settings)
    assert lab.recorded_usd(**settings) == cents(aws.bill) == cents(5 * 0.01)
    assert lab.spec(**settings).quote(Ledger({Batch(4, 10): 1})) == (4, cents(0.015), False)


@pytest.mark.parametrize(("rows", "cap"), [(30, 1.0), (3, 0.25)])
def test_a_slow_simulator_stops_after_one_timed_task(aws, lab, rows, cap):
    aws.behaviour.milliseconds = 80_000  # $0.10 a task, where $0.00375 was planned
    for _ in range(2):
        with pytest.raises(RunStopped, match="max_spend_usd"):
            lab.measure(rows=rows, device=SV1, region="us-east-1", max_spend_usd=cap)
    aws.drain()
    assert aws.bill == cents(0.2 + 0.1)  # the bit-order check, and the task


def test_simulator_waves_fit_under_the_cap_at_ten_times_their_price(aws, lab, capsys):
    aws.reset(polls=0, milliseconds=80_000)
    lab.measure(rows=8, device=SV1, region="us-east-1", max_spend_usd=4.45)
    waves = re.findall(r"buying (\d+)", capsys.readouterr().err)
    assert waves == ["1", "1", "1", "4", "3"]  # with $4.15, then $3.75 left


def test_stored_results_need_no_service_cap_or_name(aws, lab):
    lab.measure()
    aws.calls.clear()
    lab.measure(max_spend_usd=None, name="renamed", study="other", set_circuits=2, shot_usd=1.0)
    lab.measure(rows=4, offline=True)
    assert not aws.calls
    assert lab.spec().overhead() == Ledger()


def test_only_new_measurements_are_bought(aws, lab):
    lab.measure(rows=4)
    lab.measure(rows=7)
    backend = open_backend(lab.spec())
    backend.frequencies(TEMPLATE, angles_of(8)[[7, 7, 2]], qubits=[1], shots=SHOTS, draws=[7, 7, 2])
    assert [len(task.sources) for task in aws.tasks.values()] == [2, 4, 3, 1]


def test_offline_says_what_is_already_paid_for(aws, lab):
    lab.measure(rows=4, set_circuits=2)
    with pytest.raises(NotMeasured, match="offline") as stop:
        lab.measure(rows=6, set_circuits=2, offline=True)
    assert stop.value.prepaid_usd == cents(aws.bill - CHECK_USD)


def test_nothing_is_sent_without_a_cap(aws, lab):
    with pytest.raises(RunStopped, match="max_spend_usd"):
        lab.measure(max_spend_usd=None)
    assert not aws.calls


def test_the_cap_is_exact_and_refuses_before_the_first_task(aws, lab):
    price = CHECK_USD + 3 * 0.30 + 6 * SHOTS * 0.00145
    with pytest.raises(RunStopped, match=r"cost \$2\.16.*max_spend_usd"):
        lab.measure(set_circuits=2, max_spend_usd=price - 0.001)
    assert not aws.tasks
    lab.measure(set_circuits=2, max_spend_usd=price)
    assert aws.bill == cents(price)


def test_the_cap_is_cumulative_and_outlives_a_rename(aws, lab):
    lab.measure(max_spend_usd=2)
    for name in ("braket_aws", "renamed"):
        with pytest.raises(RunStopped, match=r"spent or queued \$1\.56 of the \$2\.00"):
            lab.measure(rows=7, max_spend_usd=2, name=name)
    lab.measure(rows=7, max_spend_usd=0.5, name="second", others=["braket_aws"])
    lab.measure(rows=8, max_spend_usd=0.5, study="another")


def test_parallel_jobs_share_measurements(aws, lab):
    aws.behaviour.polls, aws.behaviour.honours_token = 4, False
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: lab.measure(rows, set_circuits=3), [6, 9, 6, 12]))
    assert len(aws.attempts) == 2 + 12 and set(aws.attempts.values()) == {1}
    assert lab.recorded_usd() == cents(aws.bill)


def test_parallel_jobs_share_the_cap_while_tasks_are_queued(aws, lab):
    aws.behaviour.polls = 4
    with ThreadPoolExecutor(4) as pool:  # each wants about $1.17, and two can have it
        jobs = [pool.submit(lab.measure, 6, SHOTS + job, max_spend_usd=3) for job in range(4)]
    stops = [job.exception() for job in jobs if job.exception()]
    assert len(stops) == 2 and all("max_spend_usd" in str(stop) for stop in stops)
    assert aws.bill <= 3


@pytest.mark.parametrize("change", ["price", "sets"])
def test_terms_worse_than_the_plans_stop_the_run(aws, lab, change):
    if change == "price":
        aws.devices[GARNET]["service"]["deviceCost"]["price"] = 0.002
    else:
        del aws.devices[GARNET]["action"][PROGRAM_SET]
    advice = "shot_usd: 0.002" if change == "price" else "set_circuits: 1`"
    with pytest.raises(RunStopped, match=advice):
        lab.measure()
    assert not aws.tasks
    lab.measure(shot_usd=0.002, set_circuits=1)
    assert lab.recorded_usd() == cents(aws.bill)


def test_an_action_is_kept_under_five_megabytes(aws, lab):
    deep = fixed(1, [Gate("rx", (0,), angle=0.123456789012345)] * 2000)
    with pytest.raises(RunStopped, match="set_circuits: 8"):
        open_backend(lab.spec()).frequencies(deep, np.zeros((100, 0)), shots=1, draws=range(100))
    assert not aws.tasks


def test_a_wrong_bit_order_stops_the_run_after_the_check_alone(aws, lab):
    aws.behaviour.reversed_bits = True
    with pytest.raises(RunStopped, match="100 read as 001"):
        lab.measure()
    assert aws.bill == cents(CHECK_USD)
    assert lab.spec().quote(lab.spec().overhead()).usd == cents(CHECK_USD)
    aws.behaviour.reversed_bits = False
    lab.measure()


def test_injected_amplitudes_have_no_price(lab):
    with pytest.raises(InputError, match="injects amplitudes"):
        lab.spec().quote(Ledger({batch_of(TEMPLATE, 1, 10)._replace(priced=False): 1}))
