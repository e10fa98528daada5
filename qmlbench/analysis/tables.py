"""Reading and writing the Parquet tables of a report."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from qmlbench.analysis.schemas import SCHEMAS
from qmlbench.core.errors import InputError
from qmlbench.core.files import write_atomically

FORMAT = 1


def to_arrow(name: str, rows: Any) -> pa.Table:
    """`rows` in the schema of table `name`. NaN and absent columns become null.

    `rows` is an Arrow table, or whatever `pandas.DataFrame` takes.
    """
    schema = SCHEMAS[name]
    given = rows if isinstance(rows, pa.Table) else pd.DataFrame(rows)
    names = set(given.column_names if isinstance(given, pa.Table) else given.columns)
    if unknown := names - set(schema.names):
        raise KeyError(f"the {name} table has no column {sorted(unknown)}")

    def column(field: pa.Field) -> pa.Array:
        if field.name not in names:
            return pa.nulls(len(given), field.type)
        values = given[field.name]
        if isinstance(given, pa.Table):
            return values.cast(field.type)
        if values.isna().all():
            return pa.nulls(len(given), field.type)
        return pa.array(values, from_pandas=True).cast(field.type)

    return pa.table([column(field) for field in schema], schema=schema)


def as_frame(name: str, rows: Any) -> pd.DataFrame:
    """`rows` as they would come back from the file."""
    return to_arrow(name, rows).to_pandas()


def write_table(folder: Path, name: str, rows: Any, metadata: Mapping[str, Any]) -> None:
    """Write `folder/name.parquet`. Each value of `metadata`, such as `study`, is stored as JSON."""
    write_parts(folder, name, [rows], metadata)


def write_parts(folder: Path, name: str, parts: Iterable[Any], metadata: Mapping[str, Any]) -> None:
    """The same for a table too large to hold at once."""
    stored = {key: json.dumps(value) for key, value in {"format": FORMAT, **metadata}.items()}
    with (
        write_atomically(folder / f"{name}.parquet") as file,
        pq.ParquetWriter(file, SCHEMAS[name].with_metadata(stored), compression="zstd") as writer,
    ):
        for rows in parts:
            writer.write_table(to_arrow(name, rows))


def read_metadata(path: Path) -> dict[str, Any]:
    """The `format`, resolved `study` and `versions` that a table was written with."""
    stored = pq.read_schema(path).metadata or {}
    if stored.get(b"format") != str(FORMAT).encode():
        raise InputError(f"{path} is not a qmlbench table of format {FORMAT}. Run the study again.")
    return {key.decode(): json.loads(value) for key, value in stored.items()}


def read_table(folder: Path, name: str, columns: list[str] | None = None) -> pd.DataFrame:
    """One table, empty if the study wrote none. A null number, such as exact `shots`, is NaN."""
    path = folder / f"{name}.parquet"
    if not path.exists():
        return as_frame(name, [])[columns or SCHEMAS[name].names]
    read_metadata(path)
    return pq.read_table(path, columns=columns).to_pandas()


def read_tables(folder: Path | str) -> dict[str, pd.DataFrame]:
    """Every table but `predictions`, which can be very large: ask `read_table` for it."""
    if not (Path(folder) / "scores.parquet").exists():
        raise InputError(f"{folder} holds no scores.parquet. Name a report's tables folder.")
    return {name: read_table(Path(folder), name) for name in SCHEMAS if name != "predictions"}
