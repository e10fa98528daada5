"""The `costs` stage: price every run, compare the models at matched error, write the tables."""

import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path
from textwrap import fill, indent
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from qmlbench.analysis.compare import compare
from qmlbench.analysis.prices import Pricing, price
from qmlbench.analysis.schemas import RUN
from qmlbench.analysis.sentences import headlines
from qmlbench.analysis.tables import as_frame, read_tables, write_parts, write_table
from qmlbench.core.ledger import Ledger
from qmlbench.study.layout import STATE
from qmlbench.study.pieces import Piece
from qmlbench.study.plan import Job, Plan
from qmlbench.study.plan_cache import versions
from qmlbench.study.stages.planned import planned_study

Rows = dict[str, list[dict[str, Any]]]


def run(plan: Plan, job: Job, threads: int) -> None:
    with FileLock(STATE / "report.lock"):  # a job may outlive the run that started it
        _clear(plan.report)
        _write_tables(plan, plan.report / "tables")
        answers = headlines(read_tables(plan.report / "tables"))
        summary = "".join(
            f"{dataset}\n{indent(fill(' '.join(sentences[:2]), 96), '  ')}\n\n"
            for dataset, sentences in answers.items()
        )
        Path(job.output).write_text(summary, "utf-8")


def _clear(report: Path) -> None:
    """Remove what an earlier version of the study left, its stamps first."""
    for stale in [*report.glob(".costs-*"), *report.glob(".report-*"), report / "index.html"]:
        stale.unlink(missing_ok=True)
    shutil.rmtree(report / "figures", ignore_errors=True)
    for table in (report / "tables").glob("*"):
        if table.suffix in (".parquet", ".csv", ".tex"):
            table.unlink()


def _write_tables(plan: Plan, folder: Path) -> None:
    study = planned_study(plan)
    settings, metadata = study.settings, {"study": plan.resolved, "versions": versions()}
    rows: Rows = defaultdict(list)
    rows["datasets"] = [planned["row"] for planned in plan.datasets.values()]
    rows["models"] = list(plan.models.values())

    def predictions() -> Iterator[pa.Table]:
        """The largest table goes to disk in parts, while the other rows collect."""
        for dataset, model, pieces in _results(plan):
            for piece in pieces:
                _add_run(rows, plan, settings.pricing, dataset, model, piece)
            if pieces := [piece for piece in pieces if len(piece.array)]:
                classes = plan.datasets[dataset]["row"]["classes"]
                yield _predictions(dataset, model, classes, pieces)

    write_parts(folder, "predictions", predictions(), metadata)
    if paid := [row for row in plan.forecasts if plan.models[row["model"]]["paid"]]:
        for row in paid:
            estimate = {key: row[key] for key in ("model", "usd", "certain")}
            rows["estimates"].append(estimate | {"backend": plan.models[row["model"]]["backend"]})
        backends = study.paid_backends
        # By id, since a renamed backend's tasks count against every backend on their device.
        tasks = {t["id"]: {"backend": name} | t for name, b in backends.items() for t in b.spend()}
        rows["spend"] = list(tasks.values())

    def losses_of(dataset: str) -> pd.DataFrame:
        path, only = folder / "predictions.parquet", [("dataset", "=", dataset)]
        return pq.read_table(path, columns=[*RUN, "row", "group", "loss"], filters=only).to_pandas()

    tables = {name: as_frame(name, found) for name, found in rows.items()}
    tables |= compare(
        tables["scores"],
        losses_of,
        tables["costs"],
        tables["datasets"],
        targets=settings.targets,
        parity_margin=settings.parity_margin,
        predictions_count=settings.predictions,
        pricing=settings.pricing,
        seed=settings.seed,
        models=tables["models"],
        diagnostics=tables.get("diagnostics"),
    )
    for name, table in tables.items():
        write_table(folder, name, table, metadata)


def _results(plan: Plan) -> Iterator[tuple[str, str, list[Piece]]]:
    """The runs of each dataset and model."""
    jobs = [job for job in plan.jobs if job.stage in ("fit", "baselines")]
    for job in sorted(jobs, key=lambda job: list(plan.models).index(job.model)):
        with zipfile.ZipFile(job.output) as bundle:
            for position, names in groupby(bundle.namelist(), lambda name: name.split("/")[0]):
                pieces = [Piece.read(BytesIO(bundle.read(name))) for name in names]
                yield job.datasets[int(position)], job.model, pieces


def _add_run(
    rows: Rows, plan: Plan, pricing: Pricing, dataset: str, model: str, piece: Piece
) -> None:
    facts, about = {"dataset": dataset, "model": model, **piece.facts}, plan.models[model]
    run = {column: facts[column] for column in RUN}
    ledgers, labels, records = facts.pop("ledgers"), facts.pop("labels"), facts.pop("records", {})
    quantum_mode = "hardware" if run["shots"] else "simulation"
    mode = quantum_mode if facts["side"] == "quantum" else "classical"
    rows["scores"].append(facts | {"mode": mode, "backend": about["backend"]})

    device = plan.resolved["backends"][about["backend"]]["device"] if about["paid"] else None
    for phase, ledger in ledgers.items():
        used = labels.get(phase, 0)
        cost = price(Ledger.from_json(ledger), pricing, mode=mode, labels=used, device=device)
        count = facts["test_rows"] if phase == "predict" else None
        rows["costs"].append(run | {"phase": phase, "predictions": count} | cost)

    for table, columns in records.items():
        for values in zip(*columns.values(), strict=True):
            rows[table].append(run | dict(zip(columns, values, strict=True)))


def _predictions(dataset: str, model: str, classes: list[str], pieces: list[Piece]) -> pa.Table:
    counts = [len(piece.array) for piece in pieces]
    run_of = np.repeat(np.arange(len(pieces)), counts)
    runs = [{"dataset": dataset, "model": model} | piece.facts for piece in pieces]
    table = {column: pa.array([run[column] for run in runs]).take(run_of) for column in RUN}

    def joined(field: str) -> np.ndarray:
        return np.concatenate([piece.array[field].ravel() for piece in pieces])

    def as_text(values: np.ndarray) -> pa.Array:
        return pa.array(classes).take(values) if classes else pa.array(values).cast(pa.string())

    widths = np.repeat([piece.array["scores"].shape[1] for piece in pieces], counts)
    scores = pa.ListArray.from_arrays(np.append(0, np.cumsum(widths)), joined("scores"))
    table |= {"scores": scores} | {name: joined(name) for name in ("row", "group", "loss")}
    return pa.table(table | {name: as_text(joined(name)) for name in ("label", "prediction")})
