"""SIGKILL at 50 seeded lines of the protocol, then resume: nothing is bought twice or lost."""

import multiprocessing
import random
import signal
from collections import Counter, defaultdict
from itertools import cycle, product

import pytest

from qmlbench.core.errors import RunStopped
from tests.aws.lab import CHECK_USD, SHOTS, Lab, assert_bought_once, failing
from tests.aws.victim import buy

# The check, three tasks and one retry, with not a cent to spare.
CAP = CHECK_USD + 4 * 0.30 + 7 * SHOTS * 0.00145
SETTINGS = {"set_circuits": 2, "max_spend_usd": CAP}
SERVICE = {"fails": failing(3, tries=1), "polls": 0, "inline": True, "page": 2}


def choose(points, count, rng):
    """Every line has the same chance, however often it runs."""
    by_line = defaultdict(list)
    for point in sorted(points):
        by_line[point[:2]].append(point)
    return [rng.choice(passes) for passes in rng.choices(list(by_line.values()), k=count)]


def resume(aws, lab):
    """Run again, and do as the message says. Returns how the submission was settled."""
    before = len(aws.tasks)
    try:
        lab.measure(**SETTINGS)
        return "by itself"
    except RunStopped as stop:
        assert "stays reserved" in str(stop) and len(aws.tasks) == before
    desk = lab.spec().desk()
    [task] = [task for task in desk.store.tasks.values() if task.state == "unconfirmed"]
    tag = {"qmlbench": task.token}
    console = [arn for arn, seen in aws.tasks.items() if seen.request["tags"] == tag]
    if console:
        assert aws.behaviour.search_delay, "an undelayed search must find it"
        desk.adopt(task.id, *console)
    else:
        desk.release(task.id)
    lab.measure(**SETTINGS)
    return "found" if console else "not sent"


def test_killed_anywhere(aws, tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.aws.victim"])

    aws.reset(**SERVICE)
    receiver, sender = context.Pipe(duplex=False)
    context.Process(target=buy, args=(tmp_path / "whole", aws.url, SETTINGS, None, sender)).start()
    sender.close()
    points, rng = receiver.recv(), random.Random(0)
    sending = [point for point in points if point[3]]
    # The line after the request returns: Braket has the task and we have no record of its ARN.
    unrecorded = [point for point in sending if point[0].endswith("broker.py")][-1]
    fatal = [unrecorded] * 4 + choose(sending, 20, rng) + choose({*points} - {*sending}, 26, rng)

    endings = Counter()
    services = cycle(product([True, False], [0, 1e6]))
    for index, (point, (honours_token, delay)) in enumerate(zip(fatal, services, strict=False)):
        aws.reset(**SERVICE, honours_token=honours_token, search_delay=delay)
        lab = Lab(tmp_path / str(index))
        victim = context.Process(target=buy, args=(lab.folder, aws.url, SETTINGS, point))
        victim.start()
        victim.join()
        assert victim.exitcode == -signal.SIGKILL, point
        assert aws.bill <= lab.spec().spent_usd() + 1e-9 <= CAP + 2e-9, point
        endings[resume(aws, lab)] += 1
        assert_bought_once(aws, lab)
        assert len(aws.tasks) == 5 and lab.spec().spent_usd() == pytest.approx(CAP), point
    assert endings.total() == 50 and endings.keys() == {"by itself", "found", "not sent"}
