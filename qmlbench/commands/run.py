"""`qmlbench run`: Snakemake on the packaged workflow."""

import argparse
import os
from pathlib import Path

from qmlbench.commands import STUDY_HELP, find_study, shipped_studies, workflow_folder
from qmlbench.study.workflow import STAGE_RULES, STUDY_VARIABLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", help=STUDY_HELP)
    parser.add_argument(
        "snakemake_arguments",
        nargs="*",
        help=f"Such as --cores 4 (default: all), --dry-run or a stage: {', '.join(STAGE_RULES)}.",
    )


def main(args: argparse.Namespace) -> int:
    from snakemake.cli import main as snakemake

    study, arguments = _take_study(args.arguments)
    if study or not any(word.startswith("--configfile") for word in arguments):
        os.environ[STUDY_VARIABLE] = str(find_study(study).absolute())
    profiles = workflow_folder() / "profiles"
    for position, word in enumerate(arguments[1:], 1):
        if arguments[position - 1] == "--profile" and not Path(word).exists():
            arguments[position] = str(profiles / word) if (profiles / word).is_dir() else word
    # Ours come first, so that the user's override them.
    ours = ["--cores", "all", "--snakefile", str(workflow_folder() / "Snakefile")]
    return snakemake([*ours, *arguments])


def _take_study(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The study comes first, or is the one YAML file that no option has claimed."""
    for position, word in enumerate(arguments):
        is_yaml = Path(word).suffix.lower() in (".yaml", ".yml")
        if position == 0:
            is_target = word in STAGE_RULES or word == "all" or word.startswith("-")
            named = is_yaml or word in shipped_studies() or not (is_target or "/" in word)
        else:
            named = is_yaml and not any("file" in w for w in arguments[:position] if w[:2] == "--")
        if named and not word.startswith("-"):
            return word, arguments[:position] + arguments[position + 1 :]
    return None, arguments
