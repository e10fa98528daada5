"""The two shapes that most figures take: a curve for each model, and a row for each model.

Both draw a frame of points. It has `model` and `mode`, and may have `low` and `high` (the value's
interval), `status` (as in the matched table), `basis`, `failed` and `limited` (by its steps).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from qmlbench.report.canvas import Chart, Frame
from qmlbench.report.font import text_width
from qmlbench.report.scale import Scale
from qmlbench.report.style import (
    BOUNDS,
    FAILED,
    MODELLED,
    MODES,
    OPEN_END,
    STEP_LIMIT,
    Symbol,
    shorten,
)

_ARROWS = {
    "not_reached": " An arrow {} marks a target not reached at the largest cost tried.",
    "at_most": " An arrow {} marks a target that the first budget already passed.",
}
_DIRECTIONS = {"x": ("to the right", "to the left"), "y": ("up", "down")}
_DEFAULTS = {
    "low": np.nan,
    "high": np.nan,
    "status": "",
    "basis": "",
    "failed": 0,
    "limited": False,
}


class Rule(NamedTuple):
    """A reference line across the axes, with an optional interval."""

    symbol: Symbol
    axis: str  # "x" or "y"
    value: float
    low: float = np.nan
    high: float = np.nan


@dataclass(kw_only=True)
class Points(Chart):
    """Columns `x` and `y`, marked with their caveats."""

    points: pd.DataFrame
    symbols: dict[str, Symbol]
    x: Scale
    rules: Sequence[Rule] = ()
    value_axis: ClassVar[str]  # the one that holds the intervals and bounds

    def __post_init__(self) -> None:
        missing = {name: value for name, value in _DEFAULTS.items() if name not in self.points}
        self.points = self.points.assign(**missing)
        for (status, words), way in zip(_ARROWS.items(), _DIRECTIONS[self.value_axis], strict=True):
            self.caption += words.format(way) * (status in set(self.points.status))
        if self.x.gap:
            self.caption += " The axis is broken at the hatched band."

    def flagged(self, points: Any) -> dict[Symbol, Any]:
        """For each mark that a point can carry, which of `points` do."""
        bounds = BOUNDS[self.value_axis]
        return {
            **{arrow: points["status"] == status for status, arrow in bounds.items()},
            FAILED: points["failed"] > 0,
            STEP_LIMIT: points["limited"],
        }

    def caveats(self) -> list[Symbol]:
        shown = {MODELLED: self.points.basis == "modelled", **self.flagged(self.points)}
        ruled = dict.fromkeys(rule.symbol for rule in self.rules if rule.symbol.label)
        return [*(symbol for symbol in shown if shown[symbol].any()), *ruled]

    def series(self) -> Iterator[tuple[Symbol, dict[str, np.ndarray]]]:
        """Each model's symbol and columns, once for each of its modes or `part`s."""
        columns = {name: values.to_numpy() for name, values in self.points.items()}
        by = [name for name in ("model", "mode", "part") if name in columns]
        for (model, mode, *_), rows in self.points.groupby(by, sort=False).indices.items():
            symbol = self.symbols[model]._replace(
                dashes=MODES[mode].dashes, hollow="modelled" in columns["basis"][rows]
            )
            yield symbol, {name: values[rows] for name, values in columns.items()}

    def ruled(self, axis: str) -> list[float]:
        return [rule.value for rule in self.rules if rule.axis == axis]

    def draw_flags(self, axes: Axes, symbol: Symbol, part: dict[str, np.ndarray]) -> None:
        for flag, rows in self.flagged(part).items():
            if rows.any():
                if flag not in (FAILED, STEP_LIMIT):  # arrows take their model's colour
                    flag = flag._replace(colour=symbol.colour)
                style = {"fillstyle": "none", "clip_on": False, "zorder": 4}
                x, y = part["x"][rows], part["y"][rows]
                trace(axes, flag._replace(model=symbol.model), x, y, **style)

    def draw_rules(self, axes: Axes) -> None:
        for symbol, axis, value, low, high in self.rules:
            line, span = (
                (axes.axvline, axes.axvspan) if axis == "x" else (axes.axhline, axes.axhspan)
            )
            tag(axes, symbol, line(value, **symbol.line(), zorder=1))
            if np.isfinite(low + high):
                tag(axes, symbol, span(low, high, color=symbol.colour, alpha=0.1, linewidth=0))


def tag(axes: Axes, symbol: Symbol, artist: Artist) -> None:
    """Name a model's artist, so that the page can pick it out."""
    if symbol.model is not None:
        artist.set_gid(f"model-{symbol.model}-{len(axes.get_children())}")


def trace(axes: Axes, symbol: Symbol, x: Any, y: Any, **changes: Any) -> None:
    """Draw one line as `symbol`, but for `changes`."""
    style: dict[str, Any] = {**symbol.line(), "zorder": 3, **changes}
    tag(axes, symbol, axes.add_artist(Line2D(x, y, **style)))  # the limits are already set


def _bars(axes: Axes, symbol: Symbol, xs: Any, ys: Any, **changes: Any) -> None:
    """Segments from `xs[0], ys[0]` to `xs[1], ys[1]`, as one line, which is quickest to draw."""
    x, y = (np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel() for ends in (xs, ys))
    plain = symbol._replace(marker="", dashes=())
    trace(axes, plain, x, y, **{"alpha": 0.55, "zorder": 2, "solid_capstyle": "butt"} | changes)


@dataclass(kw_only=True)
class Curves(Points):
    """`y` against `x`. Column `marked` may thin the markers; `x_low`, `x_high` add whiskers.

    A line passes only through the points that are `joined`, if there is such a column.
    """

    y: Scale
    extra: list[Symbol] = field(default_factory=list)  # key entries for what a subclass draws
    spread: float = 0.06  # the share of the x axis over which points at one value are nudged
    value_axis = "y"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points.y.max() > self.y.ceiling:
            self.caption += f" Values above {self.y.ceiling:.2g} lie off the top."
        # Curves that share their x values would hide each other's intervals and arrows.
        self.nudged = len(self.x.ticks) > 0 and bool(
            (self.points.low.notna() | (self.points.status != "")).any()
        )
        if self.nudged:
            self.caption += " Points are nudged apart sideways."

    def key(self) -> list[Symbol]:
        models, modes = set(self.points.model), set(self.points["mode"])
        return [
            *(symbol for model, symbol in self.symbols.items() if model in models),
            *(symbol for mode, symbol in MODES.items() if mode in modes and len(modes) > 1),
            *self.caveats(),
            *self.extra,
        ]

    def draw(self, axes: Axes) -> None:
        points = self.points
        left, right = self.x.apply(axes, "x", np.r_[points.x, self.ruled("x")])
        heights = np.r_[points.y, points.low, points.high, self.ruled("y")]
        bottom, top = self.y.apply(axes, "y", heights)
        self.draw_rules(axes)
        series = list(self.series())
        width = np.ptp(self.x.place(np.array([left, right])))
        step = width * min(self.spread, 0.6 / len(self.x.ticks or [0])) / max(len(series), 7)
        for place, (symbol, part) in enumerate(series):
            nudge = self.nudged * step * (place - (len(series) - 1) / 2)
            x = part["x"] = self.x.value(self.x.place(part["x"]) + nudge)
            y = np.minimum(part["y"], top + 20 * (top - bottom))  # far enough to look upright
            marked = part.get("marked", np.ones(len(x), bool))
            faded = {"alpha": 0.45, "zorder": 2} if (part["status"] == "not_reached").all() else {}
            joined = part.get("joined", np.ones(len(x), bool))
            trace(axes, symbol, x, np.where(joined, y, np.nan), markevery=marked, **faded)
            if not joined.all():
                trace(axes, symbol._replace(dashes=None), x[~joined], y[~joined], alpha=0.45)
            if np.isfinite(part["low"]).any():
                ends = np.clip([part["low"], part["high"]], bottom, top)
                _bars(axes, symbol, (x, x), ends, linewidth=0.7)
            if "x_low" in part:
                ends = np.clip([part["x_low"], part["x_high"]], left, right)
                _bars(axes, symbol, ends, (y, y), linewidth=0.7)
            self.draw_flags(axes, symbol, {name: values[marked] for name, values in part.items()})


@dataclass(kw_only=True)
class Rows(Points):
    """A labelled row for each point, in order: `x` with its interval, and optionally `other`."""

    other: Symbol | None = None  # how column `other`, a second value for each row, is marked
    value_axis = "x"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.points = self.points.assign(y=np.arange(len(self.points)))
        open_below = (self.points.low == 0) & self.x.log
        self.open_ended = bool((open_below | np.isinf(self.points.high)).any())
        self.caption += " A dotted bar is open-ended." * self.open_ended

    def labels(self) -> list[str]:
        return [
            f"{shorten(model, 20)} (exact)" if mode == "simulation" else shorten(model)
            for model, mode in zip(self.points.model, self.points["mode"], strict=True)
        ]

    def frame(self) -> Frame:
        left = text_width(self.labels()) + 0.2
        height = max(0.62 + 0.155 * len(self.points), 1.5)
        return Frame(width=max(4.2, left + 2.6), height=height, left=left)

    def key(self) -> list[Symbol]:
        return [*self.caveats(), *filter(None, [self.other]), *[OPEN_END] * self.open_ended]

    def draw(self, axes: Axes) -> None:
        points = self.points
        values = np.r_[points.x, points.low, points.high, points.get("other", []), self.ruled("x")]
        left, right = self.x.apply(axes, "x", values)
        frame = self.frame()  # the label is centred under the figure, as names may be long
        centre = (frame.width / 2 - frame.left) / frame.inner[0]
        axes.xaxis.label.set_x(max(centre, 0.5 - 0.02 * max(len(self.x.label) - 36, 0)))
        axes.set(ylim=(len(points) - 0.4, -0.6), yticks=[])
        self.draw_rules(axes)
        for row, label in enumerate(self.labels()):  # far quicker than ticks
            axes.text(
                -0.02, row, label, ha="right", va="center", transform=axes.get_yaxis_transform()
            )
        for symbol, part in self.series():
            x, y = part["x"], part["y"]
            for (end,) in (part["low"], part["high"]):  # a series is one row
                if not np.isnan(shown := np.clip(end, left, right)):
                    dots = {} if shown == end else {"linestyle": (0, OPEN_END.dashes), "alpha": 0.8}
                    _bars(axes, symbol, (x, [shown]), (y, y), **dots)
            if self.other:
                _bars(axes, symbol, (x, part["other"]), (y, y), alpha=0.3)
                upright = symbol._replace(marker=self.other.marker, dashes=None, size=7)
                trace(axes, upright, part["other"], y, markeredgewidth=1.6)
            trace(axes, symbol._replace(dashes=None), x, y)
            self.draw_flags(axes, symbol, part)
