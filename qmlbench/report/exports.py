"""The main table: every model's cost at the headline target, with its verdict."""

import re
from typing import Any

import pandas as pd

from qmlbench.analysis.claims import verdict_label
from qmlbench.analysis.wording import error
from qmlbench.report import cells
from qmlbench.report.results import CURVE, Results

_KEYS = [*CURVE, "target", "currency", "headline"]
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ these would start its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "-": "-{}",  # no dash ligatures
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    "∞": r"$\infty$",
    "–": "--",
    "−": "$-$",
    "⁻": r"\textsuperscript{$-$}",
    **{sign: rf"\textsuperscript{{{digit}}}" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}


def costs_and_verdicts(results: Results) -> pd.DataFrame:
    """The matched table joined with the verdicts, whose interval is `ratio_low`, `ratio_high`."""
    verdicts = results["verdicts"].rename(columns={"low": "ratio_low", "high": "ratio_high"})
    added = verdicts.columns.difference(results["matched"].columns, sort=False)
    return results["matched"].merge(verdicts[[*_KEYS, *added]], on=_KEYS, how="left")


def main_table(results: Results) -> pd.DataFrame:
    table = costs_and_verdicts(results)
    places = {name: place for place, name in enumerate(results["datasets"].dataset)}
    table = table[table.headline].drop(columns="headline")
    table = table.sort_values("currency", ascending=False, kind="stable")
    return table.sort_values("dataset", key=lambda names: names.map(places), kind="stable")


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: Any) -> Any:
        formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
        return f"'{value}" if formula else value

    # Excel needs the byte-order mark to read accents.
    return table.map(as_text).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def as_latex(table: pd.DataFrame) -> bytes:
    lines = [
        r"% Needs \usepackage{booktabs,longtable}.",
        r"{\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\begin{longtable}{@{}lrrrl@{}}",
        r"\caption{Cost at matched error. The ratio is the quantum cost over that of the cheapest "
        r"classical model. \textgreater{} marks a target not reached, $\leq$ one that the first "
        r"budget passed, and $^\dagger$ a modelled cost.}\\",
        r"\toprule",
        r"Model & Cost & Ratio & Its 95\% interval & Verdict \\",
        r"\endhead",
    ]
    for (dataset, currency), rows in table.groupby(["dataset", "currency"], sort=False):
        unit = "dollars" if currency == "usd" else currency
        heading = latex_text(f"{dataset}: {unit} at error {error(rows.target.iloc[0])}")
        lines += [r"\midrule", rf"\multicolumn{{5}}{{@{{}}l}}{{\textbf{{{heading}}}}} \\*"]
        lines += [
            " & ".join(map(latex_text, _latex_row(row))) + r" \\" for row in rows.itertuples()
        ]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}}", ""]).encode()


def _latex_row(row: Any) -> list[str]:
    model, cost = cells.model(row), cells.cost(row)
    if pd.isna(row.verdict):
        return [model, cost, "", "", ""]
    within = cells.interval(row.ratio_low, row.ratio_high)
    return [model, cost, cells.ratio(row), within, verdict_label(row.verdict, row.mode)]


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign if sign.isprintable() else " ") for sign in text)
