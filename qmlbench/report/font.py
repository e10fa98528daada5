"""The figures' font: DejaVu Sans, which ships with matplotlib, so layout is the same everywhere."""

import atexit
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import matplotlib
from fontTools import subset
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path

_COMMON = "DejaVu Sans Common"
FAMILIES = [_COMMON, "DejaVu Sans"]  # the whole font supplies any rarer letter
SIZE = 8.0  # points


@cache
def register() -> None:
    """Cut the font down to common letters, in a file that lasts as long as the process.

    Embedding the whole font in a PDF takes longer than drawing the figure.
    """
    options = subset.Options(legacy_kern=True, hinting=False, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=range(32, 127), text="×⁻⁰¹²³⁴⁵⁶⁷⁸⁹−≤≥…∞†")
    file = NamedTemporaryFile(suffix=".ttf")  # noqa: SIM115
    atexit.register(file.close)
    whole = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    with subset.load_font(whole, options) as font:
        subsetter.subset(font)
        font.save(file)
    file.flush()
    fontManager.ttflist.append(FontEntry(file.name, name=_COMMON, size="scalable"))


def text_width(labels: Iterable[str], size: float = SIZE) -> float:
    """Of the widest label, in inches."""
    return max((_width(label, size) for label in labels), default=0.0)


@cache
def _width(label: str, size: float) -> float:
    font = FontProperties(family=FAMILIES[-1:], size=size)
    return text_to_path.get_text_width_height_descent(label, font, ismath=False)[0] / 72
