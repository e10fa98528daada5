"""An axis: its limits, ticks and labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LETTER = 0.078  # inches, in a tick label
_WIDE_GAP = 2.5  # decades


class Scale(NamedTuple):
    label: str  # what it measures, with the unit
    log: bool = False
    ticks: Sequence[float] = ()  # the values tried, where those are better than round numbers
    names: dict[float, str] = {}  # words in place of some of those values
    include: Sequence[float] = ()  # values to keep in view whatever the data
    gap: tuple[float, float] | None = None  # a stretch of a log x axis to compress

    def apply(self, axes: Axes, which: str, values: np.ndarray) -> tuple[float, float]:
        """Set up axis `which`, "x" or "y", to hold `values`, and return its limits."""
        places = self.place(np.concatenate([values, self.include]))
        places = places[np.isfinite(places)]
        start, end = (places.min(), places.max()) if len(places) else (0.0, 1.0)
        pad = 0.08 * (end - start) if end - start > 1e-9 else 0.3 if self.log else 0.05
        low, high = self.value(np.array([start - pad, end + pad]))
        if self.log:
            getattr(axes, f"set_{which}scale")("function", functions=(self.place, self.value))
        axes.set(**{f"{which}lim": (low, high), f"{which}label": self.label})
        if self.gap:
            axes.axvspan(*self.gap, facecolor="#f3f4f6", edgecolor="#cfd3da", hatch="////", lw=0)

        axis = getattr(axes, f"{which}axis")
        length = (axes.bbox.width if which == "x" else axes.bbox.height) / axes.figure.dpi
        ticks = self._ticks(low, high, length, upright=which == "y")
        axis.set_major_locator(ticker.FixedLocator(ticks))
        axis.set_major_formatter(ticker.FixedFormatter([self._name(tick) for tick in ticks]))
        return low, high

    def place(self, values: np.ndarray) -> np.ndarray:
        """Where `values` lie along the axis, in decades if it is logarithmic."""
        if not self.log:
            return np.asarray(values, float)
        with np.errstate(divide="ignore", invalid="ignore"):
            decades = np.log10(values)
        return np.interp(decades, *self._bends(), -np.inf, np.inf) if self.gap else decades

    def value(self, places: np.ndarray) -> np.ndarray:
        if not self.log:
            return places
        return 10 ** (np.interp(places, *self._bends()[::-1]) if self.gap else places)

    def _bends(self) -> tuple[list[float], list[float]]:
        start, end = np.log10(self.gap or ())
        return [-99, start, end, 99], [-99, start, start + 0.35, 99 - end + start + 0.35]

    def _name(self, value: float) -> str:
        return self.names.get(value) or tick_label(value)

    def _ticks(self, low: float, high: float, length: float, *, upright: bool) -> list[float]:
        """Candidates, less those whose label would touch the last one kept."""
        start, end = self.place(np.array([low, high]))
        if len(self.ticks):
            candidates = np.sort(self.ticks)
        elif not self.log or high < 4 * low:
            candidates = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
        else:
            steps = (1, 2, 5) if end - start < 2.2 else (1,)
            powers = np.arange(np.floor(np.log10(low)), np.log10(high))
            stride = np.ceil((end - start) / 8)
            candidates = np.outer(10 ** powers[powers % stride == 0], steps).ravel()
        gap = self.gap or (0, 0)
        shown = [v for v in candidates if low <= v <= high and not gap[0] < v < gap[1]]
        kept = shown[-1:]
        for value in shown[-2::-1]:
            letters = 2 if upright else len(self._name(value) + self._name(kept[-1])) / 2 + 1.2
            inches = length * (self.place(kept[-1]) - self.place(value)) / (end - start)
            if inches >= letters * _LETTER:
                kept.append(value)
        return kept


def widest_gap(*columns: Sequence[float]) -> tuple[float, float] | None:
    """The longest stretch with none of the values, if it would take much of a log axis."""
    values = np.concatenate(columns)
    decades = np.sort(np.log10(values[np.isfinite(values) & (values > 0)]))
    if len(decades) < 2 or np.diff(decades).max() < _WIDE_GAP:
        return None
    at = np.diff(decades).argmax()
    # Each side keeps a power of ten, so that it has a tick.
    start = max(decades[at], np.ceil(decades[0])) + 0.25
    end = min(decades[at + 1], np.floor(decades[-1])) - 0.25
    return (10**start, 10**end) if end - start > 1 else None


def tick_label(value: float) -> str:
    if value == 0 or 0.999e-3 <= abs(value) < 1e5:
        return f"{value + 0.0:,.6g}".replace("-", "−")
    mantissa, exponent = f"{value:.2e}".split("e")
    power = f"10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}".replace("-", "−")
