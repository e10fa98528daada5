"""Subcommands. Each has `add_arguments(parser)` and `main(args)`, which returns the exit status."""

import re
from pathlib import Path

from qmlbench.core.errors import InputError, suggest

STUDY_FILE = Path("study.yaml")
STUDY_HELP = (
    f"A study file, or a shipped study's name. By default {STUDY_FILE}, else the default study."
)


def workflow_folder() -> Path:
    """Holds the Snakefile: the checkout itself, or its copy inside an installed package."""
    package = Path(__file__).parents[1]
    return package.parent if (package.parent / "Snakefile").exists() else package / "_workflow"


def shipped_studies() -> dict[str, Path]:
    studies = {path.stem: path for path in sorted((workflow_folder() / "config").glob("*.yaml"))}
    return {"default": studies.pop("config"), **studies}


def find_study(given: str | None) -> Path:
    if given is None:
        return STUDY_FILE if STUDY_FILE.exists() else shipped_studies()["default"]
    if Path(given).is_file() or not re.fullmatch(r"[\w-]+", given):
        return Path(given)
    if given not in (shipped := shipped_studies()):
        raise InputError(f"{given!r} is no file and no shipped study. {suggest(given, shipped)}")
    return shipped[given]
