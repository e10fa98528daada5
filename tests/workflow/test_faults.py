"""After any interruption, running again gives what an undisturbed run gives."""

import os
import random
import resource
import signal
import time

import pytest

from tests.workflow.folder import Folder, assert_same, kill, redone, small_study

FLAKY = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Flaky(GaussianNB):
    def fit(self, X, y):
        if Path("broken").exists():
            raise FloatingPointError("it blew up")
        return super().fit(X, y)
"""

DOOMED = """
import os
from sklearn.dummy import DummyClassifier

class Doomed(DummyClassifier):
    def fit(self, X, y):
        os.kill(os.getpid(), 9)
"""


def wait_for(process, text):
    for line in process.stdout:
        if text in line:
            return


def test_a_failing_model_is_shown_and_never_cached(finished):
    (finished.path / "flaky.py").write_text(FLAKY)
    (finished.path / "broken").touch()
    study = small_study()
    study["models"]["flaky"] = {"kind": "sklearn", "estimator": "flaky.py:Flaky"}
    finished.write(study)
    printed = finished.call("run", status=3)
    assert "it blew up" in printed
    assert "Traceback (most" not in printed
    scores = finished.table("scores")
    assert set(scores.query("status == 'failed'").model) == {"flaky"}
    assert scores.query("model == 'flaky'").test_error.to_numpy() == pytest.approx(0.5, abs=0.02)

    (finished.path / "broken").unlink()
    finished.call("run", "costs")
    assert set(finished.table("scores").status) == {"ok"}


def test_a_job_that_is_killed_takes_no_other_with_it(tmp_path):
    (tmp_path / "doomed.py").write_text(DOOMED)
    models = {"doomed": {"kind": "sklearn", "estimator": "doomed.py:Doomed"}, "knn": "knn"}
    folder = Folder(tmp_path, small_study(models=models))
    assert "ended abruptly" in folder.call("run", "--cores", 1, status=1)
    assert [path.name[:3] for path in tmp_path.glob("results/baselines/*.zip")] == ["knn"]


def test_an_early_interrupt_is_not_taken_for_a_crash(tmp_path):
    process = Folder(tmp_path, small_study()).start("run")
    wait_for(process, "datasets: curves")
    time.sleep(0.3)  # the job is waiting for the libraries to load
    kill(process, signal.SIGINT)
    assert "ended abruptly" not in process.communicate(timeout=60)[0]


def test_twenty_kills_and_an_interrupt(undisturbed, tmp_path):
    folder, rng = Folder(tmp_path, small_study()), random.Random(0)
    kept = {}
    for point in range(21):
        process = folder.start("run", "costs", "--cores", 2)
        if point % 4:  # while a piece or a table is being written
            files = len(list(tmp_path.rglob("*.npz"))) + len(list(tmp_path.rglob("*.parquet")))
            while process.poll() is None and files == sum(
                len(list(tmp_path.rglob(pattern))) for pattern in ("*.npz", "*.parquet")
            ):
                time.sleep(0.005)
        else:
            wait_for(process, "Execute")
            time.sleep(rng.uniform(0, 1.5))
        kill(process, signal.SIGINT if point == 10 else signal.SIGKILL)
        process.communicate(timeout=60)
        assert kept.items() <= folder.pieces().items()
        kept = folder.pieces()
    folder.call("run", "costs")
    assert kept.items() <= folder.pieces().items()
    assert_same(folder.results(), undisturbed.results())


def test_a_full_disk(undisturbed, finished):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    for output in [*finished.path.glob("results/fit/*.zip"), *finished.path.rglob(".costs-*")]:
        output.unlink()
    before = finished.pieces()
    finished.call("plan")
    printed = finished.call("run", "costs", status=1, preexec_fn=fill_disk)
    assert "Finished work is kept" in printed
    finished.call("run", "costs")
    assert finished.pieces() == before
    assert_same(finished.results(), undisturbed.results())


def test_truncated_files(undisturbed, finished):
    piece = next(finished.path.glob("results/fit/pieces/*/*.npz"))
    patterns = ["results/fit/*.zip", "results/datasets/*", "reports/*/tables/scores.parquet"]
    for path in [piece, *(next(finished.path.glob(pattern)) for pattern in patterns)]:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    before = finished.pieces()
    finished.call("run", "costs")
    assert redone(before, finished.pieces()) == {"fit"}
    assert len(before.items() - finished.pieces().items()) == 1
    assert_same(finished.results(), undisturbed.results())


def test_a_second_run_in_the_folder_is_refused(tmp_path):
    folder = Folder(tmp_path, small_study())
    first = folder.start("run", "baselines")
    try:
        wait_for(first, "Execute")
        kill(first, signal.SIGSTOP)
        assert "another run is using this folder" in folder.call("run", status=2)
        kill(first, signal.SIGCONT)
        first.communicate(timeout=300)
    finally:
        kill(first)
    assert first.returncode == 0


def test_names_stay_text(tmp_path):
    odd = "../$(touch pwned) <script>alert('x')</script> \"é\" {a}"
    rows = "".join(f"{i % 7},{i / 9},{'<b>$1' if i % 7 > 3 else '=cmd()'}\n" for i in range(80))
    path = tmp_path / "dossier d'été $(touch pwned)"
    dataset = {"kind": "file", "path": "mes données.csv", "label": "$(id)"}
    study = small_study(name=odd, datasets={odd: dataset}, models={odd: {"kind": "knn"}})
    folder = Folder(path, study)
    (path / "mes données.csv").write_text(f"<i>,../b,$(id)\n{rows}", "utf-8")
    assert "\\xe9" in folder.call("run", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert not list(tmp_path.rglob("pwned"))
    assert list(tmp_path.iterdir()) == [path]
    assert set(folder.table("predictions").label) == {"<b>$1", "=cmd()"}
    assert set(folder.table("scores").model) == {odd}
    assert "<script>alert" not in next(path.glob("reports/*/index.html")).read_text("utf-8")
