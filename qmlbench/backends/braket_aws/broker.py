"""A task's life: recorded, sent, found again after a crash, collected.

The protocol that keeps anything from being bought twice:

1. Under the store's lock, a task is written to disk as `unconfirmed`, and only then sent, once.
2. A reply with an ARN makes it `submitted`. A definite refusal removes it.
3. After any other end (a lost reply, a server error, a kill), it is searched for by its token.
   Whoever holds the lock knows that an `unconfirmed` task has no living sender.
4. If search does not show it, it stays reserved and only the user can declare it `not_sent`.
   Nothing relies on Braket honouring the token, or on how soon search shows a task.
"""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from qmlbench.backends.braket_aws.results import Failure, read_entries
from qmlbench.backends.braket_aws.service import DOWNLOADS, AwsError, Service, patiently
from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.backends.braket_aws.store import Store, Task
from qmlbench.backends.braket_aws.terms import counted, dollars
from qmlbench.core.errors import RunStopped

_FINAL = ("COMPLETED", "FAILED", "CANCELLED")
_CLOCK_SKEW = timedelta(hours=1)  # AWS refuses requests from a clock 15 minutes out


class Broker:
    def __init__(self, spec: BraketAws, store: Store) -> None:
        self.spec, self.store = spec, store
        self._services: dict[str | None, Service] = {}

    def service(self, region: str | None = None) -> Service:
        region = region or self.spec.device.split(":")[3] or self.spec.region
        if region not in self._services:
            service = Service(self.spec.profile, region)
            self._services |= {region: service, service.region: service}
        return self._services[region]

    def send(self, task: Task, action: str) -> None:
        """Submit a new task. The caller holds the lock and has checked the cap."""
        # Ctrl-C reaches only the main thread, so it cannot part a request from its record.
        with ThreadPoolExecutor(1) as worker:
            try:
                patiently(
                    lambda: worker.submit(self._send_once, task, action).result(),
                    again=lambda error: error.refused,
                )
            except AwsError as error:
                if error.refused:
                    raise
                self.say(f"no answer to task {task.id}, so searching for it ({error})")
                self.confirm(task)

    def _send_once(self, task: Task, action: str) -> None:
        service = self.service(task.region)
        service.pace("create")
        self.store.save(task)
        try:
            arn = service.create(task, action)
        except AwsError as error:
            if error.refused:
                self.store.discard(task)
            raise
        self.store.save(replace(task, state="submitted", arn=arn))

    def find(self, task: Task) -> bool:
        """Search once for an unconfirmed task, and record it if it is there. Needs the lock."""
        since = datetime.fromisoformat(task.created) - _CLOCK_SKEW
        if arn := self.service_of(task).search(task, since):
            self.store.save(replace(task, state="submitted", arn=arn))
        return arn is not None

    def confirm(self, task: Task) -> None:
        """Search until an unconfirmed task shows, or stop the run. Needs the lock."""
        deadline = datetime.fromisoformat(task.created).timestamp() + self.spec.search_seconds
        while not self.find(task):
            if (left := deadline - time.time()) <= 0:
                raise RunStopped(explain_unconfirmed(task))
            time.sleep(min(left, self.spec.search_seconds / 20))

    def wait(self, tasks: list[Task]) -> list[Task]:
        """Collect tasks as they end, showing the queue, and return their final records."""
        pause, shown = 0.05, ""
        while True:
            statuses = [self.poll(task) for task in tasks if self.store.tasks[task.id].is_open]
            waiting = [status for status in statuses if status["status"] not in _FINAL]
            if tasks and (line := _progress(len(tasks), waiting)) != shown:
                self.say(shown := line)
            if not waiting:
                return [self.store.tasks[task.id] for task in tasks]
            time.sleep(pause)
            pause = min(pause * 1.5, 60)

    def poll(self, task: Task) -> dict[str, Any]:
        """Braket's word on a submitted task. One that has ended is downloaded and recorded."""
        status = self.service_of(task).status(task.arn) or {
            # Braket forgets a task after 90 days, but its results stay in S3.
            "status": "COMPLETED",
            "outputS3Directory": f"{task.prefix}/{task.arn.rpartition('/')[2]}",
        }
        if status["status"] in _FINAL:
            try:
                self._collect(task, status)
            except (KeyError, TypeError, ValueError) as error:
                raise _unreadable(task, f"are not as expected ({error!r})") from None
        return status

    def _collect(self, task: Task, status: dict[str, Any]) -> None:
        state, folder = status["status"].lower(), status["outputS3Directory"]
        s3_read = partial(self.service_of(task).read, task.bucket)
        top = s3_read(f"{folder}/results.json") or {}
        successful = status.get("numSuccessfulShots")
        shots = successful if successful and len(task.keys) == 1 else task.shots
        entries: list[Any] = [None] * len(task.keys)
        if top:
            with ThreadPoolExecutor(DOWNLOADS) as pool:
                entries = read_entries(top, lambda f: s3_read(f"{folder}/{f}"), shots, pool.map)
        by_key = dict(zip(task.keys, entries, strict=True))
        results = {key: entry for key, entry in by_key.items() if isinstance(entry, dict)}
        returned = sum(sum(entry["counts"].values()) for entry in results.values())
        if None in entries and (state == "completed" or returned < (successful or 0)):
            raise _unreadable(task, f"are missing from s3://{task.bucket}/{folder}")

        absent = Failure(status.get("failureReason") or state)
        failures = {key: entry or absent for key, entry in by_key.items() if key not in results}
        usd = _bill(task, top, successful or returned) if results else 0.0
        # Whether Braket bills failed work is not documented, so the cap assumes that it does.
        known = task.minute_usd or (state == "cancelled" and not results)
        record = replace(
            task,
            state=state,
            usd=usd,
            held_usd=usd if known else task.held_usd,
            failures={key: failure.reason for key, failure in failures.items()},
            retryable=all(failure.retryable for failure in failures.values()),
        )
        self.store.save(record, results)

    def say(self, line: str) -> None:
        print(f"{self.spec.name}: {line}", file=sys.stderr, flush=True)

    def service_of(self, task: Task) -> Service:
        service = self.service(task.region)
        if service.account != task.account:  # which would make it look as if it did not exist
            raise RunStopped(
                f"task {task.id} was sent from AWS account {task.account}, and these credentials "
                f"belong to {service.account}. Use a `profile` of the first until it is collected."
            )
        return service


def _bill(task: Task, top: dict[str, Any], shots: int) -> float:
    if not task.minute_usd:
        return task.task_usd + shots * task.shot_usd
    seconds = top["additionalMetadata"]["simulatorMetadata"]["executionDuration"] / 1000
    return task.minute_usd * max(seconds, task.min_seconds) / 60


def _progress(total: int, waiting: list[dict[str, Any]]) -> str:
    line = f"{total - len(waiting)} of {counted(total, 'task')} ended"
    for state, tasks in Counter(status["status"] for status in waiting).items():
        line += f", {tasks} {state.lower()}"
    places = [status.get("queueInfo", {}).get("position", "None") for status in waiting]
    if place := next((place for place in places if place != "None"), None):
        line += f", the first at place {place} in the queue. You can stop, and run again later"
    return line


def explain_unconfirmed(task: Task) -> str:
    return (
        f"task {task.id} ({dollars(task.held_usd)}) may or may not have "
        "reached Braket, and search does not show it. It stays reserved against the cap and is not "
        "sent again. Run again later, which searches again, or look in the Braket console in "
        f"{task.region} for a task of {task.created[:19]} UTC tagged qmlbench={task.token}. "
        f"If there is none: `qmlbench tasks STUDY settle --not-sent {task.id}`. "
        f"If there is: `qmlbench tasks STUDY settle --found {task.id} ARN`."
    )


def _unreadable(task: Task, fault: str) -> RunStopped:
    return RunStopped(
        f"the results of {task.arn} {fault}. It is not sent again. Run again once that is put "
        f"right, or give them up with `qmlbench tasks STUDY settle --lost {task.id}`."
    )
