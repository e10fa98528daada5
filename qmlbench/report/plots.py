"""The two shapes that most figures take: a curve for each model, and a row for each model.

Both draw a frame of points. It has `model` and `mode`, and may have `low` and `high` (the value's
interval), `status` (as in the matched table), `basis`, `failed` and `limited` (by its steps).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from qmlbench.report.canvas import Chart, Frame, text_width
from qmlbench.report.scale import Scale
from qmlbench.report.style import FAILED, MODELLED, MODES, STEP_LIMIT, Symbol, shorten

# An arrow that starts beside a point. Its far end at -1 keeps it off-centre as a marker.
_ARROW = Path(
    [(0.3, 0), (1, 0), (0.75, 0.2), (1, 0), (0.75, -0.2)],
    [Path.MOVETO, Path.LINETO, Path.MOVETO, Path.LINETO, Path.LINETO],
)
_BOUNDS = {"not_reached": 0, "at_most": 180}  # degrees from the direction of higher cost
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

    def __post_init__(self) -> None:
        missing = {name: value for name, value in _DEFAULTS.items() if name not in self.points}
        self.points = self.points.assign(**missing)
        if self.x.gap:
            self.caption += " The axis is broken at the hatched band."

    def caveats(self) -> list[Symbol]:
        shown = {
            MODELLED: (self.points.basis == "modelled").any(),
            FAILED: (self.points.failed > 0).any(),
            STEP_LIMIT: self.points.limited.any(),
        }
        ruled = dict.fromkeys(rule.symbol for rule in self.rules if rule.symbol.label)
        return [*(symbol for symbol in shown if shown[symbol]), *ruled]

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
    tag(axes, symbol, *axes.plot(x, y, **style))


def _bars(axes: Axes, symbol: Symbol, xs: Any, ys: Any, **changes: Any) -> None:
    """Segments from `xs[0], ys[0]` to `xs[1], ys[1]`, as one line, which is quickest to draw."""
    x, y = (np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel() for ends in (xs, ys))
    plain = symbol._replace(marker="", dashes=())
    trace(axes, plain, x, y, **{"alpha": 0.55, "zorder": 2, "solid_capstyle": "butt"} | changes)


def _mark_caveats(axes: Axes, symbol: Symbol, part: dict[str, np.ndarray], turn: int) -> None:
    """Arrows on bounds, where higher cost lies `turn` degrees from the x axis; × on failures."""

    def mark(rows: np.ndarray, **style: Any) -> None:
        if rows.any():
            trace(axes, symbol._replace(dashes=None), part["x"][rows], part["y"][rows], **style)

    for status, angle in _BOUNDS.items():
        arrow = MarkerStyle(_ARROW, "none", Affine2D().rotate_deg(angle + turn))
        mark(part["status"] == status, marker=arrow, markersize=22, clip_on=False)
    mark(part["failed"] > 0, **FAILED.line() | {"markersize": 8, "zorder": 4})
    mark(part["limited"], **STEP_LIMIT.line() | {"markersize": 12, "zorder": 4})


@dataclass(kw_only=True)
class Curves(Points):
    """`y` against `x`. Column `marked` may thin the markers; `x_low`, `x_high` add whiskers."""

    y: Scale
    extra: list[Symbol] = field(default_factory=list)  # key entries for what a subclass draws

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points.y.max() > self.y.ceiling:
            self.caption += f" Values above {self.y.ceiling:.2g} lie off the top."
        # Curves that share their x values would hide each other's intervals.
        self.nudged = bool(len(self.x.ticks) and self.points.low.notna().any())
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
        step = width * min(0.008, 0.06 / len(series), 0.5 / len(self.x.ticks or [0]) / len(series))
        for place, (symbol, part) in enumerate(series):
            nudge = self.nudged * step * (place - (len(series) - 1) / 2)
            x = part["x"] = self.x.value(self.x.place(part["x"]) + nudge)
            y = np.minimum(part["y"], top + 20 * (top - bottom))  # far enough to look upright
            marked = part.get("marked", np.ones(len(x), bool))
            faded = {"alpha": 0.45, "zorder": 2} if (part["status"] == "not_reached").all() else {}
            trace(axes, symbol, x, y, markevery=marked, **faded)
            if np.isfinite(part["low"]).any():
                ends = np.clip([part["low"], part["high"]], bottom, top)
                _bars(axes, symbol, (x, x), ends, linewidth=0.7)
            if "x_low" in part:
                ends = np.clip([part["x_low"], part["x_high"]], left, right)
                _bars(axes, symbol, ends, (y, y), linewidth=0.7)
            _mark_caveats(axes, symbol, {k: values[marked] for k, values in part.items()}, 90)


@dataclass(kw_only=True)
class Rows(Points):
    """A labelled row for each point, in order: `x` with its interval, and optionally `other`."""

    other: Symbol | None = None  # how column `other`, a second value for each row, is marked

    def __post_init__(self) -> None:
        super().__post_init__()
        self.points = self.points.assign(y=np.arange(len(self.points)))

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
        return [*self.caveats(), *filter(None, [self.other])]

    def draw(self, axes: Axes) -> None:
        points = self.points
        values = np.r_[points.x, points.low, points.high, points.get("other", []), self.ruled("x")]
        left, right = self.x.apply(axes, "x", values)
        frame = self.frame()  # the label is centred under the figure, as names may be long
        centre = (frame.width / 2 - frame.left) / (frame.width - frame.left - frame.right)
        axes.xaxis.label.set_x(max(centre, 0.5 - 0.02 * max(len(self.x.label) - 36, 0)))
        axes.set(ylim=(len(points) - 0.4, -0.6), yticks=[])
        self.draw_rules(axes)
        for row, label in enumerate(self.labels()):  # far quicker than ticks
            axes.text(
                -0.02, row, label, ha="right", va="center", transform=axes.get_yaxis_transform()
            )
        for symbol, part in self.series():
            x, y = part["x"], part["y"]
            for end in (part["low"], part["high"]):
                if not np.isnan(shown := np.clip(end, left, right)).any():
                    dots = {} if shown == end else {"linestyle": (0, (1, 2)), "linewidth": 0.8}
                    _bars(axes, symbol, (x, shown), (y, y), **dots)
            if self.other:
                _bars(axes, symbol, (x, part["other"]), (y, y), alpha=0.3)
                upright = symbol._replace(marker=self.other.marker, dashes=None)
                trace(axes, upright, part["other"], y, markersize=7, markeredgewidth=1.6)
            trace(axes, symbol._replace(dashes=None), x, y)
            _mark_caveats(axes, symbol, part, 0)
