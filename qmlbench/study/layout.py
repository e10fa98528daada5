"""Where things go in the working folder."""

from pathlib import Path

from qmlbench.core.names import path_name

RESULTS = Path("results")
STATE = Path(".snakemake/qmlbench")
MAIN_TABLES = ("scores", "predictions", "costs", "matched", "verdicts")


def report_folder(study: str) -> Path:
    return Path("reports", path_name(study))


def job_output(stage: str, name: str, key: str, *, paid: bool = False) -> str:
    suffix = {"datasets": "npz", "circuits": "txt"}.get(stage, "zip")
    return str(
        RESULTS / stage / ("paid" if paid else "") / f"{path_name(name)}-{key[:16]}.{suffix}"
    )


def pieces_folder(stage: str, key: str) -> Path:
    return RESULTS / stage / "pieces" / key[:20]


def failure_note(output: Path | str) -> Path:
    """Stands beside a job's output that holds failed runs, so that the next run retries them."""
    return Path(f"{output}.failed")
