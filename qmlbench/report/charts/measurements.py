"""What was measured, beside what it should be: devices and generators."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from qmlbench.analysis.wording import error
from qmlbench.report.canvas import Chart, Frame
from qmlbench.report.font import text_width
from qmlbench.report.plots import Curves, tag, trace
from qmlbench.report.results import Results, largest
from qmlbench.report.scale import Scale
from qmlbench.report.style import GREY, Symbol, shorten

MOST_ENTRIES = 1000  # of a model
MOST_OUTCOMES = 24
EQUAL = Symbol("equal", GREY, dashes=(), width=0.8)
TRUTH = Symbol("target distribution", "#d9dde4", marker="s")


@dataclass(kw_only=True)
class Agreement(Curves):
    def draw(self, axes: Axes) -> None:
        both = np.r_[self.points.x, self.points.y]
        self.x.apply(axes, "x", both)
        self.y.apply(axes, "y", both)
        axes.axline((0, 0), slope=1, **EQUAL.line(), zorder=1)
        for symbol, part in self.series():
            style = {"color": symbol.colour, "marker": symbol.marker, "s": 9, "linewidth": 0}
            sns.scatterplot(x=part["x"], y=part["y"], **style, alpha=0.7, ax=axes)
            tag(axes, symbol, axes.collections[-1])


def hardware_against_simulation(results: Results) -> Iterator[Chart]:
    rows = results["hardware"].dropna(subset=["measured", "simulated"])
    if len(rows):
        shown = rows.sample(frac=1, random_state=0).groupby("model").head(MOST_ENTRIES)
        some = f" A random {len(shown):,} of the {len(rows):,} are drawn." * (
            len(shown) < len(rows)
        )
        yield Agreement(
            name="hardware",
            title="Device against simulation",
            caption="Each entry measured on the paid device, against its exact noiseless value. "
            f"Shot noise scatters points around the line; device noise bends them off it.{some}",
            points=shown.assign(x=shown.simulated, y=shown.measured),
            symbols=results.symbols,
            x=Scale("Exact, noiseless value"),
            y=Scale("Measured on the device"),
            extra=[EQUAL],
        )


@dataclass(kw_only=True)
class Distributions(Curves):
    target: pd.Series  # probabilities by outcome, in the order shown

    def labels(self) -> list[str]:
        return [shorten(outcome, 20) for outcome in self.target.index]

    def frame(self) -> Frame:
        bottom = text_width(self.labels(), 7) + 0.34
        return Frame(height=2.52 + bottom, bottom=bottom)

    def draw(self, axes: Axes) -> None:
        places = np.arange(len(self.target))
        sns.barplot(x=places, y=self.target.to_numpy(), native_scale=True, errorbar=None,
                    color=TRUTH.colour, saturation=1, linewidth=0, ax=axes)  # fmt: skip
        self.y.apply(axes, "y", np.r_[self.points.y, self.target])
        axes.set(xlabel=self.x.label, xlim=(-0.7, len(places) - 0.3), ylim=(0, None))
        axes.set_xticks(places, self.labels(), rotation=90, fontsize=7)
        series = list(self.series())
        for shift, (symbol, part) in zip(
            np.linspace(-0.4, 0.4, len(series) + 2)[1:-1], series, strict=True
        ):
            dot = symbol._replace(dashes=None, size=2.6)
            trace(axes, dot, part["x"] + shift, part["y"], clip_on=False)


def distributions(results: Results) -> Iterator[Chart]:
    rows = results["distributions"]
    rows = largest(rows[rows.replicate == 0], "train_size", "shots")
    if rows.empty:
        return
    rows = rows[(rows["mode"] != "simulation") | ~rows.model.isin(rows.model[rows.shots > 0])]
    target = rows.groupby("outcome").target.first().nlargest(MOST_OUTCOMES)
    floors = rows.groupby("train_size").floor.mean().dropna()
    floor = "".join(
        f" Even {size:,} perfect samples lie {error(distance)} from the target in total "
        "variation: the finite-sample floor."
        for size, distance in floors.tail(1).items()
    )
    rows = rows.assign(x=target.index.get_indexer(rows.outcome), y=rows.learned)
    yield Distributions(
        name="distributions",
        title="Learned and target distributions",
        caption=f"The {len(target)} likeliest outcomes, which hold {target.sum():.0%} of the "
        "target's probability. Each model is at its largest budget, in the first replicate."
        + floor
        + " The target is the test samples' frequencies." * results.matched_on_mmd,
        points=rows[rows.x >= 0].assign(mode="classical"),
        target=target,
        symbols=results.symbols,
        x=Scale("Outcome, qubit 0 first"),
        y=Scale("Probability", include=[0]),
        extra=[TRUTH],
    )
