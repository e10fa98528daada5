"""The page in a real browser."""

import pytest

from qmlbench.report import page, write_report
from tests.report.browser import CHROMIUM, inspect
from tests.report.studies import classical, quantum, write_study

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.mark.parametrize("study", ["full", "odd"])
def test_it_renders_whole_and_offline(study, full, odd):
    folder = {"full": full[0], "odd": odd}[study]
    laptop, phone, console = inspect(folder / "index.html")
    assert console == []
    for found in (laptop, phone):
        assert found["figures"] == len(list(folder.glob("figures/*-*.svg"))) > 5
        assert found["faults"] == []
        assert found["requests"] == []
        assert found["sideways"] == 0
        assert found["picked_out"] == ["series m0"]
    assert laptop["answers_end"] < 768


def test_the_first_screen_answers_for_twenty_datasets(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "DATASET_CHARTS", ())
    monkeypatch.setattr(page, "DATASET_LISTINGS", ())
    few = {"sizes": (16, 128), "speed": 2}
    learners = [quantum("zz_kernel", **few)[0], classical("rbf_svm", **few)]
    names = [f"hidden_manifold_{width}" for width in range(20)]
    write_study(tmp_path, dict.fromkeys(names, learners), targets=[0.2])
    laptop, phone, _ = inspect(write_report(tmp_path))
    assert len(laptop["lines_end"]) == 20 and max(laptop["lines_end"]) < 768
    assert phone["lines_end"][1] < 700
    for found in (laptop, phone):
        assert (found["marks"], found["sideways"]) == (2 * 20, 0)


def test_the_inspection_notices_faults(full, tmp_path):
    page = (full[0] / "index.html").read_text(encoding="utf-8")
    spoilt = '<img src="logo.png"><style>figure text { font-size: 30px !important }</style></body>'
    (tmp_path / "index.html").write_text(page.replace("</body>", spoilt), encoding="utf-8")
    laptop, _, console = inspect(tmp_path / "index.html")
    assert any("logo.png" in message for message in console)
    assert any("puts" in fault for fault in laptop["faults"])
