"""The manual's snippets and commands run, and its links lead somewhere."""

import json
import re
import shlex

import jsonschema
import pytest
import yaml

from qmlbench.commands import shipped_studies
from qmlbench.core.errors import InputError
from qmlbench.study.plan_cache import plan_for
from qmlbench.study.reading import read_study_file
from qmlbench.study.reference import json_schema, reference_page
from qmlbench.study.schema import Study
from tests.workflow.folder import CHECKOUT, Folder

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FILLER = {"datasets": {"d": {"kind": "iris"}}, "models": {"m": {"kind": "knn"}}}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.csv").symlink_to(CHECKOUT / "data" / "breast_cancer.csv")
    names = {}
    for language, text in blocks(page):
        if named := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "yaml":
            check_fragment(yaml.safe_load(text), tmp_path)
        elif language == "bash":
            run_commands(text, Folder(tmp_path), really=page.stem == "extending")


def check_fragment(fragment, folder):
    """A fragment may name a file of the reader's, and nothing else may be wrong with it."""
    try:
        Study(FILLER | fragment, folder / "study.yaml").resolved()
    except InputError as error:
        assert "there is no file" in str(error)


def run_commands(text, folder, *, really):
    for line in text.splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program == "qmlbench" and "slurm" not in arguments:  # Slurm has a test of its own
            dry = ["--dry-run"] if arguments[0] == "run" and not really else []
            folder.call(*arguments, *dry)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    assert (CHECKOUT / "docs" / "reference.md").read_text().strip() == reference_page().strip()


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_plan(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = shipped_studies()[name]
    plan = plan_for(read_study_file(path), path)
    assert {job.model for job in plan.jobs} - {""} == set(plan.models)


def test_the_json_schema_accepts_the_shipped_studies_and_no_typo():
    validator = jsonschema.Draft202012Validator(json.loads(json.dumps(json_schema())))
    for path in shipped_studies().values():
        validator.validate(read_study_file(path))
    validator.validate(FILLER | {"shots": "exact"})
    assert not validator.is_valid(FILLER | {"models": {"m": {"kind": "knn", "neighbors": 3}}})
