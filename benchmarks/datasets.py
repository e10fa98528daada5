"""Loading a long table: it is sampled in one pass, so memory does not grow with its rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import Row, best_time, peak_memory
from qmlbench.datasets import DATASETS

ROWS, COLUMNS = 1_000_000, 20


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=ROWS).round(4) for i in range(COLUMNS)}
    table = pa.table({**columns, "y": rng.choice(["no", "yes"], ROWS)})
    writers = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}
    with TemporaryDirectory() as folder:
        for suffix, write in writers.items():
            path = Path(folder, f"long.{suffix}")
            write(table, path)
            spec = {"kind": "file", "path": str(path)}
            work = f"Sampling a .{suffix} file of {ROWS:,} rows and {COLUMNS} features"
            note = f"{path.stat().st_size / 2**20:.0f} MiB on disk"
            load = partial(DATASETS.parse(spec).load, 0, 128)
            yield Row(work, best_time(load, repeats=3, budget=10, warm=False), note=note)
            code = f"from qmlbench.datasets import DATASETS; DATASETS.parse({spec!r}).load(0, 128)"
            yield Row(f"{work}: peak memory", peak_memory(code), target=2, unit="GiB")
