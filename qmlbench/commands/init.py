"""`qmlbench init`: a commented study, sized to the user's table if there is one."""

import argparse
import json
import os
from pathlib import Path
from string import Template
from typing import Any

from qmlbench.commands import STUDY_FILE
from qmlbench.core.errors import InputError
from qmlbench.datasets import DATASETS, Data

MOST_QUBITS = 6
MOST_TRAIN_ROWS = 256  # so that the study finishes in minutes

_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
TABLE_SETTINGS: dict[str, dict[str, Any]] = {
    "task": {"choices": ["classification", "regression"], "help": "What is learned."},
    "encoding": {"help": "The text encoding, such as shift_jis."},
    "decimal": {"choices": [".", ","], "help": "The decimal mark."},
    "separator": {"help": "The character between fields."},
    "sheet": {"help": "The worksheet."},
    "header": {"action": argparse.BooleanOptionalAction, "help": "Whether a row names columns."},
    "missing": _MANY | {"metavar": "VALUE", "help": "More values that mean missing."},
    "drop": _MANY | {"help": "Columns to leave out."},
    "keep": _MANY | {"help": "Columns to use that would be left out."},
    "categorical": _MANY | {"help": "Columns of numbers to read as categories."},
}

STUDY = Template("""\
# A qmlbench study. `qmlbench plan` shows what it would run, and `qmlbench run` runs it.
name: $name
seed: 0
replicates: $replicates  # how often the training and validation rows are drawn
train_sizes: $train_sizes
shots: [exact, 128, 1024]  # for each circuit; `exact` is a simulation with no shot noise
trials: 12  # tuning trials, the same for every model
targets: auto  # or the errors at which to compare costs, such as [0.05, 0.1]
parity_margin: auto  # over the best classical error: 0.02, or more if the rows are few
predictions: 1000  # A in C(A) = C_train + A * C_predict
pricing: {device: iqm_garnet}  # shots are priced on this QPU; nothing is sent to it

datasets:
  # For a table of your own: {kind: file, path: my.csv, label: species}
  $dataset

models:
  # Quantum models take a qubit a feature, so `features` reduces wider data for them by PCA.
  zz_kernel: {kind: fidelity_kernel, encoding: zz, features: $qubits}
  projected: {kind: projected_kernel, encoding: heisenberg, features: $qubits}
  # variational: {kind: variational, features: $qubits, shots: [exact]}
  # noisy_kernel: {kind: fidelity_kernel, encoding: zz, features: $qubits, backend: noisy}

  # Classical models see every feature. `search` replaces a model's own lists of values.
  logistic: {kind: logistic}
  knn: {kind: knn}
  rbf_svm: {kind: rbf_svm}  # search: {C: [1, 10, 100]}
  boosted_trees: {kind: boosted_trees, trees: 50}
  # random_forest: {kind: random_forest}
  # mlp: {kind: mlp}

# backends:
#   noisy: {kind: native, noise: {one_qubit: 0.001, two_qubit: 0.01, readout: 0.02}}
""")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", nargs="?", type=Path, default=STUDY_FILE, help="The file to write."
    )
    parser.add_argument("--data", type=Path, help="Your table: CSV, TSV, xlsx, Parquet or NumPy.")
    parser.add_argument("--label", help="The column to predict, by name or position (-1 is last).")
    settings = parser.add_argument_group("settings of the table, for when a message asks for one")
    for name, how in TABLE_SETTINGS.items():
        settings.add_argument(f"--{name}", **how)


def main(args: argparse.Namespace) -> int:
    if args.study.exists():
        raise InputError(f"{args.study} exists. Name another file: `qmlbench init other.yaml`.")
    if (args.data is None) != (args.label is None):
        raise InputError("--data and --label go together: the table, and the column to predict.")
    entry: dict[str, Any] = {"kind": "two_curves", "features": 4}
    if args.data:
        options = {key: getattr(args, key) for key in ("label", *TABLE_SETTINGS)}
        entry = {"kind": "file", "path": str(args.data)}
        entry |= {key: value for key, value in options.items() if value is not None}
    try:
        data = DATASETS.parse(entry).load(0, MOST_TRAIN_ROWS)
    except InputError as error:
        flags = [f"--{name}" for name in TABLE_SETTINGS if f"`{name}" in str(error)]
        raise InputError(f"{error} (With init: {', '.join(flags)}.)" if flags else error) from None
    if args.data:
        print(f"Read {data.rows:,} rows with {data.features} features, for {data.task}.")
        print(*data.notes, sep="\n")
        entry["path"] = os.path.relpath(args.data, args.study.parent)

    name = _quoted(args.data.stem if args.data else "two_curves")
    settings = ", ".join(f"{key}: {_quoted(value)}" for key, value in entry.items())
    text = STUDY.substitute(
        name=_quoted(args.study.stem),
        replicates=10 if data.repeated_splits else 5,
        train_sizes=_train_sizes(data),
        dataset=f"{name}: {{{settings}}}",
        qubits=min(data.features, MOST_QUBITS),
    )
    args.study.parent.mkdir(parents=True, exist_ok=True)
    args.study.write_text(text, "utf-8")
    named = "" if args.study == STUDY_FILE else f" {args.study}"
    print(f"Wrote {args.study}. Next: qmlbench run{named}")
    return 0


def _train_sizes(data: Data) -> list[int]:
    """Up to five sizes, each half the next, none too small to hold every class twice."""
    largest = min(data.max_train_size, MOST_TRAIN_ROWS)
    smaller = [largest >> halvings for halvings in (4, 3, 2, 1)]
    return [size for size in smaller if size >= max(8, 2 * len(data.classes))] + [largest]


def _quoted(value: Any) -> str:
    """JSON is YAML, and keeps any text as text."""
    return json.dumps(value, ensure_ascii=False)
