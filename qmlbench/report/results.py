"""A study's tables, whole or for some of its datasets, and the names of what they measure."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from qmlbench.analysis.schemas import RUN
from qmlbench.analysis.tables import read_metadata, read_tables
from qmlbench.analysis.wording import data_unit
from qmlbench.report.style import MODES, Symbol, model_symbols

CURVE = ["dataset", "model", "mode"]


@dataclass(frozen=True)
class Results:
    tables: dict[str, pd.DataFrame]
    study: dict[str, Any]  # the resolved study
    versions: dict[str, str]
    symbols: dict[str, Symbol]

    @classmethod
    def read(cls, folder: Path) -> Self:
        tables = read_tables(folder)
        metadata = read_metadata(folder / "scores.parquet")
        scores = tables["scores"]
        models = list(dict.fromkeys([*tables["models"].model, *scores.model]))
        for name in ("losses", "diagnostics", "distributions", "hardware"):
            tables[name] = tables[name].merge(scores[[*RUN, "mode", "flags"]], on=RUN)

        # Sorted once, so that every figure and table lists the models alike.
        order = {"model": models, "mode": list(MODES)}
        for name, table in tables.items():
            if "mode" in table:
                ranks = [pd.Index(order[key]).get_indexer(table[key]) for key in ("mode", "model")]
                tables[name] = table.take(np.lexsort([*ranks, table["mode"] == "classical"]))
        return cls(tables, metadata["study"], metadata["versions"], model_symbols(models))

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def on(self, datasets: Collection[str]) -> Self:
        """The part that concerns `datasets`."""
        kept = {
            name: table[table.dataset.isin(datasets)] if "dataset" in table else table
            for name, table in self.tables.items()
        }
        return replace(self, tables=kept)

    def headline(self, name: str, currency: str) -> pd.DataFrame:
        """The rows of `matched` or `verdicts` at the headline target."""
        table = self[name]
        return table[table.headline & (table.currency == currency)]

    def budgets(self) -> pd.DataFrame:
        """One row per budget, with its test error as `y`, `low` and `high`."""
        rows = self["budgets"][self["budgets"].currency == "labels"]
        return rows.assign(y=rows.test_error, low=rows.error_low, high=rows.error_high)

    @property
    def controls(self) -> set[str]:
        """The datasets whose verdict says nothing about real data."""
        about = self["datasets"]
        return set(about.dataset[about.control.isin(["positive", "negative"])])

    # The rest describe the first dataset, which is the only one or stands for its family.

    @property
    def about(self) -> Any:
        return self["datasets"].iloc[0]

    @property
    def finding(self) -> Any:
        return self["findings"].iloc[0]

    @property
    def matched_on_mmd(self) -> bool:
        """As generators are where the target distribution is unknown."""
        runs = self["scores"].dropna(subset="mmd")
        return len(runs) > 0 and np.allclose(runs.mmd, runs.test_error)

    @property
    def error_name(self) -> str:
        if self.about.task == "regression":
            return "Test MSE / label variance"
        if self.about.task == "generative":
            return "Held-out MMD²" if self.matched_on_mmd else "Total variation distance"
        single_shot = self.study.get("match_on") == "single_shot"
        return "Single-shot test error (fraction)" if single_shot else "Test error (fraction wrong)"

    @property
    def label_unit(self) -> str:
        """What the currency `labels` counts."""
        return data_unit(self.about.task)


def largest(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Each curve's rows at its largest value of each column in turn. Exact runs have no shots."""
    for column in columns:
        values = rows[column].fillna(0)
        rows = rows[values == values.groupby([rows[key] for key in CURVE]).transform("max")]
    return rows
