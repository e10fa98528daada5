"""A figure's frame and axes, and its rendering as SVG and PDF.

Margins are worked out from the labels beforehand, so each file takes one drawing pass.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qmlbench.report import font, key
from qmlbench.report.style import THEME, Symbol


class Frame(NamedTuple):
    """A figure's size, without its key, and the margins around its axes. In inches."""

    width: float = 4.2
    height: float = 3.0
    left: float = 0.68
    right: float = 0.22
    bottom: float = 0.48
    top: float = 0.1

    @property
    def inner(self) -> tuple[float, float]:
        """The width and height of the axes."""
        return self.width - self.left - self.right, self.height - self.bottom - self.top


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


@contextmanager
def themed() -> Iterator[None]:
    """The settings under which charts are rendered."""
    font.register()
    # "default" first, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", THEME]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        yield


def render(chart: Chart) -> Drawing:
    frame = chart.frame()
    figure, axes = _open(frame, key.lay_out(chart.key(), frame.width))
    chart.draw(axes)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Drawing(svg.getvalue(), pdf.getvalue(), _inline(svg.getvalue(), frame))


def _open(frame: Frame, entries: list[key.Entry]) -> tuple[Figure, Axes]:
    key_height = key.height(entries)
    height = frame.height + key_height
    figure = Figure(figsize=(frame.width, height))
    across, up = frame.inner
    left, bottom = frame.left / frame.width, (frame.bottom + key_height) / height
    axes = figure.add_axes((left, bottom, across / frame.width, up / height))
    # Fixed places spare matplotlib from measuring every tick label again.
    axes.xaxis.set_label_coords(0.5, (0.21 - frame.bottom) / up)
    axes.yaxis.set_label_coords((0.17 - frame.left) / across, 0.5)
    axes.set_title("", y=1)
    key.draw(figure, entries)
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
        if (name := group.attrib.pop("id", "")).startswith(key.GROUP):
            group.clear()
        elif model := re.match(r"model-(\d+)", name):
            group.set("class", f"series m{model[1]}")
    return ElementTree.tostring(root, encoding="unicode")
