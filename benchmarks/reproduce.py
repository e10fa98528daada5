"""Reproduces Bowles, Ahmed and Schuld 2024 on their own datasets.

    python -m benchmarks.reproduce refit DATA WORK     five refits at the published settings
    python -m benchmarks.reproduce search DATA WORK    the whole protocol, on 2 and 4 features
    python -m benchmarks.reproduce controls DATA WORK  refits with the published code's quirks
    python -m benchmarks.reproduce compare DATA WORK   the tables, from what has finished

DATA holds NAME_train.csv and NAME_test.csv for each dataset (no header, the label last), and
published.csv with the columns data, model, test_acc_mean, test_acc_sd, train_acc_mean and
best_hyperparams.
Each finished fit is saved in WORK, so a stopped command carries on where it was.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import warnings
from ast import literal_eval
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.reproduce_controls import as_published, has_control
from qmlbench import Meter
from qmlbench.core.files import write_atomically
from qmlbench.datasets import DATASETS, prepare, split
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.study.search import with_params

STUDY = yaml.safe_load((Path(__file__).parent.parent / "config" / "bowles.yaml").read_text())
REFITS = 5

# For each published model: its name in our study, and our names for its settings.
OURS = {
    "SVC": ("svc", {}),
    "IQPKernelClassifier": ("iqp_kernel", {"repeats": "encoding.repeats"}),
    "SeparableKernelClassifier": ("separable_kernel", {"encoding_layers": "encoding.repeats"}),
    "ProjectedQuantumKernel": (
        "projected_kernel",
        {"t": "encoding.time", "trotter_steps": "encoding.repeats"},
    ),
    "MLPClassifier": (
        "mlp",
        {"hidden_layer_sizes": "layers", "learning_rate_init": "learning_rate"},
    ),
    "TreeTensorClassifier": ("tree_tensor", {}),
    "DataReuploadingClassifier": ("data_reuploading", {"observable_type": "readout"}),
    "CircuitCentricClassifier": ("circuit_centric", {"n_input_copies": "copies"}),
    "QuantumKitchenSinks": ("kitchen_sinks", {"n_episodes": "episodes", "n_qfeatures": "width"}),
    "QuantumMetricLearner": ("metric_learner", {}),
    "SeparableVariationalClassifier": ("separable_variational", {"encoding_layers": "layers"}),
    "DressedQuantumCircuitClassifier": ("dressed", {}),
    "IQPVariationalClassifier": ("iqp_variational", {}),
}


def published(data: Path) -> pd.DataFrame:
    """The paper's results for the models that we have, with names and settings in our words."""
    with (data / "published.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] in OURS]
    rows.sort(key=lambda row: list(OURS).index(row["model"]))
    return pd.DataFrame(
        {
            "dataset": row["data"],
            "model": OURS[row["model"]][0],
            "params": _our_settings(row["best_hyperparams"], OURS[row["model"]][1]),
            "published": float(row["test_acc_mean"]),
            "published_sd": float(row["test_acc_sd"]),
            "published_train": float(row["train_acc_mean"]),
        }
        for row in rows
    )


def _our_settings(text: str, names: dict[str, str]) -> dict[str, Any]:
    settings = {}
    for name, value in (pair.split("=") for pair in text.split(";")):
        ours = {"n_layers": "layers", **names}.get(name, name)
        settings[ours] = value if value.isalpha() else literal_eval(value)
    if "readout" in settings:
        settings["readout"] = {"single": "one", "full": "all"}.get(settings["readout"], "half")
    return settings


def dataset_entry(data: Path, name: str) -> dict[str, Any]:
    files = {"path": f"{data}/{name}_train.csv", "test_path": f"{data}/{name}_test.csv"}
    return {"kind": "file", **files, "header": False, "label": -1, "validation_rows": 0}


def refit(
    data: Path, dataset: str, name: str, params: dict, seed: int, control: bool = False
) -> dict[str, Any]:
    """Fit on all training rows and score the test rows, as a study does with its winner."""
    table = DATASETS.parse(dataset_entry(data, dataset)).load(0, 240)
    rows = split(table, 0, 0)
    rotations = {"encoding.seed": seed} if name == "projected_kernel" else {}
    model = with_params(MODELS.parse(STUDY["models"][name]), params | rotations)
    model = as_published(model) if control else model
    shots = model.shots[0] if model.shots else None
    run = Run(table.task, table.features, len(table.classes), len(rows.train), shots, seed)
    features = prepare(table, rows.train, model.scaling)
    with Meter() as meter, warnings.catch_warnings(action="ignore"):
        fitted = model.fit(run, features(rows.train), table.y[rows.train], None)
        right = model.predict(run, fitted, features(rows.test)).values == table.y[rows.test]
    known = model.predict(run, fitted, features(rows.train)).values == table.y[rows.train]
    return {
        "accuracy": float(right.mean()),
        "train_accuracy": float(known.mean()),
        "cpu_seconds": meter.ledger.cpu_seconds,
        "step_limit": "step_limit" in model.remarks(fitted),
    }


def refit_all(data: Path, chosen: pd.DataFrame, folder: Path, control: bool = False) -> None:
    """Seed by seed, so that an unfinished run still covers every model and dataset."""
    for seed in range(REFITS):
        for dataset, model, params in chosen[["dataset", "model", "params"]].to_numpy():
            if not (path := folder / f"{dataset}.{model}.{seed}.json").exists():
                result = {"dataset": dataset, "model": model, "seed": seed}
                result |= refit(data, dataset, model, params, seed, control)
                with write_atomically(path) as file:
                    file.write(json.dumps(result).encode())
                print(result, flush=True)


def search(data: Path, work: Path, cores: int) -> None:
    """Search every grid with `qmlbench run`, then refit each winner five times."""
    # Every hyperplanes set has 10 features: its number counts the planes.
    names = [
        name for name in published(data).dataset.unique() if re.search(r"(?<!planes)_[24]$", name)
    ]
    study = STUDY | {"datasets": {name: dataset_entry(data, name) for name in names}}
    work.mkdir(parents=True, exist_ok=True)
    (work / "bowles.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    command = [sys.executable, "-m", "qmlbench", "run", "bowles.yaml", "--cores", str(cores)]
    subprocess.run(command, cwd=work, check=True)
    winners = pd.read_parquet(work / "reports/bowles/tables/scores.parquet")
    refit_all(data, winners.assign(params=winners.params.map(json.loads)), work / "searched")


def comparison(data: Path, folder: Path) -> pd.DataFrame:
    """A row per model: mean accuracies over the datasets that have results in `folder`.

    The rows for each dataset are written beside the folder, as CSV.
    """
    fits = pd.DataFrame(json.loads(path.read_text()) for path in folder.glob("*.json"))
    ours = fits.groupby(["dataset", "model"], as_index=False).agg(
        ours=("accuracy", "mean"),
        fits=("seed", "size"),
        cpu_seconds=("cpu_seconds", "sum"),
        ours_sd=("accuracy", "std"),
        ours_train=("train_accuracy", "mean"),
        step_limit=("step_limit", "sum"),
    )
    both = published(data).merge(ours)
    both["equal"] = np.isclose(both.ours, both.published, atol=1e-4)
    both.drop(columns="params").round(4).to_csv(folder.with_suffix(".csv"), index=False)
    table = both.groupby("model", sort=False).agg(
        datasets=("dataset", "size"),
        fits=("fits", "sum"),
        published=("published", "mean"),
        ours=("ours", "mean"),
        equal=("equal", "sum"),
        published_sd=("published_sd", "mean"),
        ours_sd=("ours_sd", "mean"),
        published_train=("published_train", "mean"),
        ours_train=("ours_train", "mean"),
        step_limit=("step_limit", "sum"),
        cpu_seconds=("cpu_seconds", "sum"),
    )
    table.insert(4, "difference", table.ours - table.published)
    return table.round(3).round({"cpu_seconds": 1})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["refit", "search", "controls", "compare"])
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("work", type=Path)
    parser.add_argument("--cores", type=int, default=1, help="for the search")
    given = parser.parse_args()
    if given.command == "refit":
        refit_all(given.data, published(given.data), given.work / "refitted")
    if given.command == "search":
        search(given.data, given.work, given.cores)
    if given.command == "controls":
        rows = published(given.data)
        rows = rows[list(map(has_control, rows.model, rows.params))]
        refit_all(given.data, rows, given.work / "controls", control=True)
    for folder in (given.work / name for name in ("refitted", "searched", "controls")):
        if folder.exists():
            print(f"\n{folder.name}\n{comparison(given.data, folder).to_string()}")
    if (costs := given.work / "reports/bowles/tables/costs.parquet").exists():
        seconds = pd.read_parquet(costs).groupby("model").cpu_seconds.sum()
        print(f"\nthe search took {seconds.sum():.0f} CPU seconds\n{seconds.round().to_string()}")


if __name__ == "__main__":
    main()
