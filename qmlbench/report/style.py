"""How models, modes and caveats look. The figures and the page's keys share these symbols."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import matplotlib
import seaborn as sns

from qmlbench.report.font import FAMILIES

INK, GREY = "#1f2430", "#6b7280"
FONT_SIZE = 8.0

# Petroff's sequence (arXiv:2107.02270) stays distinct under colour blindness. Its 11 colours,
# with the ink, and the 12 markers share no factor, so 132 models get a pair of their own.
PALETTE = [*map(matplotlib.colors.to_hex, matplotlib.color_sequences["petroff10"]), INK]
MARKERS = "osD^vPpd*hX<"

THEME: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    "font.family": [*FAMILIES, "sans-serif"],
    "font.size": FONT_SIZE,
    "axes.labelsize": 8.5,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#eceef1",
    "grid.linewidth": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "qmlbench",  # the same tables give the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class Symbol(NamedTuple):
    """One entry of a key."""

    label: str
    colour: str = INK
    marker: str = ""
    dashes: tuple[float, ...] | None = None  # empty for a solid line, None for no line
    width: float = 1.2
    hollow: bool = False
    model: int | None = None  # its place in the study, by which the page picks a model out

    def line(self) -> dict[str, Any]:
        """Keyword arguments that draw it as a matplotlib line."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "markersize": 6.0 if self.marker == "*" else 4.2,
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
FAILED = Symbol("failed runs", marker="x")
STEP_LIMIT = Symbol("stopped at the step limit", marker="|")
TARGET = Symbol("target", GREY, dashes=(6, 1.5, 1, 1.5), width=0.9)
GUESSING = Symbol("guessing", "#cfd3da", dashes=(), width=2.2)
# These mean the same in every figure. Any other symbol is explained by its figure's caption.
SHARED = (*MODES.values(), MODELLED, FAILED, TARGET, GUESSING)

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
