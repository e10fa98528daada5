"""What a user can do about tasks from outside a run. Nothing here buys anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from qmlbench.backends.braket_aws.broker import Broker, explain_unconfirmed
from qmlbench.backends.braket_aws.store import DamagedFile, Task
from qmlbench.core.errors import InputError


class Desk(Broker):
    def update(self) -> dict[str, str]:
        """Collect the tasks that have ended. Returns Braket's state of the others, by id."""
        states = {task.id: self.poll(task)["status"].lower() for task in self._in("submitted")}
        return {name: state for name, state in states.items() if self.store.tasks[name].is_open}

    def cancel(self) -> int:
        """Ask to cancel the tasks that have not started. Any that runs anyway is collected."""
        self.search()
        queued = [name for name, state in self.update().items() if state in ("created", "queued")]
        for name in reversed(queued):  # the last has the best chance of still waiting
            task = self.store.tasks[name]
            self.service_of(task).cancel(task.arn)
        return len(queued)

    def search(self) -> list[str]:
        """Search for the unconfirmed tasks. Returns what to do about each that does not show."""
        with self.store.lock():
            self.store.refresh()
            return [explain_unconfirmed(t) for t in self._in("unconfirmed") if not self.find(t)]

    def repair(self) -> None:
        """Download again any results whose file was damaged or deleted."""
        for task in self.store.tasks.values():
            try:
                if any(map(task.measured, task.keys)):
                    self.store.results(task)
            except DamagedFile:
                self.poll(task)

    def release(self, name: str) -> None:
        """Take the user's word that an unconfirmed task never arrived."""
        with self._settling(name, "unconfirmed") as task:
            if self.find(task):
                raise InputError(f"task {name} did reach Braket. It is recorded now: run again.")
            self.store.save(replace(task, state="not_sent", usd=0.0, held_usd=0.0))

    def adopt(self, name: str, arn: str) -> None:
        """Record the ARN that the user found for an unconfirmed task."""
        with self._settling(name, "unconfirmed") as task:
            status = self.service_of(task).status(arn)
            if not status or task.token not in status["outputS3Directory"]:
                raise InputError(f"{arn} is not task {name}, whose tag is qmlbench={task.token}.")
            self.store.save(replace(task, state="submitted", arn=arn))

    def write_off(self, name: str) -> None:
        """Give up on an open task. It stays charged, and its circuits may be bought again."""
        with self._settling(name, "unconfirmed", "submitted") as task:
            self.store.save(replace(task, state="lost"))

    @contextmanager
    def _settling(self, name: str, *states: str) -> Iterator[Task]:
        with self.store.lock():
            self.store.refresh()
            task = self.store.tasks[name]
            if task.state not in states:
                raise InputError(f"task {name} is {task.state}, so that does not apply to it.")
            yield task

    def _in(self, state: str) -> list[Task]:
        return [task for task in self.spec.charged(self.store) if task.state == state]
