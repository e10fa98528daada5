"""Checks a whole study, and divides it into jobs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qmlbench.core.budgets import BudgetOverrides
from qmlbench.core.errors import InputError, at
from qmlbench.core.hashing import digest, file_digest
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.descriptions import describe_dataset, describe_forecast, describe_model
from qmlbench.study.forecast import Forecast, Forecaster
from qmlbench.study.layout import job_output, pieces_folder, report_folder
from qmlbench.study.plan import Job, Plan
from qmlbench.study.schema import Study
from qmlbench.tasks import TASKS, Task

MAX_PAIRINGS = 10_000  # datasets times models, which bounds the jobs
MAX_TRAIN_SIZE = 100_000
MAX_RUNS = 1_000_000
JOB_SECONDS = 120  # a model's datasets share a job until it is worth its start-up and queueing


@dataclass(frozen=True)
class Share:
    """One dataset's part in a model's job of some stage."""

    dataset: str
    key: str
    pieces: list[str]
    seconds: float
    memory_mb: int


def make_plan(given: dict[str, Any], study_file: Path, code: dict[str, str]) -> Plan:
    with at(str(study_file)):
        study = Study(given, study_file)
        planner = Planner(study, code)
        resolved = study.resolved()
        jobs = planner.jobs()
        forecasts = [planner.forecast_row(name) for name in study.models]
    files = {str(path): file_digest(path) for path in sorted(study.origin.files)}
    models = {name: planner.model_row(name) for name in study.models}
    key = digest([job.output for job in jobs], resolved, list(study.datasets), code["report"])[:16]
    report = report_folder(study.settings.name)
    tables = Job(
        "costs",
        str(report / f".costs-{key}"),
        "costs and verdicts",
        inputs=[job.output for job in jobs if job.stage != "circuits"],
        seconds=10 + 0.005 * planner.runs,
        memory_mb=1500 + planner.runs // 20,
    )
    seconds = 10 + 5 * len(study.datasets)
    page = Job("report", str(report / f".report-{key}"), "report", [tables.output], seconds=seconds)
    return Plan(
        str(study_file.absolute()),
        given,
        resolved,
        files,
        code,
        [*jobs, tables, page],
        planner.datasets,
        models,
        forecasts,
    )


def largest_train_size(study: Study, dataset: str) -> int:
    """Over every model that runs on the dataset."""
    inherited = study.datasets[dataset].train_sizes or study.settings.train_sizes
    users = [model for name, model in study.models.items() if dataset in study.datasets_of(name)]
    return max((max(model.train_sizes or inherited) for model in users), default=0)


class Planner:
    def __init__(self, study: Study, code: dict[str, str]) -> None:
        self.study, self.code = study, code
        if (pairings := len(study.dataset_names) * len(study.settings.models)) > MAX_PAIRINGS:
            raise InputError(
                f"{pairings:,} pairs of dataset and model pass the limit of {MAX_PAIRINGS:,}. "
                "Split the study."
            )
        self.contenders = {name: Contender(study, name, code["runs"]) for name in study.models}
        self.datasets: dict[str, dict[str, Any]] = {}
        self.runs = sum(
            contender.most_runs(study.datasets[dataset])
            for name, contender in self.contenders.items()
            for dataset in study.datasets_of(name)
        )
        if self.runs > MAX_RUNS:
            raise InputError(f"{self.runs:,} runs pass the limit of {MAX_RUNS:,}. Split the study.")
        self._forecasters = {name: Forecaster(c) for name, c in self.contenders.items()}
        self._totals: dict[tuple[str, bool], Forecast] = {}  # by model, and whether it samples
        self._shares: dict[tuple[str, str], list[Share]] = {}  # by model and stage

    def jobs(self) -> list[Job]:
        """Every job before `costs`. Only one dataset is in memory at a time."""
        jobs = []
        for name in self.study.datasets:
            if users := [m for m in self.contenders if name in self.study.datasets_of(m)]:
                subject = self._load(name)
                for model in users:
                    with at(f"models.{model} on dataset {name}"):
                        self._add_runs(self.contenders[model], subject)
                output, memory = self.datasets[name]["output"], 10 * subject.data.X.nbytes >> 20
                jobs.append(Job("datasets", output, name, datasets=[name], memory_mb=2000 + memory))
        measuring: dict[tuple[str, str], str] = {}
        for stage in ("circuits", "fit", "baselines"):
            for model in self.contenders:
                for shares in _batches(self._shares.get((model, stage), [])):
                    jobs.append(job := self._job(stage, model, shares, measuring))
                    if stage == "circuits":
                        measuring |= {(model, dataset): job.output for dataset in job.datasets}
        return jobs

    def model_row(self, name: str) -> dict[str, Any]:
        tasks = {self.datasets[d]["row"]["task"] for d in self.study.datasets_of(name)}
        return describe_model(self.study, self.contenders[name], tasks)

    def forecast_row(self, name: str) -> dict[str, Any]:
        exact, sampled = (self._totals.get((name, part), Forecast()) for part in (False, True))
        with at(f"models.{name}"):
            return describe_forecast(self.contenders[name], exact, sampled)

    def _load(self, name: str) -> Subject:
        spec, seed = self.study.datasets[name], self.study.settings.seed
        largest = largest_train_size(self.study, name)
        with at(f"datasets.{self.study.dataset_key(name)}"):
            if largest > MAX_TRAIN_SIZE and TASKS.get(spec.task or "", Task).sizes_are_rows:
                raise InputError(f"train_sizes passes the limit of {MAX_TRAIN_SIZE:,}. Lower it.")
            data = spec.load(seed, largest)
        settings = spec.fingerprint(set(BudgetOverrides.model_fields))
        checksum = data.checksum() if spec.opaque else None
        key = digest(settings, seed, data.rows, checksum, self.code["data"])
        subject = Subject(name, spec, data, key)
        self.datasets[name] = {
            "key": key,
            "checksum": checksum,
            "output": job_output("datasets", name, key),
            "largest_train_size": largest,
            "row": describe_dataset(self.study, subject, largest),
        }
        return subject

    def _add_runs(self, contender: Contender, subject: Subject) -> None:
        budgets, replicates = contender.budgets(subject), contender.replicates(subject)
        total, searches = Forecast(), {}
        for budget in budgets:
            forecast = self._forecasters[contender.name].of_run(subject, budget) * replicates
            part = contender.name, budget.shots is not None
            self._totals[part] = self._totals.get(part, Forecast()) + forecast
            total += forecast
            search = contender.search(contender.run(subject, budget))
            searches[id(search)] = search
        _check_memory(total.memory_bytes)

        def share(stage: str, keys: set[str], seconds: float) -> None:
            pieces = [str(pieces_folder(stage, key)) for key in sorted(keys)]
            key = digest(pieces, budgets, replicates)
            made = Share(subject.name, key, pieces, seconds, total.memory_mb)
            self._shares.setdefault((contender.name, stage), []).append(made)

        keys = {contender.runs_key(subject, search) for search in searches.values()}
        share(contender.stage, keys, total.fit_seconds)
        if measurements := {t.measurement for s in searches.values() for t in s.trials} - {None}:
            keys = {contender.measurement_key(subject, str(m)) for m in measurements}
            share("circuits", keys, total.measure_seconds)

    def _job(
        self, stage: str, model: str, shares: list[Share], measuring: dict[tuple[str, str], str]
    ) -> Job:
        datasets, paid = [share.dataset for share in shares], bool(self.contenders[model].paid)
        inputs = [self.datasets[name]["output"] for name in datasets]
        inputs += sorted({measuring[model, d] for d in datasets if (model, d) in measuring})
        more = f" and {len(datasets) - 3} more" if len(datasets) > 3 else ""
        return Job(
            stage,
            job_output(stage, model, digest(datasets, [share.key for share in shares]), paid=paid),
            f"{model} on {', '.join(datasets[:3])}{more}",
            inputs,
            model,
            datasets,
            [folder for share in shares for folder in share.pieces],
            sum(share.seconds for share in shares),
            max(share.memory_mb for share in shares),
            paid,
        )


def _batches(shares: list[Share]) -> Iterator[list[Share]]:
    batch: list[Share] = []
    for share in shares:
        batch.append(share)
        if share is shares[-1] or sum(member.seconds for member in batch) >= JOB_SECONDS:
            yield batch
            batch = []


def _check_memory(needed: int) -> None:
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > machine:
        raise InputError(
            f"it needs about {needed / 2**30:,.0f} GiB of memory. Lower `train_sizes`."
        )
