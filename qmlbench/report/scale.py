"""An axis: its limits, ticks and labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.transforms import ScaledTranslation

from qmlbench.analysis.wording import scientific
from qmlbench.report.style import GREY, GRID

_LETTER = 0.074  # inches, of a digit in a tick label
_LABEL_PAD = 0.085  # inches
_WIDE_GAP = 2.5  # decades


class Gap(NamedTuple):
    """An empty stretch of a logarithmic x axis, to be compressed."""

    start: float
    end: float
    zoom: float  # the length of a decade before it, over that of one after it


class Scale(NamedTuple):
    label: str  # what it measures, with the unit
    log: bool = False
    ticks: Sequence[float] = ()  # the values tried, where those are better than round numbers
    names: dict[float, str] = {}  # words in place of some of those values
    include: Sequence[float] = ()  # values to keep in view whatever the data
    ceiling: float = np.inf  # values past it are left out of view
    gap: Gap | None = None

    def apply(self, axes: Axes, which: str, values: np.ndarray) -> tuple[float, float]:
        """Set up axis `which`, "x" or "y", to hold `values`, and return its limits."""
        places = self.place(np.concatenate([values[values <= self.ceiling], self.include]))
        places = places[np.isfinite(places)]
        start, end = (places.min(), places.max()) if len(places) else (0.0, 1.0)
        pad = 0.08 * (end - start) if end - start > 1e-9 else 0.3 if self.log else 0.05
        low, high = self.value(np.array([start - pad, end + pad]))
        if self.log:
            getattr(axes, f"set_{which}scale")("function", functions=(self.place, self.value))
        axes.set(**{f"{which}lim": (low, high), f"{which}label": self.label})
        if self.gap:
            axes.axvspan(
                *self.gap[:2], facecolor="#f3f4f6", edgecolor="#cfd3da", hatch="////", lw=0
            )

        length = (axes.bbox.width if which == "x" else axes.bbox.height) / axes.figure.dpi
        ticks = self._ticks(low, high, length, upright=which == "y")
        _draw_ticks(axes, which, {tick: self._name(tick) for tick in ticks})
        return low, high

    def place(self, values: Any) -> Any:
        """Where `values` lie along the axis, in decades if it is logarithmic."""
        if not self.log:
            return values
        with np.errstate(divide="ignore", invalid="ignore"):
            decades = np.log10(values)
        return np.interp(decades, *self._bends(), -np.inf, np.inf) if self.gap else decades

    def value(self, places: np.ndarray) -> np.ndarray:
        if not self.log:
            return places
        return 10 ** (np.interp(places, *self._bends()[::-1]) if self.gap else places)

    def _bends(self) -> tuple[list[float], list[float]]:
        """Decades, and the places that they map to."""
        assert self.gap
        start, end = np.log10(self.gap[:2])
        return [start - 99, start, end, end + 99], [-99 * self.gap.zoom, 0, 0.35, 99.35]

    def _name(self, value: float) -> str:
        return self.names.get(value) or tick_label(value)

    def _candidates(self, low: float, high: float) -> Sequence[float]:
        """Ticks, the most wanted first."""
        if len(self.ticks):
            return sorted(self.ticks, reverse=True)
        if not self.log or high < 6 * low:
            return ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
        decades = self.place(high) - self.place(low)
        powers = np.arange(np.floor(np.log10(low)), np.log10(high))[::-1]
        powers = powers[powers % np.ceil(decades / (12 if self.gap else 8)) == 0]
        return np.outer((1, 2, 5) if decades < 2.6 or self.gap else 1, 10**powers).ravel().tolist()

    def _ticks(self, low: float, high: float, length: float, *, upright: bool) -> list[float]:
        """The candidates whose labels fit on an axis of `length` inches."""
        inches = length / (self.place(high) - self.place(low))

        def apart(one: float, other: float) -> bool:
            letters = 2 if upright else _width(self._name(one) + self._name(other)) / 2 + 1
            return inches * abs(self.place(one) - self.place(other)) >= letters * _LETTER

        start, end, _ = self.gap or (0, 0, 0)
        kept: list[float] = []
        for value in self._candidates(low, high):
            shown = low <= value <= high and not start < value < end
            if shown and all(apart(value, other) for other in kept):
                kept.append(value)
        return sorted(kept)


def _draw_ticks(axes: Axes, which: str, labels: dict[float, str]) -> None:
    """One line for all the marks and one for the grid. Matplotlib's ticks take two each."""
    getattr(axes, f"{which}axis").set_major_locator(ticker.NullLocator())
    along = getattr(axes, f"get_{which}axis_transform")()
    order = 1 if which == "x" else -1  # of the place along the axis and that across it
    places = np.array(list(labels))
    grid = (places.repeat(3), np.tile([0, 1, np.nan], len(places)))[::order]
    axes.add_artist(Line2D(*grid, transform=along, color=GRID, linewidth=0.6, zorder=0.5))
    marks = Line2D(*(places, 0 * places)[::order], transform=along, color=GREY, linestyle="none")
    marks.set(marker=TICKDOWN if which == "x" else TICKLEFT, ms=2.5, mew=0.6, clip_on=False)
    axes.add_artist(marks)
    sideways, upward = (0, -_LABEL_PAD)[::order]
    beside = along + ScaledTranslation(sideways, upward, axes.figure.dpi_scale_trans)
    across, up = ("center", "top") if which == "x" else ("right", "center_baseline")
    for place, label in labels.items():
        x, y = (place, 0)[::order]
        axes.text(x, y, label, transform=beside, ha=across, va=up)


def _width(label: str) -> float:
    return sum(0.6 if letter in ".,⁻⁰¹²³⁴⁵⁶⁷⁸⁹" else 1 for letter in label)


def widest_gap(*columns: Sequence[float]) -> Gap | None:
    """The longest stretch with none of the values, if it would take much of a log axis."""
    values = np.concatenate(columns)
    decades = np.sort(np.log10(values[np.isfinite(values) & (values > 0)]))
    if len(decades) < 2 or np.diff(decades).max() < _WIDE_GAP:
        return None
    at = np.diff(decades).argmax()
    # Each side keeps a power of ten, so that it has a tick.
    start = max(decades[at], np.ceil(decades[0])) + 0.25
    end = min(decades[at + 1], np.floor(decades[-1])) - 0.25
    zoom = np.clip((decades[-1] - end) / (start - decades[0]), 0.5, 3)
    return Gap(10**start, 10**end, zoom) if end - start > 1 else None


def tick_label(value: float) -> str:
    plain = value == 0 or 0.999e-3 <= abs(value) < 1e5
    return (f"{value + 0.0:,.6g}" if plain else scientific(value, 3)).replace("-", "−")
