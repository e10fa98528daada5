"""Opening each file format as a `Sheet`, in memory that does not grow with its rows."""

import math
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from qmlbench.core.errors import InputError, suggest
from qmlbench.datasets.tables.delimited import read_delimited
from qmlbench.datasets.tables.layout import HEAD_ROWS, find_table
from qmlbench.datasets.tables.settings import FileSettings
from qmlbench.datasets.tables.sheet import Sampler, Sheet

MAX_FILE_MIB = 1024
MAX_WORKBOOK_MIB = 256  # unpacked, as are the next
MAX_ARCHIVE_MIB = 512
MAX_ROW_GROUP_MIB = 1024


def read_sheet(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path.suffix} files cannot be read. Save it as .csv, .tsv, .xlsx, .parquet or .npz."
        )
    if not path.stat().st_size:
        raise InputError("it is empty.")
    _check_size("it", path.stat().st_size, MAX_FILE_MIB)
    try:
        return reader(path, settings, sampler)
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        how = ", with any text as `.astype(str)`" * (reader in (_read_array, _read_archive))
        raise InputError(
            f"it cannot be read as a {path.suffix} file ({error}). Export it again{how}."
        ) from None


def from_arrays(X: Any, y: Any, sampler: Sampler) -> Sheet:
    """A sheet of X, which may be a data frame, with y as its last column."""
    X, y = (values if hasattr(values, "iloc") else np.asarray(values) for values in (X, y))
    if X.ndim == 0 or y.shape not in [(len(X),), (len(X), 1)]:
        raise InputError(f"X has shape {X.shape} and y {y.shape}. Give one label for each row.")
    width = math.prod(X.shape[1:])
    chosen = sampler.choose(len(X), width)
    names = getattr(X, "columns", [f"x{column}" for column in range(width)])
    columns = [*_columns(X, chosen), *_columns(y, chosen)]
    return Sheet.of([*names, "y"], columns, chosen, len(X))


def _columns(values: Any, rows: np.ndarray) -> list[list]:
    if hasattr(values, "iloc"):  # pandas has several spellings of "missing"
        taken = values.iloc[rows].astype(object).to_numpy(na_value=None, copy=True)
    else:
        taken = _plain(values[rows])
    return taken.reshape(len(rows), math.prod(values.shape[1:])).T.tolist()


def _read_workbook(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    import openpyxl

    _check_unpacked(path, MAX_WORKBOOK_MIB)
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions, never values
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sizes = {}
        for page in book.worksheets:
            page.reset_dimensions()  # some programs write wrong ones, which would cut the table
            head = islice(page.values, HEAD_ROWS)
            sizes[page.title] = sum(cell is not None for row in head for cell in row)
        title = settings.sheet or next(t for t in sizes if 2 * sizes[t] >= max(sizes.values()))
        if title not in sizes:
            raise InputError(f"there is no sheet {title!r}. {suggest(title, sizes)}")
        records = enumerate(book[title].values, start=1)
        sheet = find_table(records, "row", settings.label, settings.header, sampler)
    if len(sizes) == 1:
        return sheet
    note = f"The table is on the sheet {title!r}; `sheet` chooses another."
    return replace(sheet, notes=[note, *sheet.notes])


def _read_parquet(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        names = [name for name in file.schema_arrow.names if name not in index]
        rows = file.metadata.num_rows
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            _check_size("a row group, unpacked,", group.total_byte_size, MAX_ROW_GROUP_MIB)
        first = next(file.iter_batches(1, columns=names), None)
        width = len(_spread(names, first.to_pydict().values())[0] if first else names)
        chosen = sampler.choose(rows, width)
        columns: list[list] = [[] for _ in names]
        start = 0
        for batch in file.iter_batches(1_000_000 // width, columns=names, use_threads=False):
            low, high = np.searchsorted(chosen, [start, start + len(batch)])
            for column, values in zip(columns, batch.take(chosen[low:high] - start), strict=True):
                column += values.to_pylist()
            start += len(batch)
    return Sheet.of(*_spread(names, columns), chosen, rows)


def _spread(names: Iterable[str], columns: Iterable[list]) -> tuple[list[str], list[Sequence]]:
    """A column of lists of one length, such as embeddings, becomes a column for each entry."""
    spread: list[tuple[str, Sequence]] = []
    for name, cells in zip(names, columns, strict=True):
        lengths = {len(c) if isinstance(c, list) else 0 for c in cells if c is not None}
        if len(lengths) == 1 and (length := lengths.pop()):
            entries = zip(*(cell or [None] * length for cell in cells), strict=True)
            spread += [(f"{name}[{i}]", entry) for i, entry in enumerate(entries)]
        else:
            spread.append((name, cells))
    return [name for name, _ in spread], [cells for _, cells in spread]


def _read_array(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim != (1 if array.dtype.names else 2):
        raise InputError(f"its array has shape {array.shape}. Save one of rows by columns.")
    names = array.dtype.names
    width = sum(math.prod(array.dtype[name].shape) for name in names) if names else array.shape[1]
    chosen = sampler.choose(len(array), width)
    taken = array[chosen]
    fields = [taken[name] for name in names] if names else taken.T
    columns = (_plain(field).tolist() for field in fields)
    return Sheet.of(*_spread(names or [""] * width, columns), chosen, len(array))


def _plain(values: np.ndarray) -> np.ndarray:
    """Dates as text, since `tolist` turns those in nanoseconds into whole numbers."""
    return values.astype(str) if values.dtype.kind == "M" else values


def _read_archive(path: Path, settings: FileSettings, sampler: Sampler) -> Sheet:
    _check_unpacked(path, MAX_ARCHIVE_MIB)
    with np.load(path, allow_pickle=False) as archive:
        keys = {key.lower(): key for key in archive}
        if not keys.keys() >= {"x", "y"}:
            raise InputError(
                f"it holds the arrays {list(archive)}. Save it as np.savez(path, X=X, y=y)."
            )
        return from_arrays(archive[keys["x"]], archive[keys["y"]], sampler)


def _check_unpacked(path: Path, limit_mib: int) -> None:
    with zipfile.ZipFile(path) as archive:
        _check_size("unpacked, it", sum(part.file_size for part in archive.infolist()), limit_mib)


def _check_size(subject: str, size: int, limit_mib: int) -> None:
    if size > limit_mib << 20:
        raise InputError(
            f"{subject} takes {size / 2**20:,.0f} MiB, and the limit is {limit_mib:,} MiB. "
            "Save a random sample of its rows: only some thousands are used."
        )


_TEXT = ["", ".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".train", ".test"]
_READERS: dict[str, Callable[[Path, FileSettings, Sampler], Sheet]] = {
    **dict.fromkeys(_TEXT, read_delimited),
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".npy": _read_array,
    ".npz": _read_archive,
}
