"""A model as it enters a study: its backend, its budgets and its trials on each dataset."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.core.budgets import BudgetOverrides
from qmlbench.core.errors import InputError
from qmlbench.core.hashing import digest
from qmlbench.core.seeds import derive_seed
from qmlbench.datasets import Data, Dataset
from qmlbench.models.base import Run
from qmlbench.study.schema import Study
from qmlbench.study.search import Search, plan_search, search_space
from qmlbench.tasks import TASKS

MAX_COPIES = 10**11  # of one state, where a training size counts them


class Budget(NamedTuple):
    train_size: int
    shots: int | None


@dataclass(frozen=True)
class Subject:
    """A dataset as it enters a study. `key` hashes all that its rows depend on."""

    name: str
    spec: Dataset
    data: Data
    key: str


class Contender:
    def __init__(self, study: Study, name: str, code: str) -> None:
        self.name = name
        self.settings = study.settings
        self.model = study.model(name)
        found = study.backend_of(name, self.model)
        self.backend_name = found[0] if found else None
        self.backend = found[1] if found else None
        self.stage = "fit" if self.model.side == "quantum" else "baselines"
        self._searches: dict[str, Search] = {}
        backend = self.backend and self.backend.fingerprint(self.backend.unkeyed)
        self._key = digest(code, self.settings.seed, self.model.features, backend)
        self._model_key = digest(
            self.model.fingerprint({"backend", "datasets", *BudgetOverrides.model_fields}),
            self.settings.model_dump(include={"trials", "folds", "match_on"}),
        )

    @property
    def paid(self) -> BraketAws | None:
        """Its backend, if that spends real money."""
        return self.backend if isinstance(self.backend, BraketAws) else None

    def most_runs(self, dataset: Dataset) -> int:
        """Known before the dataset is read."""
        shots = len(self._chosen("shots", dataset)) if self.model.takes_shots else 1
        return (
            self._chosen("replicates", dataset) * len(self._chosen("train_sizes", dataset)) * shots
        )

    def replicates(self, subject: Subject) -> int:
        return self._chosen("replicates", subject.spec)

    def budgets(self, subject: Subject) -> list[Budget]:
        """In ascending order of training size."""
        most = (
            subject.data.max_train_size if TASKS[subject.data.task].sizes_are_rows else MAX_COPIES
        )
        sizes: list[int] = self._chosen("train_sizes", subject.spec)
        if sizes is subject.spec.train_sizes and max(sizes) > most:
            raise InputError(
                f"train_sizes asks for {max(sizes)} rows, and only {most} are left once the test "
                "and validation rows are set aside. Lower it."
            )
        sizes = sorted({min(size, most) for size in sizes})
        return [Budget(size, shots) for size in sizes for shots in self._shot_counts(subject)]

    def run(self, subject: Subject, budget: Budget, replicate: int = 0) -> Run:
        data = subject.data
        return Run(
            task=data.task,
            features=min(data.features, self.model.features or data.features),
            classes=len(data.classes),
            train_size=budget.train_size,
            shots=budget.shots,
            seed=derive_seed("run", self.settings.seed, replicate),
            backend=self.backend or "native",
            angles=data.angles,
            facts=data.facts,
        )

    def search(self, run: Run) -> Search:
        """The same trials serve every replicate."""
        model = TASKS[run.task].form_of(self.model)
        space = search_space(model, run)
        if (key := json.dumps([run.task, space])) not in self._searches:
            trials, seed = self.settings.trials, self.settings.seed
            self._searches[key] = plan_search(model, space, trials, seed)
        return self._searches[key]

    def measurement_key(self, subject: Subject, measurement: str) -> str:
        return digest(self._key, subject.key, measurement)

    def runs_key(self, subject: Subject, search: Search) -> str:
        return digest(self._key, subject.key, self._model_key, search.space)

    def _chosen(self, setting: str, dataset: Dataset) -> Any:
        """The model's value, else the dataset's, else the study's."""
        levels = (self.model, dataset, self.settings)
        return next(value for level in levels if (value := getattr(level, setting)) is not None)

    def _shot_counts(self, subject: Subject) -> list[int | None]:
        if not self.model.takes_shots:
            return [None]
        counts = self._chosen("shots", subject.spec)
        if (self.paid or TASKS[subject.data.task].holds_copies) and self.model.shots is None:
            return [shots for shots in counts if shots] or counts
        return counts
