"""The key under a figure in a file. The page has its own.

It is placed by hand: matplotlib's legend measures each label many times over.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path

from qmlbench.report.font import text_width
from qmlbench.report.style import Symbol, shorten

GROUP = "key"  # begins the id of each of its parts
_SIZE = 7.5  # points
_ROW, _HANDLE, _SPACE, _MARGIN = 0.165, 0.24, 0.05, 0.1  # inches


class Entry(NamedTuple):
    symbol: Symbol
    left: float  # inches
    row: int


def lay_out(symbols: Sequence[Symbol], width: float) -> list[Entry]:
    """The models in columns, and under them the other symbols in columns of their own."""
    named = [symbol._replace(label=shorten(symbol.label, 34)) for symbol in symbols]
    entries: list[Entry] = []
    for are_models in (True, False):
        if block := [symbol for symbol in named if (symbol.model is not None) == are_models]:
            column = _HANDLE + 3 * _SPACE + text_width([symbol.label for symbol in block], _SIZE)
            columns = max(1, math.floor((width - _MARGIN) / column))
            first = entries[-1].row + 1 if entries else 0
            entries += [
                Entry(symbol, _MARGIN + column * (place % columns), first + place // columns)
                for place, symbol in enumerate(block)
            ]
    return entries


def height(entries: list[Entry]) -> float:
    return _ROW * (entries[-1].row + 1) + _MARGIN if entries else 0.0


def _small(symbol: Symbol) -> Symbol:
    """Fit a large marker, or an arrow that starts beside its point, into a row."""
    marker = symbol.marker
    if isinstance(marker, Path):
        points = np.asarray(marker.vertices)
        marker = Path(points - points[:2].mean(axis=0), marker.codes)
    return symbol._replace(marker=marker, size=min(symbol.size, 7))


def draw(figure: Figure, entries: list[Entry]) -> None:
    inches = figure.dpi_scale_trans
    for place, (symbol, left, row) in enumerate(entries):
        x = [left, left + _HANDLE / 2, left + _HANDLE]
        y = height(entries) - _MARGIN / 2 - _ROW * (row + 0.5)
        handle = Line2D(x, [y] * 3, markevery=[1], transform=inches, **_small(symbol).line())
        label = figure.text(
            x[-1] + _SPACE, y, symbol.label, size=_SIZE, va="center_baseline", transform=inches
        )
        figure.add_artist(handle).set_gid(f"{GROUP}-{place}")
        label.set_gid(f"{GROUP}-{place}-label")
