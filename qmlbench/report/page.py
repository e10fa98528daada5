"""Assembles the report: which figures and tables stand where, and the files that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from qmlbench.analysis.sentences import answers
from qmlbench.core.files import write_atomically
from qmlbench.core.names import path_name
from qmlbench.core.parallel import spread
from qmlbench.report import exports, listings, overview
from qmlbench.report.canvas import Chart, render, themed
from qmlbench.report.charts import cost, diagnostics, learning, measurements, scaling
from qmlbench.report.listings import Listing
from qmlbench.report.methods import dataset_summary, methods
from qmlbench.report.results import Results
from qmlbench.report.style import SHARED, VERDICT_COLOURS, Symbol, shorten
from qmlbench.report.verdict_grid import marks_key, verdict_grids

DATASET_CHARTS = (
    cost.error_against_cost,
    learning.learning_curves,
    learning.worst_case_curves,
    cost.cost_against_predictions,
    cost.matched_costs,
    cost.error_differences,
    learning.error_against_shots,
    measurements.distributions,
    measurements.hardware_against_simulation,
    learning.loss_curves,
    learning.other_errors,
    diagnostics.on_one_dataset,
)
DATASET_LISTINGS = (
    listings.failures,
    listings.reasons,
    listings.costs,
    listings.errors,
    listings.diagnostics,
    listings.tuning,
)
FAMILY_CHARTS = (
    scaling.error_against_width,
    scaling.labels_against_width,
    diagnostics.against_qubits,
)


@dataclass
class Figure:
    stem: str  # of its files
    chart: Chart
    inline: str = ""


@dataclass
class Section:
    """The part of the page on a family of datasets."""

    name: str
    anchor: str
    figures: list[Figure]

    def key(self) -> list[Symbol]:
        """The models and the shared symbols that its figures use."""
        used = {symbol for figure in self.figures for symbol in figure.chart.key()}
        models = sorted((s for s in used if s.model is not None), key=lambda s: s.model or 0)
        return [*models, *(symbol for symbol in SHARED if symbol in used)]


@dataclass
class DatasetSection(Section):
    about: Any  # the dataset's row
    summary: str
    line: overview.Line
    sentences: list[str]
    failed_runs: int
    listings: list[Listing]


def write_page(folder: Path, workers: int) -> Path:
    results = Results.read(folder / "tables")
    grids = list(verdict_grids(results))
    grid_figures = [Figure(grid.name, grid) for grid in grids]
    families, datasets = list(_families(results)), list(_datasets(results))
    figures = [figure for section in (*families, *datasets) for figure in section.figures]
    _draw(grid_figures + figures, folder / "figures", workers)

    table = exports.main_table(results)
    _write(folder / "tables" / "main.csv", exports.as_csv(table))
    _write(folder / "tables" / "main.tex", exports.as_latex(table))
    page = _template().render(
        results=results,
        summary=overview.summary([section.line for section in datasets]),
        marks=marks_key(grids),
        grids=grid_figures,
        families=families,
        datasets=datasets,
        spending=list(listings.spending(results)),
        methods=methods(results),
        settings=yaml.safe_dump(
            results.study, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        verdict_colours=VERDICT_COLOURS,
    )
    _write(folder / "index.html", page.encode())
    return folder / "index.html"


def _datasets(results: Results) -> Iterator[DatasetSection]:
    for place, (name, answer) in enumerate(answers(results.tables).items(), 1):
        part = results.on([name])
        yield DatasetSection(
            name=name,
            anchor=f"dataset-{place}",
            figures=_figures(name, DATASET_CHARTS, part),
            about=part.about,
            summary=dataset_summary(part),
            line=overview.line(part, answer),
            sentences=answer.sentences(),
            failed_runs=part.finding.failed_runs,
            listings=[listing for build in DATASET_LISTINGS for listing in build(part)],
        )


def _families(results: Results) -> Iterator[Section]:
    scored = results["datasets"][results["datasets"].dataset.isin(results["findings"].dataset)]
    for place, (family, members) in enumerate(scored.groupby("family", sort=False).dataset, 1):
        if len(members) > 1:
            figures = _figures(family, FAMILY_CHARTS, results.on(members))
            yield Section(family, f"family-{place}", figures)


def _figures(name: str, builders: Sequence[Any], part: Results) -> list[Figure]:
    charts = (chart for build in builders for chart in build(part))
    return [Figure(f"{path_name(name)}-{chart.name}", chart) for chart in charts]


def _draw(figures: list[Figure], folder: Path, workers: int) -> None:
    for stale in [*folder.glob("*.svg"), *folder.glob("*.pdf")]:
        stale.unlink()

    def draw(index: int) -> str:
        drawing = render(figures[index].chart)
        _write(folder / f"{figures[index].stem}.svg", drawing.svg)
        _write(folder / f"{figures[index].stem}.pdf", drawing.pdf)
        return drawing.inline

    with themed():
        for figure, inline in zip(figures, spread(draw, range(len(figures)), workers), strict=True):
            figure.inline = inline


def _write(path: Path, content: bytes) -> None:
    with write_atomically(path) as file:
        file.write(content)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qmlbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"outline": cache(_outline), "shorten": shorten}
    return environment.get_template("page.html")


def _outline(marker: str) -> str:
    """A matplotlib marker as SVG path data, so that the page's keys match the figures."""
    style = MarkerStyle(marker)
    size = 10 if marker == "*" else 7.5
    # Curves become polygons at a large size, where they get enough corners.
    large = style.get_transform() + Affine2D().scale(100, -100)
    shapes = map(np.asarray, style.get_path().to_polygons(large, closed_only=False))
    return "".join(
        "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in shape * size / 100) for shape in shapes
    )
