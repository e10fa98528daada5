"""A figure's frame, axes and key, and its rendering as SVG and PDF.

Margins are worked out from the labels beforehand, so each file takes one drawing pass.
"""

import io
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from qmlbench.report.style import FONT_SIZE, THEME, Symbol, shorten

_KEY_ROW = 0.165  # inches


class Frame(NamedTuple):
    """A figure's size, without its key, and the margins around its axes. In inches."""

    width: float = 4.2
    height: float = 3.0
    left: float = 0.68
    right: float = 0.22
    bottom: float = 0.48
    top: float = 0.1


def text_width(labels: Sequence[str], size: float = FONT_SIZE) -> float:
    """Of the widest label, in inches."""
    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return max((measure(label, font, ismath=False)[0] for label in labels), default=0.0) / 72


@dataclass(kw_only=True)
class Chart:
    """One figure. It holds plain data, so that another process can draw it."""

    name: str  # its part of the file name
    title: str
    caption: str

    def frame(self) -> Frame:
        return Frame()

    def key(self) -> list[Symbol]:
        return []

    def draw(self, axes: Axes) -> None:
        raise NotImplementedError


class Drawing(NamedTuple):
    svg: bytes
    pdf: bytes
    inline: str  # the SVG as an element of the page, which has its own key


def render(chart: Chart) -> Drawing:
    svg, pdf = io.BytesIO(), io.BytesIO()
    # "default" first, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", THEME]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        frame = chart.frame()
        figure, axes = _open(frame, chart.key())
        chart.draw(axes)
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Drawing(svg.getvalue(), pdf.getvalue(), _inline(svg.getvalue(), frame))


def _open(frame: Frame, key: list[Symbol]) -> tuple[Figure, Axes]:
    labels = [shorten(symbol.label, 34) for symbol in key]
    columns = max(1, int((frame.width - 0.1) / (text_width(labels, 7.5) + 0.42)))
    key_height = _KEY_ROW * math.ceil(len(key) / columns) + 0.1 * bool(key)
    height = frame.height + key_height
    figure = Figure(figsize=(frame.width, height))
    axes = figure.add_axes(
        (
            frame.left / frame.width,
            (frame.bottom + key_height) / height,
            (frame.width - frame.left - frame.right) / frame.width,
            (frame.height - frame.bottom - frame.top) / height,
        )
    )
    # Fixed places spare matplotlib from measuring every tick label again.
    axes.xaxis.set_label_coords(
        0.5, (0.21 - frame.bottom) / (frame.height - frame.bottom - frame.top)
    )
    axes.yaxis.set_label_coords((0.17 - frame.left) / (frame.width - frame.left - frame.right), 0.5)
    axes.set_title("", y=1)
    if key:
        handles = [Line2D([], [], **symbol.line()) for symbol in key]
        legend = figure.legend(
            handles, labels, loc="lower center", ncols=columns, columnspacing=1, handletextpad=0.5
        )
        legend.set_gid("key")
    return figure, axes


def _inline(svg: bytes, frame: Frame) -> str:
    """Crop the key away, and turn each model's ids into a class by which CSS picks it out."""
    root = ElementTree.fromstring(svg)
    root.attrib = {"viewBox": f"0 0 {frame.width * 72:.1f} {frame.height * 72:.1f}", "role": "img"}
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.tail = None
        if link := element.attrib.pop("{http://www.w3.org/1999/xlink}href", None):
            element.set("href", link)
        if outline := element.get("d"):
            element.set("d", re.sub(r"(\.\d\d)\d+|(\s)\s+", r"\1\2", outline))
    for group in list(root.iter("g")):
        if (name := group.attrib.pop("id", "")) == "key":
            group.clear()
        elif model := re.match(r"model-(\d+)", name):
            group.set("class", f"series m{model[1]}")
    return ElementTree.tostring(root, encoding="unicode")
