"""Whole commands, start-up included, each in a new folder and timed once (short ones, best of 3).
The yardstick is a dry run of a Snakefile with one job. The simulator's compiled code is already
cached."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import yaml

from benchmarks.harness import Row, best_time

YARDSTICK = "Snakemake dry run"


def measure() -> Iterator[Row]:
    with _folder() as command:
        Path(command.folder, "Snakefile").write_text("rule all:\n    shell: 'true'\n")
        dry_run = best_time(lambda: command("--dry-run", module="snakemake"), repeats=3, budget=9)

    with _folder() as command:
        yield Row("`plan` of a new study", command("plan"), YARDSTICK, dry_run, 0.5)
        two_cores = command("run", "--cores", "2")
        yield Row("The default study, 2 cores", two_cores, target=90)
        for work, name in (("`plan` again", "plan"), ("A run with nothing to do", "run")):
            seconds = best_time(lambda name=name: command(name), repeats=3, budget=9, warm=False)
            yield Row(work, seconds, YARDSTICK, dry_run, 0.5)
    with _folder() as command:
        one_core = command("run", "--cores", "1")
        yield Row("The same study, 2 cores", two_cores, "1 core", one_core, 1.7)
        # Every job starts, loads its inputs and pieces and writes its output, but computes nothing.
        for output in Path(command.folder).glob("results/*/*.*"):
            output.unlink()
        overhead = command("run", "datasets", "circuits", "fit", "baselines", "--cores", "1")
        overhead += sum(command(module=f"qmlbench.study.stages.{s}") for s in ("costs", "report"))
        note = "Every job again with its finished runs kept, and the last two stages' imports"
        yield Row("Its overhead on 1 core, at most 20%", overhead, target=0.2 * one_core, note=note)

    with _folder(_wide_study()) as command:
        seconds = command("run", "--dry-run")
        yield Row("Dry run of 100 datasets and 20 models", seconds, YARDSTICK, dry_run, 0.1)


class Command:
    """Runs a command in a folder, and returns its seconds."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def __call__(self, *arguments: str, module: str = "qmlbench") -> float:
        start = perf_counter()
        command = [sys.executable, "-m", module, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        return perf_counter() - start


@contextmanager
def _folder(study: dict[str, Any] | None = None) -> Iterator[Command]:
    with TemporaryDirectory() as folder:
        if study:
            Path(folder, "study.yaml").write_text(yaml.safe_dump(study))
        yield Command(folder)


def _wide_study() -> dict[str, Any]:
    families = ["two_curves", "hidden_manifold", "linearly_separable", "hyperplanes"]
    encodings = ["zz", "iqp", "angle", "reuploading", "heisenberg"]
    models = [
        *(
            {"kind": f"{k}_kernel", "encoding": e}
            for k in ("fidelity", "projected")
            for e in encodings
        ),
        *(
            {"kind": kind}
            for kind in ("swap_kernel", "variational", "data_reuploading", "constant")
        ),
        *({"kind": kind} for kind in ("logistic", "knn", "rbf_svm", "random_forest", "mlp")),
        {"kind": "boosted_trees"},
    ]
    return {
        "datasets": {
            f"d{i}": {"kind": families[i % 4], "features": 3 + i % 5, "seed": i} for i in range(100)
        },
        "models": {f"m{i}": model for i, model in enumerate(models)},
    }
