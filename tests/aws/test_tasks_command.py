"""`qmlbench tasks`, as a user types it."""

import pytest
import yaml

from qmlbench.cli import main
from qmlbench.core.errors import RunStopped
from tests.aws.lab import CHECK_USD, assert_bought_once, leave_queued
from tests.aws.machine import GARNET


@pytest.fixture
def tasks(lab, capsys, monkeypatch):
    backend = {"kind": "braket_aws", "device": GARNET, "store": ".", "max_spend_usd": 100}
    study = {"name": "python", "datasets": {"iris": None}, "models": {"knn": None}}
    (lab.folder / "study.yaml").write_text(yaml.safe_dump(study | {"backends": {"qpu": backend}}))
    monkeypatch.chdir(lab.folder)

    def call(*words, status=0):
        capsys.readouterr()
        assert main(["tasks", *words]) == status
        return "".join(capsys.readouterr())

    return call


def unanswered(aws, lab, fault):
    """The id of a task whose submission met `fault`, and that search does not show."""
    aws.reset(honours_token=False, search_delay=1e6)
    aws.behaviour.faults["CreateQuantumTask"] = [None, fault]
    with pytest.raises(RunStopped):
        lab.measure()
    return lab.spec().spend()[-1]["id"]


def test_listing_shows_the_queue_then_collects(aws, lab, tasks):
    assert "0 tasks cost $0.00" in tasks()
    leave_queued(lab)
    assert " queued " in tasks("study.yaml")
    listed = tasks("study.yaml", "list")
    assert listed.count("completed") == 3 and all(arn in listed for arn in aws.tasks)
    assert f"3 tasks cost ${aws.bill:.2f}" in listed and "which is $100.00" in listed
    lab.measure(offline=True)


def test_listing_needs_no_credentials(aws, lab, tasks, monkeypatch):
    leave_queued(lab)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    listed = tasks()
    assert "last known states" in listed and "submitted" in listed


def test_cancelling_frees_the_queued_tasks_and_keeps_the_finished(aws, lab, tasks):
    leave_queued(lab, set_circuits=2)
    aws.behaviour.polls = 5
    list(aws.tasks.values())[2].polls = 5  # the first of the three is about to end
    assert "cancel 2 queued tasks" in tasks("cancel", "study.yaml")
    assert lab.states() == ["completed"] * 3 + ["cancelled"] * 2
    assert lab.spec().spent_usd() == pytest.approx(aws.bill)
    lab.measure()
    assert_bought_once(aws, lab)


def test_settling_a_task_that_never_arrived(aws, lab, tasks):
    name = unanswered(aws, lab, "InternalService")
    assert f"settle --not-sent {name}" in tasks("settle", status=1)
    assert lab.spec().spent_usd() > CHECK_USD
    tasks("study.yaml", "settle", "--not-sent", name)
    assert lab.spec().spent_usd() == pytest.approx(CHECK_USD)
    lab.measure()
    assert_bought_once(aws, lab)


def test_a_task_that_search_shows_cannot_be_declared_not_sent(aws, lab, tasks):
    name = unanswered(aws, lab, "lost reply")
    aws.behaviour.search_delay = 0
    assert "did reach Braket" in tasks("settle", "--not-sent", name, status=2)
    lab.measure()
    assert_bought_once(aws, lab)


def test_settling_with_an_arn_from_the_console(aws, lab, tasks):
    name = unanswered(aws, lab, "lost reply")
    wrong, right = aws.tasks
    assert "is not task" in tasks("settle", "--found", name, wrong, status=2)
    tasks("settle", "--found", name, right)
    lab.measure()
    assert_bought_once(aws, lab)
    assert "is completed" in tasks("settle", "--lost", name, status=2)


def test_a_task_given_up_stays_charged(aws, lab, tasks):
    tasks("settle", "--lost", unanswered(aws, lab, "lost reply"))
    lab.measure()
    assert len(aws.tasks) == 3 and lab.spec().spent_usd() == pytest.approx(aws.bill)


def test_settling_downloads_damaged_results_again(aws, lab, tasks):
    lab.measure()
    for path in (lab.folder / "results").iterdir():
        path.write_text("{")
    tasks("settle")
    lab.measure(offline=True)
    assert_bought_once(aws, lab)


def test_mistakes(tasks):
    assert "there is no task 'x'" in tasks("settle", "--lost", "x", status=2)
    assert "go with" in tasks("--lost", "x", status=2)
    assert "unknown action" in tasks("study.yaml", "delete", status=2)
