"""`qmlbench schema`: every setting of a study file."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", action="store_true", help="Print a reference page instead.")


def main(args: argparse.Namespace) -> int:
    from qmlbench.study.reference import json_schema, reference_page

    print(reference_page().strip() if args.markdown else json.dumps(json_schema(), indent=1))
    return 0
