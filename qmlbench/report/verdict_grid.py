"""The dataset-by-model grid of headline verdicts, for the page and as a figure."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill
from typing import NamedTuple

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes

from qmlbench.analysis.claims import verdict_label
from qmlbench.report import cells
from qmlbench.report.canvas import Chart, Frame, text_width
from qmlbench.report.results import Results
from qmlbench.report.style import VERDICT_COLOURS, shorten


class Cell(NamedTuple):
    verdict: str  # picks the colour
    label: str
    detail: str = ""


@dataclass(kw_only=True)
class Grid(Chart):
    models: list[str]
    rows: dict[str, list[Cell]]  # by dataset

    def tally(self) -> str:
        labels = Counter(cell.label for row in self.rows.values() for cell in row if cell.label)
        return ", ".join(f"{count} {label}" for label, count in labels.most_common())

    def frame(self) -> Frame:
        left = text_width([shorten(name) for name in self.rows]) + 0.2
        details = [cell.detail for row in self.rows.values() for cell in row]
        column = max(text_width([*map(shorten, self.models), *details]) + 0.1, 0.95)
        size = left + column * len(self.models) + 0.05, 0.47 * len(self.rows) + 0.35
        return Frame(*size, left=left, right=0.05, bottom=0.05, top=0.3)

    def draw(self, axes: Axes) -> None:
        kinds = ["", *VERDICT_COLOURS]
        sns.heatmap(
            [[kinds.index(cell.verdict) for cell in row] for row in self.rows.values()],
            cmap=["white", *(background for background, _ in VERDICT_COLOURS.values())],
            vmin=0,
            vmax=len(kinds),
            linewidths=2,
            cbar=False,
            xticklabels=False,
            yticklabels=False,
            ax=axes,
        )
        for x, model in enumerate(self.models):
            axes.text(x + 0.5, -0.15, shorten(model), ha="center")
        for y, (dataset, row) in enumerate(self.rows.items()):
            axes.text(-0.05, y + 0.5, shorten(dataset), ha="right", va="center")
            for x in np.flatnonzero([cell.label for cell in row]):
                text = f"{fill(row[x].label, 17)}\n{row[x].detail}".strip()
                colour = VERDICT_COLOURS[row[x].verdict][1]
                axes.text(x + 0.5, y + 0.5, text, color=colour, size=7, ha="center", va="center")


def verdict_grids(results: Results) -> Iterator[Grid]:
    """A model that ran with shots is judged on those runs, and otherwise on its exact ones."""
    quantum = results["scores"][results["scores"]["mode"] != "classical"]
    findings = results["findings"]
    no_target = set(findings.dataset[findings.target.isna()])
    unlearned = {
        pair: Cell("neither_reached", "nothing learned")
        for pair in zip(quantum.dataset, quantum.model, strict=True)
        if pair[0] in no_target
    }
    for currency, title in (("usd", "In dollars"), ("labels", "In training data")):
        rows = results.headline("verdicts", currency).drop_duplicates(["dataset", "model"])
        found = unlearned | {
            (row.dataset, row.model): Cell(
                row.verdict,
                verdict_label(row.verdict, row.mode),
                ", ".join(filter(None, [cells.ratio(row), "exact" * (row.mode == "simulation")])),
            )
            for row in rows.itertuples()
        }
        if len(rows):
            models = list(dict.fromkeys(quantum.model))
            yield Grid(
                name=f"verdicts_{currency}",
                title=title,
                caption="",
                models=models,
                rows={
                    dataset: [found.get((dataset, model), Cell("", "")) for model in models]
                    for dataset in findings.dataset
                },
            )
