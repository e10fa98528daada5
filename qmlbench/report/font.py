"""The figures' font: DejaVu Sans, which ships with matplotlib, so layout is the same everywhere."""

import atexit
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import matplotlib
from fontTools import subset
from matplotlib.font_manager import FontEntry, fontManager

_COMMON = "DejaVu Sans Common"
FAMILIES = [_COMMON, "DejaVu Sans"]  # the whole font supplies any rarer letter


@cache
def register() -> None:
    """Cut the font down to common letters, in a file that lasts as long as the process.

    Embedding the whole font in a PDF takes longer than drawing the figure.
    """
    options = subset.Options(legacy_kern=True, hinting=False, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=range(32, 256), text="⁻⁰⁴⁵⁶⁷⁸⁹−≤≥…∞†")
    file = NamedTemporaryFile(suffix=".ttf")  # noqa: SIM115
    atexit.register(file.close)
    whole = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    with subset.load_font(whole, options) as font:
        subsetter.subset(font)
        font.save(file)
    file.flush()
    fontManager.ttflist.append(FontEntry(file.name, name=_COMMON, size="scalable"))
