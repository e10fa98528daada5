"""What the page says and links to, read back from its HTML."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from qmlbench.analysis.claims import verdict_label
from qmlbench.analysis.prices import PRICE_DATE
from qmlbench.analysis.sentences import answers
from qmlbench.core.errors import InputError
from qmlbench.report import write_report
from qmlbench.report.methods import methods
from qmlbench.report.results import Results
from tests.report.studies import ODD_DATASET, ODD_MODELS, classical, quantum, write_study


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.html = (folder / "index.html").read_text(encoding="utf-8")
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_it_opens_with_the_grid_and_the_answer(full):
    folder, tables = full
    text = Page(folder).text
    opening = text[: text.index("Error against cost")]
    for sentence in answers(tables)["flowers"].sentences():
        assert sentence in opening
    grid = opening[opening.rindex("In dollars") : opening.rindex("In training data")]
    dollars = tables["verdicts"].query("headline and currency == 'usd' and mode == 'hardware'")
    labels = [verdict_label(row.verdict, row.mode) for row in dollars.itertuples()]
    assert len(set(labels)) == 2
    assert re.search(f"slow.*fast.*flowers control.*{'.*'.join(labels)}", grid, re.DOTALL)


def test_it_states_data_failures_flags_and_spending(full):
    text = Page(full[0]).text
    for fact in (
        "built to favour the quantum model",
        "Left out the identifier column 'id'.",
        "failed runs: 3",
        "The loss diverged.",
        "hit the step limit in 24 of 24 runs",
        "C in 6 of 24 runs",
        "C = 10.0, scale = 0.5",
        "≤ $1,200.00$1,160.11",
        "Test error within each class",
        "Shots to resolve",
    ):
        assert fact in text


def test_methods_come_from_the_study(full):
    text = Page(full[0]).text
    for fact in (
        "2 quantum models and 2 classical models on 1 dataset",
        "size 16, 32, 64 and 128, in 3 replicates",
        "seed 1234",
        "exactly and with 128 or 1,024 shots",
        "up to 12 trials by 3-fold",
        f"iqm_garnet at $0.30 a task and $0.00145 a shot (Amazon Braket's prices of {PRICE_DATE})",
        "an assumed $0.05 a core-hour",
        "qiskit 9.8.7",
    ):
        assert fact in text


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({}, "plus 0.02, but"),
        ({"parity_margin": 0.07}, "plus 0.07, but"),
        ({"parity_margin": "auto"}, "2.5 standard errors"),
    ],
)
def test_methods_give_the_parity_margin_that_was_used(full, setting, said):
    results = Results.read(full[0] / "tables")
    assert said in methods(replace(results, study=results.study | {"targets": "auto"} | setting))


def test_every_figure_is_linked_as_pdf_and_svg(full, odd):
    for folder in (full[0], odd):
        page = Page(folder)
        linked = {folder / unquote(link) for link in page.links if link.startswith("figures/")}
        assert linked == set((folder / "figures").iterdir())
        for path in linked:
            if path.suffix == ".svg":
                assert ElementTree.parse(path).getroot().tag.endswith("svg")
                pdf = path.with_suffix(".pdf").read_bytes()
                assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf
        assert all(link.startswith(("#", "data:", "figures/", "tables/")) for link in page.links)
        assert all(f'id="{link[1:]}"' in page.html for link in page.links if link[0] == "#")


def test_users_text_stays_text(odd):
    page = Page(odd)
    assert "script" not in page.tags
    for name in (ODD_DATASET, *ODD_MODELS):
        assert name in page.text
    assert {path.parent.name for path in odd.parent.rglob("*.*")} == {odd.name, "figures", "tables"}
    (figure,) = odd.glob("figures/*-matched_usd.svg")
    labels = {text.text for text in ElementTree.parse(figure).iterfind(".//{*}text")}
    assert set(ODD_MODELS[:3]) <= labels
    (figure,) = odd.glob("figures/*-error_against_cost.svg")
    assert "_Müller’s" in figure.read_text(encoding="utf-8")  # legends tend to drop such labels


def test_a_rerun_leaves_nothing_stale_and_workers_change_nothing(tmp_path):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    write_study(used, {"old": [classical("svm")]})
    write_report(used)
    assert list(used.glob("figures/old-*.pdf"))
    for folder, workers in ((used, 1), (fresh, 2)):
        write_study(folder, {"new": [classical("svm")]})
        write_report(folder, workers)
    assert contents(used) == contents(fresh)
    assert "With no quantum model there is no verdict" in Page(used).text


@pytest.mark.parametrize(
    ("learners", "said"),
    [
        ([quantum("q", floor=0.5)[0], classical("c", floor=0.5)], "Nothing was learned"),
        ([quantum("q", sizes=(64,), replicates=1, speed=9)[1]], "With no classical model"),
    ],
)
def test_studies_with_no_verdict(tmp_path, learners, said):
    write_study(tmp_path, {"d": learners})
    assert write_report(str(tmp_path)) == tmp_path / "index.html"
    text = Page(tmp_path).text
    assert said in text
    assert "Learning curves" in text
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_a_folder_without_tables_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"scores\.parquet"):
        write_report(tmp_path)
