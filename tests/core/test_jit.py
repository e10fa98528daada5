import os
import subprocess
import sys

import pytest

MODULE = """
from qmlbench.core.jit import compiled

@compiled("float64(float64)")
def double(x):
    return 2 * x

print(double(21.0), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_jobs_start_at_once_from_a_read_only_install(home_is_writable, tmp_path):
    # A file where a folder should go stops even root from writing there.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "installed.py").write_text(MODULE)
    home = tmp_path / ("home" if home_is_writable else "__pycache__")
    environment = os.environ | {"XDG_CACHE_HOME": str(home), "HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)

    def start():
        command = [sys.executable, "-c", "import installed"]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    at_once = [start() for _ in range(3)]
    assert [job.communicate()[0].split()[0] for job in at_once] == [b"42.0"] * 3
    assert start().communicate()[0].split() == [b"42.0", b"1" if home_is_writable else b"0"]
