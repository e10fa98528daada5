"""How models, modes and caveats look. The figures and the page's keys share these symbols."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import matplotlib
import seaborn as sns
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from qmlbench.report import font

INK, GREY, GRID = "#1f2430", "#6b7280", "#eceef1"

# Petroff's sequence (arXiv:2107.02270) stays distinct under colour blindness. Its 11 colours,
# with the ink, and the 12 markers share no factor, so 132 models get a pair of their own.
PALETTE = [*map(matplotlib.colors.to_hex, matplotlib.color_sequences["petroff10"]), INK]
MARKERS = "osD^vPpd*hX<"

THEME: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    "font.family": [*font.FAMILIES, "sans-serif"],
    "font.size": font.SIZE,
    "axes.labelsize": 8.5,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "hatch.linewidth": 0.5,
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "qmlbench",  # the same tables give the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class Symbol(NamedTuple):
    """One entry of a key."""

    label: str
    colour: str = INK
    marker: str | Path = ""
    dashes: tuple[float, ...] | None = None  # empty for a solid line, None for no line
    width: float = 1.2
    size: float = 4.2  # of the marker, in points
    hollow: bool = False
    model: int | None = None  # its place in the study, by which the page picks a model out

    def line(self) -> dict[str, Any]:
        """Keyword arguments that draw it as a matplotlib line."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "markersize": self.size * (1.4 if self.marker == "*" else 1),
            "markerfacecolor": "white" if self.hollow else self.colour,
            "markeredgewidth": 0.9,
            "linestyle": "none" if self.dashes is None else (0, self.dashes),
            "linewidth": self.width,
            "dash_capstyle": "butt",
        }


MODES = {
    "hardware": Symbol("quantum, with shots", dashes=(4, 1.6)),
    "simulation": Symbol("quantum, exact simulation", dashes=(1, 1.4)),
    "classical": Symbol("classical", dashes=()),
}
MODELLED = Symbol("modelled, not measured", marker="o", hollow=True)
FAILED = Symbol("failed runs", marker="x", size=8)
STEP_LIMIT = Symbol("stopped at the step limit", marker="|", size=12)
OPEN_END = Symbol("open-ended interval", dashes=(1, 2), width=0.8)
TARGET = Symbol("target", GREY, dashes=(6, 1.5, 1, 1.5), width=0.9)
GUESSING = Symbol("guessing", "#cfd3da", dashes=(), width=2.2)
# These mean the same in every figure. Any other symbol is explained by its figure's caption.
SHARED = (*MODES.values(), MODELLED, FAILED, TARGET, GUESSING)

# An arrow that starts beside its point, which is the origin.
_ARROW = Path(
    [(0.3, 0), (1, 0), (0.75, 0.2), (1, 0), (0.75, -0.2)],
    [Path.MOVETO, Path.LINETO, Path.MOVETO, Path.LINETO, Path.LINETO],
)


def _arrow(label: str, degrees: int) -> Symbol:
    return Symbol(label, marker=_ARROW.transformed(Affine2D().rotate_deg(degrees)), size=22)


# The statuses that make a cost a bound, by the axis that holds the cost.
BOUNDS = {
    axis: {
        "not_reached": _arrow("target not reached", degrees),
        "at_most": _arrow("first budget passed", degrees + 180),
    }
    for axis, degrees in (("x", 0), ("y", 90))
}

# Fill and text of a verdict's cell. Blue against orange survives colour blindness, and every
# cell also says its verdict in words.
VERDICT_COLOURS = {
    "quantum_cheaper": ("#1c5fa8", "#ffffff"),
    "only_quantum_reached": ("#cfe2f7", "#123c6b"),
    "classical_cheaper": ("#fbd9b0", "#61300a"),
    "only_classical_reached": ("#fdeeda", "#61300a"),
    "equivalent": ("#dcd6ee", "#35286b"),
    "inconclusive": ("#eceef1", "#3b4252"),
    "neither_reached": ("#f7f8f9", "#565e6c"),
}


def model_symbols(models: Iterable[str]) -> dict[str, Symbol]:
    """The colour and marker that each model keeps throughout a report."""
    return {
        model: Symbol(model, PALETTE[i % len(PALETTE)], MARKERS[i % len(MARKERS)], model=i)
        for i, model in enumerate(models)
    }


def shorten(name: str, limit: int = 26) -> str:
    """A name that fits on a figure: one line, cut in the middle since variants differ at an end."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= limit:
        return name
    return f"{name[: limit // 2]}…{name[-((limit - 1) // 2) :]}"
