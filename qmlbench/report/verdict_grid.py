"""The dataset-by-model grid of headline verdicts, for the page and as a figure."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import fill
from typing import Any, NamedTuple

import seaborn as sns
from matplotlib.axes import Axes

from qmlbench.analysis.claims import verdict_label
from qmlbench.report import cells
from qmlbench.report.canvas import Chart, Frame
from qmlbench.report.font import text_width
from qmlbench.report.results import Results
from qmlbench.report.style import GREY, VERDICT_COLOURS, shorten

_SUPPORTS = {"quantum_cheaper": "at_most", "classical_cheaper": "at_least"}
_MARKS = {
    "quantum cheaper": "Q",
    "only quantum reached": "(Q)",
    "simulation cheaper": "S",
    "only simulation reached": "(S)",
    "classical cheaper": "C",
    "only classical reached": "(C)",
    "equivalent": "=",
    "inconclusive": "?",
    "neither reached": "–",
    "nothing learned": "0",
}


class Cell(NamedTuple):
    verdict: str  # picks the colour
    label: str
    detail: str = ""
    exact: bool = False  # it judges a simulation

    @property
    def mark(self) -> str:
        """The label in a sign or two, where a whole study must fit one screen."""
        return _MARKS.get(self.label, "")


_NOT_RUN = Cell("", "", "not run")


@dataclass(kw_only=True)
class Grid(Chart):
    models: list[str]
    rows: dict[str, list[Cell]]  # by dataset
    controls: set[str]

    def labels(self) -> list[str]:
        return [shorten(name) + " (control)" * (name in self.controls) for name in self.rows]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows.values() for cell in row]

    def tally(self) -> str:
        labels = Counter(cell.label for cell in self.cells if cell.label)
        return ", ".join(f"{count} {label}" for label, count in labels.most_common())

    def footnote(self) -> str:
        modelled = any("†" in cell.detail for cell in self.cells)
        return "Quantum cost over the cheapest classical." + " † Modelled." * modelled

    def frame(self) -> Frame:
        left = text_width([self.title, *self.labels()]) + 0.2
        details = [cell.detail for cell in self.cells]
        column = max(text_width([*map(shorten, self.models), *details]) + 0.1, 0.95)
        width = max(left + column * len(self.models), text_width([self.footnote()])) + 0.05
        return Frame(width, 0.47 * len(self.rows) + 0.55, left, right=0.05, bottom=0.25, top=0.3)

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
        axes.text(-0.05, -0.15, self.title, ha="right", color=GREY)
        axes.text(len(self.models), len(self.rows) + 0.3, self.footnote(), ha="right", size=7)
        for x, model in enumerate(self.models):
            axes.text(x + 0.5, -0.15, shorten(model), ha="center")
        for y, (label, row) in enumerate(zip(self.labels(), self.rows.values(), strict=True)):
            axes.text(-0.05, y + 0.5, label, ha="right", va="center")
            for x, cell in enumerate(row):
                text = f"{fill(cell.label, 17)}\n{cell.detail}".strip()
                _, colour = VERDICT_COLOURS.get(cell.verdict, ("", GREY))
                axes.text(x + 0.5, y + 0.5, text, color=colour, size=7, ha="center", va="center")


def _cell(row: Any) -> Cell:
    ratio = cells.ratio(row)
    # A bound that points away from the verdict says less than the interval that decided it.
    if row.verdict in _SUPPORTS and row.ratio_is not in ("estimate", _SUPPORTS[row.verdict]):
        ratio = f"95%: {cells.interval(row.low, row.high)}"
    ratio += cells.dagger(row) * bool(ratio)
    exact = row.mode == "simulation"
    detail = ", ".join(filter(None, [ratio, "exact" * exact]))
    return Cell(row.verdict, verdict_label(row.verdict, row.mode), detail, exact)


def marks_key(grids: Iterable[Grid]) -> list[Cell]:
    """A cell for each mark that the grids use."""
    shown = [cell for grid in grids for cell in grid.cells]
    verdicts = {cell.label: cell.verdict for cell in shown}
    key = [Cell(verdicts[label], label) for label in _MARKS if label in verdicts]
    return key + [Cell("", "exact simulation", exact=True)] * any(cell.exact for cell in shown)


def verdict_grids(results: Results) -> Iterator[Grid]:
    """A model that ran with shots is judged on those runs, and otherwise on its exact ones."""
    quantum = results["scores"][results["scores"]["mode"] != "classical"]
    findings = results["findings"]
    no_target = set(findings.dataset[findings.target.isna()])
    unlearned, unpriced = Cell("neither_reached", "nothing learned"), Cell("", "", "no verdict")
    ran = {
        (dataset, model): unlearned if dataset in no_target else unpriced
        for dataset, model in zip(quantum.dataset, quantum.model, strict=True)
    }
    for currency, title in (("usd", "In dollars"), ("labels", "In training data")):
        rows = results.headline("verdicts", currency).drop_duplicates(["dataset", "model"])
        found = ran | {(row.dataset, row.model): _cell(row) for row in rows.itertuples()}
        if len(rows):
            models = list(dict.fromkeys(quantum.model))
            yield Grid(
                name=f"verdicts_{currency}",
                title=title,
                caption="",
                models=models,
                controls=results.controls,
                rows={
                    dataset: [found.get((dataset, model), _NOT_RUN) for model in models]
                    for dataset in findings.dataset
                },
            )
