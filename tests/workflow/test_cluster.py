import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.workflow.folder import Folder, assert_same, small_study

# This Slurm has no accounting database, and nobody to spare from frequent polling.
PRIVATE_SLURM = [
    *("--slurm-no-account", "--slurm-status-command", "squeue", "--retries", "0"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
    *("--default-resources", "slurm_partition=test"),
]


@pytest.mark.skipif(os.geteuid() or not shutil.which("slurmctld"), reason="needs root and Slurm")
def test_slurm_gives_the_results_of_a_local_run(undisturbed, tmp_path):
    beside_slurm = ["unshare", "--net", "--mount", "bash", Path(__file__).with_name("slurm.sh")]
    folder = Folder(tmp_path, small_study(), [*beside_slurm, sys.executable, "-m", "qmlbench"])
    printed = folder.call("run", "costs", "--profile", "slurm", *PRIVATE_SLURM)
    assert printed.count("has been submitted with SLURM jobid") == 4
    assert_same(folder.results(), undisturbed.results())
