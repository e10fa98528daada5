"""The commands as a user has them: from a built wheel, in an empty folder."""

import os
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.workflow.folder import CHECKOUT, Folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment in which the wheel's contents shadow the checkout."""
    site = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", site]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    zipfile.ZipFile(next(site.glob("*.whl"))).extractall(site)
    return os.environ | {"PYTHONPATH": str(site)}


def test_the_default_study_plans_from_the_wheel(installed, tmp_path):
    printed = Folder(tmp_path).call("plan", env=installed)
    assert installed["PYTHONPATH"] in printed
    assert "breast_cancer" in printed
    assert not (tmp_path / "results").exists()


def test_init_plan_and_run(installed, tmp_path):
    folder = Folder(tmp_path)
    table = CHECKOUT / "data" / "breast_cancer.csv"
    folder.call("init", "--data", table, "--label", "Diagnosis", env=installed)
    assert "zz_kernel" in folder.call("plan", env=installed)
    assert "exists" in folder.call("init", status=2, env=installed)

    study = yaml.safe_load((tmp_path / "study.yaml").read_text())
    folder.write(study | {"replicates": 2, "trials": 2, "models": {"svm": {"kind": "rbf_svm"}}})
    assert "index.html" in folder.call("run", env=installed)
    assert folder.table("scores").test_error.min() < 0.1
