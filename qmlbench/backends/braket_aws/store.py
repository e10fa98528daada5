"""The folder of paid tasks and their results. docs/qpu.md describes its format."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from qmlbench.backends.braket_aws.keys import Order
from qmlbench.core.errors import RunStopped
from qmlbench.core.files import write_atomically

FORMAT = 1

State = Literal["unconfirmed", "submitted", "completed", "failed", "cancelled", "not_sent", "lost"]
OPEN = ("unconfirmed", "submitted")


class DamagedFile(RunStopped):
    """A file of the store cannot be read."""


@dataclass(frozen=True)
class Task:
    """One request to Braket. It is on disk, as `unconfirmed`, before the request is sent."""

    id: str
    token: str  # the request's client token, its tag and its S3 prefix
    created: str
    study: str
    backend: str
    device: str
    region: str
    account: str
    bucket: str
    calibration: str
    shots: int  # for each circuit
    task_usd: float
    shot_usd: float
    minute_usd: float
    min_seconds: float
    usd: float  # the best knowledge of its bill
    held_usd: float  # the most that it can be billed, which is what counts against the cap
    keys: list[str]
    state: State = "unconfirmed"
    arn: str = ""
    failures: dict[str, str] = field(default_factory=dict)  # why a key got no result
    retryable: bool = True

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def prefix(self) -> str:
        return f"qmlbench/{self.token}"

    def measured(self, key: str) -> bool:
        return self.state in ("completed", "failed", "cancelled") and key not in self.failures


class Store:
    """A view of the folder as of the last `refresh`. Reading needs no lock and writes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tasks: dict[str, Task] = {}
        self._holders: defaultdict[str, list[str]] = defaultdict(list)
        self.refresh()

    def refresh(self) -> None:
        if (self.folder / "format.json").exists():
            found = self._read("format.json").get("format")
            if found != FORMAT:
                raise RunStopped(
                    f"the paid results in {self.folder} have format {found}, and this release "
                    f"reads format {FORMAT}. Upgrade qmlbench."
                )
        for path in (self.folder / "tasks").glob("[!.]*.json"):
            if path.stem not in self.tasks or self.tasks[path.stem].is_open:
                self._load(path)
        for task in list(self.tasks.values()):
            if task.state == "unconfirmed" and not self._record(task).exists():
                self._forget(task)

    def lock(self) -> FileLock:
        """Held to spend or settle. The system releases it when its holder dies."""
        if not (self.folder / "format.json").exists():
            for part in ("tasks", "results"):  # first, so that the next write makes them durable
                (self.folder / part).mkdir(parents=True, exist_ok=True)
            self.write("format.json", {"format": FORMAT})
        return FileLock(self.folder / "lock")

    def keys_of(self, order: Order) -> list[str]:
        """The key of each row: the one that it was bought under, if it was."""
        return [next(filter(self.history, keys), keys[0]) for keys in order.keys]

    def history(self, key: str) -> list[Task]:
        """The tasks that were sent, or may have been, for a measurement."""
        tasks = (self.tasks[name] for name in self._holders.get(key, ()))
        return [task for task in tasks if task.state != "not_sent"]

    def source(self, key: str) -> Task | None:
        """The task that holds the measurement's result."""
        return next((task for task in self.history(key) if task.measured(key)), None)

    def lacks(self, order: Order) -> bool:
        return not all(map(self.source, self.keys_of(order)))

    def awaited(self, keys: Iterable[str]) -> list[Task]:
        """The open tasks that may yet deliver any of `keys`."""
        tasks = {task.id: task for key in keys for task in self.history(key) if task.is_open}
        return list(tasks.values())

    def to_buy(self, keys: list[str]) -> list[int]:
        """The rows that are neither stored nor on their way, one for each distinct key."""
        rows = {key: row for row, key in enumerate(keys)}
        return [row for key, row in rows.items() if not (self.source(key) or self.awaited([key]))]

    def results(self, task: Task) -> dict[str, dict[str, Any]]:
        return self._read(f"results/{task.id}.json")

    def save(self, task: Task, results: dict[str, dict[str, Any]] | None = None) -> Task:
        if results:  # first, so that no record ever points to results that are not there
            self.write(f"results/{task.id}.json", results)
        self.write(f"tasks/{task.id}.json", vars(task))
        self._remember(task)
        return task

    def discard(self, task: Task) -> None:
        """Drop the record of a request that Braket refused."""
        self._record(task).unlink()
        self._forget(task)

    def write(self, name: str, content: Any) -> None:
        try:
            with write_atomically(self.folder / name, durable=True) as file:
                file.write(json.dumps(content, separators=(",", ":")).encode() + b"\n")
        except OSError as error:
            raise RunStopped(
                f"cannot write to {self.folder}: {error.strerror}. Put that right and run again: "
                "tasks that were sent are picked up, not sent again."
            ) from None

    def _record(self, task: Task) -> Path:
        return self.folder / "tasks" / f"{task.id}.json"

    def _load(self, path: Path) -> None:
        try:
            self._remember(Task(**json.loads(path.read_bytes())))
        except FileNotFoundError:
            pass  # discarded by another process since the folder was listed
        except (OSError, ValueError, TypeError) as error:
            raise _damaged(path, error) from None

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise _damaged(self.folder / name, error) from None

    def _remember(self, task: Task) -> None:
        if task.id not in self.tasks:
            for key in task.keys:
                self._holders[key].append(task.id)
        self.tasks[task.id] = task

    def _forget(self, task: Task) -> None:
        for key in self.tasks.pop(task.id).keys:
            self._holders[key].remove(task.id)


def _damaged(path: Path, error: Exception) -> DamagedFile:
    return DamagedFile(
        f"cannot read {path} ({error}). It records paid work, so nothing is bought in its place. "
        "Restore it from a backup; `qmlbench tasks STUDY settle` downloads results again."
    )
