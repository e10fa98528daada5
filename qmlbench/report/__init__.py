"""The HTML page, figures and exported tables of a study, made from its Parquet tables alone."""

from pathlib import Path


def write_report(folder: Path | str, workers: int = 1) -> Path:
    """Turn `folder/tables/*.parquet` into a report in `folder`, and return the page's path.

    Figures are drawn in `workers` processes.
    """
    from qmlbench.report.page import write_page  # seaborn takes seconds to import

    return write_page(Path(folder), workers)
