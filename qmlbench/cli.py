"""The `qmlbench` command. Each subcommand is a module, imported only when it is used."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from qmlbench.core.errors import UserError
from qmlbench.core.names import print_any_text

COMMANDS = {
    "run": "Run a study. Further arguments go to Snakemake.",
    "plan": "Show a study's circuits, shots, dollars and memory, and what is done. Runs nothing.",
    "init": "Write a commented study to start from.",
    "tasks": "List a study's QPU tasks and their spend, or cancel or settle them.",
    "schema": "Print the study file's JSON schema, for editors.",
}


def main(argv: list[str] | None = None) -> int:
    print_any_text()
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="qmlbench",
        description="What does a quantum model cost at the same error as a tuned classical one?",
    )
    parser.add_argument("--version", action="version", version=version("qmlbench"))
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            command = import_module(f"qmlbench.commands.{name}")
            command.add_arguments(subparser)
    if argv[:1] == ["run"] and not {"-h", "--help"} & {*argv}:
        args = argparse.Namespace(arguments=argv[1:])  # argparse would reorder Snakemake's
    else:
        args = parser.parse_args(argv)
    try:
        return command.main(args)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
