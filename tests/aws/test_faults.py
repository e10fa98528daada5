"""Every fault gives the right result, or one clear stop that loses nothing."""

import errno
import signal
import threading
import time
from dataclasses import replace

import boto3
import numpy as np
import pytest

from qmlbench.backends import open_backend
from qmlbench.backends.braket_aws import service, store
from qmlbench.circuits.template import fixed
from qmlbench.core.errors import InputError, RunStopped
from tests.aws.lab import CHECK_USD, TEMPLATE, assert_bought_once, failing, leave_queued
from tests.aws.machine import FORTE, GARNET, SV1
from tests.aws.stand_in import ACCOUNT

CREATE = "CreateQuantumTask"


@pytest.mark.parametrize("set_circuits", [1, 4])
@pytest.mark.parametrize(
    "switches",
    [
        {"inline": True},
        {"probabilities_only": True},
        {"unsorted": True},
        {"shot_share": 0.7},
        {"unsorted": True, "probabilities_only": True, "inline": True},
        {"status": "PAUSED"},
        {"most_queued": 1},
    ],
    ids=str,
)
def test_variants_of_the_service(aws, lab, switches, set_circuits):
    aws.reset(**switches)
    lab.measure(set_circuits=set_circuits)
    assert_bought_once(aws, lab)


def test_short_results_are_divided_by_what_came_back(aws, lab):
    aws.behaviour.shot_share = 0.5
    angles, draws = np.full((2, 3), np.pi / 2), np.arange(2, dtype=np.uint64)
    found = lab.spec().open().run(TEMPLATE, angles, qubits=[0], shots=1000, draws=draws)
    assert [result.counts.sum() for result in found] == [500, 500]
    shares = open_backend(lab.spec()).frequencies(
        TEMPLATE, angles, qubits=[0], shots=1000, draws=draws
    )
    np.testing.assert_array_equal(shares, [result.counts / 500 for result in found])


def test_throttling_and_server_errors_are_waited_out(aws, lab):
    aws.behaviour.honours_token = False
    aws.behaviour.faults[CREATE] = ["Throttling", None, "Throttling", "Throttling"]
    for read in ("GetDevice", "GetQuantumTask"):
        aws.behaviour.faults[read] = ["InternalService", "Throttling", "lost reply"]
    lab.measure()
    assert_bought_once(aws, lab)


def test_endless_throttling_stops_with_nothing_reserved(aws, lab):
    aws.behaviour.faults[CREATE] = ["Throttling"] * 9
    with pytest.raises(RunStopped, match="Run again later"):
        lab.measure()
    assert lab.spec().spent_usd() == 0
    lab.measure()


@pytest.mark.parametrize("fault", ["lost reply", "late 500"])
def test_an_unanswered_submission_is_found_by_a_slow_paged_search(aws, lab, fault, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "10")  # must not make botocore resend
    aws.reset(honours_token=False, search_delay=0.4, page=1)
    aws.behaviour.faults |= {CREATE: [None, None, fault], "SearchQuantumTasks": ["Throttling"]}
    lab.measure(set_circuits=2, search_seconds=10)
    assert_bought_once(aws, lab)
    assert aws.calls[CREATE] == 4


@pytest.mark.parametrize("honours_token", [True, False])
def test_an_unknown_fate_stays_reserved_until_search_shows_it(aws, lab, honours_token):
    aws.reset(honours_token=honours_token, search_delay=1e6)
    aws.behaviour.faults[CREATE] = [None, "lost reply"]
    for rows in (6, 6, 7):
        with pytest.raises(RunStopped, match=r"stays reserved.*settle --not-sent \w{12}"):
            lab.measure(rows)
    assert aws.calls[CREATE] == 2
    assert lab.spec().spent_usd() == pytest.approx(aws.bill)
    aws.behaviour.search_delay = 0
    lab.measure()
    assert_bought_once(aws, lab)


def test_ctrl_c_during_a_submission_leaves_nothing_to_settle(aws, lab, monkeypatch):
    create = service.Service.create

    def interrupted(*arguments):
        time.sleep(0.05)  # until the main thread is waiting
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return create(*arguments)

    # A shell starts background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(service.Service, "create", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lab.measure()
    signal.signal(signal.SIGINT, before)
    assert lab.states() == ["submitted"]


def test_an_honoured_token_catches_a_wrong_settlement(aws, lab):
    aws.reset(search_delay=1e6)
    aws.behaviour.faults[CREATE] = [None, "lost reply"]
    with pytest.raises(RunStopped):
        lab.measure()
    lab.spec().desk().release(lab.spec().spend()[-1]["id"])
    lab.measure()
    assert_bought_once(aws, lab)


@pytest.mark.parametrize("status", ["COMPLETED", "FAILED"])
@pytest.mark.parametrize("bills_failures", [False, True])
def test_only_the_failed_executable_is_retried(aws, lab, status, bills_failures):
    aws.reset(partial_status=status, bills_failures=bills_failures, fails=failing(3, tries=2))
    lab.measure()
    assert [len(task.sources) for task in aws.tasks.values()] == [2, 6, 1, 1]
    assert set(aws.measured.values()) == {1}
    known = lab.spec().spent_usd() if bills_failures else lab.recorded_usd()
    assert known == pytest.approx(aws.bill)


def test_retries_are_bounded_across_restarts(aws, lab):
    aws.behaviour.fails = failing(3, tries=3)
    for _ in range(2):
        with pytest.raises(RunStopped, match=r"all 3 tries.*`retries`"):
            lab.measure()
        assert len(aws.tasks) == 4
    lab.measure(retries=3)
    assert_bought_once(aws, lab)


def test_retries_stay_under_the_cap(aws, lab):
    aws.reset(bills_failures=True, fails=failing(3, tries=2))
    with pytest.raises(RunStopped, match="max_spend_usd"):
        lab.measure(max_spend_usd=2.1)
    assert len(aws.tasks) == 3 and aws.bill <= 2.1


def test_a_failure_that_is_not_retryable_stops_the_run(aws, lab):
    aws.behaviour.fails = failing(3, tries=1, retryable=False)
    with pytest.raises(RunStopped, match="Qubit lost"):
        lab.measure()
    assert len(aws.tasks) == 2
    lab.measure(rows=3, offline=True)


def test_a_task_cancelled_elsewhere_stops_the_run_once(aws, lab):
    leave_queued(lab)
    client = boto3.client("braket", region_name="eu-north-1")
    client.cancel_quantum_task(quantumTaskArn=list(aws.tasks)[-1])
    with pytest.raises(RunStopped, match="was cancelled"):
        lab.measure()
    assert len(aws.tasks) == 3 and lab.spec().spent_usd() == pytest.approx(aws.bill)
    lab.measure()
    assert_bought_once(aws, lab)


@pytest.mark.parametrize("switches", [{"forgets": True}, {"status": "RETIRED"}], ids=str)
def test_queued_tasks_are_collected_months_later(aws, lab, switches):
    leave_queued(lab)
    aws.drain()
    aws.behaviour = replace(aws.behaviour, **switches)
    lab.measure(max_spend_usd=0)
    assert_bought_once(aws, lab)


def test_unreadable_results_are_not_bought_again(aws, lab):
    leave_queued(lab)
    aws.drain()
    aws.behaviour.denies_s3 = True
    with pytest.raises(RunStopped, match="Access Denied"):
        lab.measure()
    aws.behaviour.denies_s3 = False
    task = list(aws.tasks.values())[-1]
    place = task.request["outputS3Bucket"], f"{task.folder}/programs/2/executables/0.json"
    saved = aws.s3.get_object(*place).value
    aws.s3.delete_object(*place)
    with pytest.raises(RunStopped, match=r"missing from s3://.*--lost"):
        lab.measure()
    aws.s3.put_object(*place, saved[:20])
    with pytest.raises(RunStopped, match="not as expected"):
        lab.measure()
    aws.s3.put_object(*place, saved)
    lab.measure()
    assert_bought_once(aws, lab)


def test_another_accounts_credentials_settle_nothing(aws, lab, monkeypatch):
    leave_queued(lab)
    monkeypatch.setenv("MOTO_ACCOUNT_ID", "999999999999")
    with pytest.raises(RunStopped, match=f"sent from AWS account {ACCOUNT}"):
        lab.measure()


@pytest.mark.parametrize("writes", range(7))
def test_a_full_disk_loses_nothing(aws, lab, monkeypatch, writes):
    aws.behaviour.honours_token = False
    left, write = iter(range(writes)), store.write_atomically

    def fill_up(path, **options):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, **options)

    with monkeypatch.context() as patch, pytest.raises(RunStopped, match="No space left"):
        patch.setattr(store, "write_atomically", fill_up)
        lab.measure()
    lab.measure()
    assert_bought_once(aws, lab)


@pytest.mark.parametrize(
    ("switches", "settings", "message"),
    [
        ({"status": "OFFLINE"}, {}, "is offline. Run again"),
        ({"status": "RETIRED"}, {}, "is retired. Choose another"),
        ({"status": "PAUSED", "paused_accepts": False}, {}, "not taking tasks. Run again"),
        ({"denies_s3": True}, {}, "create the default S3 bucket: Access Denied.*permissions"),
        ({"denies_s3": True}, {"bucket": "amazon-braket-a"}, "read the S3 bucket.*permissions"),
        ({}, {"bucket": "amazon-braket-absent"}, "does not exist. Create it"),
        ({}, {"profile": "absent"}, "could not be found. Log in"),
        ({}, {"device": SV1}, "no AWS region"),
        ({}, {"device": "iqm_emerald"}, "cannot look up.*No such device"),
        ({"spending_limit": 0}, {}, "Raise the account's spending limit"),
        ({"most_queued": 0}, {}, "raise the quota"),
        ({"faults": {CREATE: ["AccessDenied"], "GetDevice": []}}, {}, "submit a task.*permissions"),
    ],
)
def test_a_refusal_is_explained_and_costs_nothing(aws, lab, switches, settings, message):
    aws.reset(**switches)
    with pytest.raises(RunStopped, match=message) as stop:
        lab.measure(**settings)
    assert "\n" not in str(stop.value)
    assert not aws.tasks and lab.spec(**settings).spent_usd() == 0


def test_missing_credentials(aws, lab, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(RunStopped, match=r"Unable to locate credentials\. Log in"):
        lab.measure()


def test_a_profile_alone_serves_submission_and_download(aws, lab, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    config = lab.folder / "config"
    config.write_text("[profile lab]\naws_access_key_id=testing\naws_secret_access_key=testing\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    lab.measure(profile="lab")


def test_a_bucket_needs_the_name_or_the_tag(aws, lab):
    s3 = boto3.client("s3", region_name="us-east-1")
    s3.create_bucket(Bucket="mine")
    with pytest.raises(RunStopped, match="starts with `amazon-braket-`"):
        lab.measure(bucket="mine")
    s3.put_bucket_tagging(
        Bucket="mine", Tagging={"TagSet": [{"Key": "AmazonBraket", "Value": "true"}]}
    )
    lab.measure(bucket="mine")


def test_a_spending_limit_met_midway_keeps_what_was_sent(aws, lab):
    aws.behaviour.spending_limit = CHECK_USD + 0.6
    with pytest.raises(RunStopped, match="spending limit"):
        lab.measure(set_circuits=2)
    assert lab.states() == ["completed", "submitted"]
    aws.behaviour.spending_limit = 100
    lab.measure(set_circuits=2)
    assert_bought_once(aws, lab)


def test_a_shot_range_on_the_whole_set_says_how_to_go_on(aws, lab):
    aws.reset(range_per_executable=False, probabilities_only=True)
    with pytest.raises(RunStopped, match="lower `set_circuits`"):
        lab.measure(shots=5000)
    lab.measure(shots=5000, set_circuits=4)
    assert_bought_once(aws, lab)


def test_limits_are_checked_by_the_table_and_again_by_the_device(aws, lab):
    for qubits, shots, message in [
        (3, 99, "100 to 5,000"),
        (37, 100, "has 36"),
        (3, None, "exact"),
    ]:
        with pytest.raises(InputError, match=message):
            lab.spec(device=FORTE).check(qubits, shots)
    aws.devices[GARNET]["service"]["shotsRange"] = [1, 50]
    with pytest.raises(RunStopped, match="1 to 50 shots"):
        lab.measure()
    aws.devices[GARNET]["paradigm"]["qubitCount"] = 4
    with pytest.raises(RunStopped, match="5 qubits and iqm_garnet has 4"):
        open_backend(lab.spec()).frequencies(fixed(5, []), np.zeros((1, 0)), shots=9, draws=[0])
    assert not aws.tasks


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "iqm_garnt"}, "Did you mean 'iqm_garnet'"),
        ({"device": "arn:aws:braket:us-east-1::device/qpu/ionq/Aria-1"}, "retired or new"),
        ({"noise": {"readout": 0.1}}, "no simulated `noise`"),
        ({"max_spend_usd": float("inf")}, "max_spend_usd"),
        ({"max_spend_usd": True}, "max_spend_usd"),
        ({"bucket": "s3://amazon-braket-a/b"}, "bucket"),
    ],
)
def test_bad_settings(lab, settings, message):
    with pytest.raises(InputError, match=message):
        lab.spec(**settings)
