"""Figures as people read them."""

import math
import re
import unicodedata
from collections.abc import Callable

_SCALES = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_UNITS = {"seconds": "s"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DATA_UNITS = {"classification": "rows", "regression": "rows", "generative": "samples"}


def number(value: float, digits: int = 2) -> str:
    """Rounded to significant digits, with no exponent unless it is extreme: 0.0042, 3.1 million."""
    if value == 0 or not math.isfinite(value):
        return {0: "0", math.inf: "∞"}.get(value, "n/a")
    value = float(f"{value:.{digits}g}")
    if not 1e-9 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    for scale, name in _SCALES:
        if abs(value) >= scale:
            return f"{value / scale:g} {name}"
    return f"{value:,.{9 + digits}f}".rstrip("0").rstrip(".") if abs(value) < 1 else f"{value:,g}"


def factor(value: float) -> str:
    """A ratio, with a third digit where it might read as 1."""
    return number(value, 3 if 0.9 < value < 1.1 else 2)


def span(low: float, high: float, word: Callable[[float], str] = factor) -> str:
    """An interval whose open ends are 0 and infinity. Empty if both are open."""
    if low > 0:
        return f"{word(low)} to {word(high)}" if math.isfinite(high) else f"{word(low)} or more"
    return f"up to {word(high)}" if math.isfinite(high) else ""


def scientific(value: float, digits: int = 2) -> str:
    """1.9×10⁻⁷, or 10⁵."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = f"10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


def for_terminal(text: str) -> str:
    """With 1.9e-7 and hyphens, as not every terminal has superscripts or a minus sign."""

    def exponent(power: re.Match[str]) -> str:
        return f"{'' if power[1] else '1'}e{unicodedata.normalize('NFKC', power[2])}"

    return re.sub("(×)?10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)", exponent, text).replace("−", "-")


def money(usd: float) -> str:
    """$1.9×10⁻⁷, $0.00012, $0.30, $7.25, $7,190 or $3.1 million."""
    if not math.isfinite(usd):
        return number(usd)
    if 0 < usd < 1e-4:  # too many zeros to count
        return f"${scientific(usd)}"
    return f"${usd:.2f}" if 0.095 <= usd < 99.995 else f"${number(usd, 3 if usd > 1 else 2)}"


def amount(value: float, currency: str) -> str:
    if currency == "usd":
        return money(value)
    rounded = round(value) if currency != "seconds" and 10 <= value < math.inf else value
    return f"{number(rounded, 3 if value >= 10 else 2)} {_UNITS.get(currency, currency)}"


def error(value: float) -> str:
    """Three decimals, or two digits for the small values of MMD²."""
    text = f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else number(value)
    return text.replace("-", "−")


def data_unit(task: str) -> str:
    """What the currency `labels` counts. The tasks not listed learn from copies of a state."""
    return _DATA_UNITS.get(task, "copies")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
