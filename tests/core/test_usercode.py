import sys

import pytest

from qmlbench.core.errors import InputError
from qmlbench.core.spec import Origin, Spec, reading
from qmlbench.core.usercode import Reference, load_reference


class Named(Spec):
    function: Reference


def test_a_file_imports_its_neighbours_and_their_edits_count(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text("import numpy\ndef f():\n import aide\n return aide.N\n")
    (tmp_path / "aide.py").write_text("N = 1\n")
    with reading(origin := Origin(tmp_path)):
        spec = Named.parse({"function": "mine.py:f"})
    assert load_reference(spec.function)() == 1
    assert {path.name for path in origin.files} == {"mine.py", "aide.py"}
    before = spec.fingerprint()
    (tmp_path / "aide.py").write_text("N = 2\n")
    assert spec.fingerprint() != before


def test_a_syntax_error_names_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\ndef f(:\n")
    with reading(Origin(tmp_path)), pytest.raises(InputError, match=r"mine\.py, line 2"):
        Named.parse({"function": "mine.py:f"})
