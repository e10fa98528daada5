"""A user's working folder, driven through the real commands."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

CHECKOUT = Path(__file__).parents[2]
RUN = ["dataset", "model", "replicate", "train_size", "shots"]
COUNTED = ["phase", "labels", "circuits", "total_shots", "two_qubit_gates", "tasks"]


def small_study(**changes):
    return {
        "name": "small",
        "replicates": 2,
        "train_sizes": [12, 24],
        "shots": ["exact", 64],
        "trials": 3,
        "datasets": {"curves": {"kind": "two_curves", "features": 2, "test_rows": 100}},
        "models": {"zz": {"kind": "fidelity_kernel", "encoding": "zz"}, "svm": {"kind": "rbf_svm"}},
    } | changes


class Folder:
    def __init__(self, path, study=None, command=(sys.executable, "-m", "qmlbench")):
        self.path, self.command = Path(path), [*map(str, command)]
        self.path.mkdir(parents=True, exist_ok=True)
        if study:
            self.write(study)

    def write(self, study):
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True)
        (self.path / "study.yaml").write_text(text, "utf-8")

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*self.command, *map(str, arguments)],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )

    def call(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        try:
            output, _ = process.communicate(timeout=600)
        finally:
            kill(process)
        assert status is None or process.returncode == status, output
        return output

    def pieces(self):
        """When each finished piece of work was written."""
        found = self.path.glob("results/*/pieces/*/*.npz")
        return {str(path.relative_to(self.path)): path.stat().st_mtime_ns for path in found}

    def table(self, name):
        (path,) = self.path.glob(f"reports/*/tables/{name}.parquet")
        return pd.read_parquet(path)

    def results(self):
        """All that must repeat exactly: scores, predictions and counted costs."""
        return [self.table("scores"), self.table("predictions"), self.table("costs")[RUN + COUNTED]]


def assert_same(results, expected):
    for ours, theirs in zip(results, expected, strict=True):
        assert len(theirs)
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def redone(before, after):
    """The stages of the pieces that are new or were written again."""
    return {name.split("/")[1] for name, time in after.items() if before.get(name) != time}


def kill(process, how=signal.SIGKILL):
    try:
        os.killpg(process.pid, how)
    except ProcessLookupError:
        return
