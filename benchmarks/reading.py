"""Times reading and typing tables: python benchmarks/reading.py [--rows N] [--wide]."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from gaintree.table.encoding import encode
from gaintree.table.options import TableOptions
from gaintree.table.preparing import prepare

OPTIONS = TableOptions()


def best(work, repeats=5):
    """The least wall-clock and CPU seconds of several runs."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(runs, axis=0)


def show(name, seconds, beside=None):
    ratio = "" if beside is None else "  {:.2f}x, {:.2f}x CPU".format(*seconds / beside)
    print(f"{name:<44}{seconds[0] * 1e3:>10.3f} ms{seconds[1] * 1e3:>10.3f} ms CPU{ratio}")


def mixed_table(n_rows, random):
    """Eight columns of fractions, six of whole numbers, five of text, and a label."""
    words = pl.Series([f"level {number}" for number in range(12)])
    return pl.DataFrame(
        {f"fraction_{at}": random.normal(size=n_rows).round(4) for at in range(8)}
        | {f"whole_{at}": random.integers(0, 1000, n_rows) for at in range(6)}
        | {f"text_{at}": words.gather(random.integers(0, 12, n_rows)) for at in range(5)}
        | {"y": pl.Series(["no", "yes"]).gather(random.integers(0, 2, n_rows))}
    )


def time_csv(name, frame, repeats=5):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.write_csv(path)
        bare = best(lambda: pl.read_csv(path), repeats)
        show(f"{name}: polars.read_csv", bare)
        show(f"{name}: read and type", best(lambda: prepare(path, "y", OPTIONS), repeats), bare)


def time_in_memory(name, data, target, one_row):
    show(f"{name}: type", best(lambda: prepare(data, target, OPTIONS)))
    schema = prepare(data, target, OPTIONS).schema
    used = range(0, len(schema.columns), 2)
    show(f"{name}: encode 10 columns", best(lambda: encode(data, schema, used)))
    show(f"{name}: encode one row", best(lambda: encode(one_row, schema, used), 500))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--wide", action="store_true", help="also 2,000 rows of 20,000 columns")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    frame = mixed_table(arguments.rows, random)
    time_csv("CSV", frame)
    matrix = random.normal(size=(arguments.rows, 20))
    labels = random.integers(0, 2, arguments.rows)
    time_in_memory("NumPy", matrix, labels, matrix[:1])
    show("NumPy, 200 rows: type", best(lambda: prepare(matrix[:200], labels[:200], OPTIONS), 100))
    time_in_memory("Polars", frame, "y", frame.head(1))
    table = frame.to_pandas()
    time_in_memory("pandas", table, "y", table.head(1))
    if arguments.wide:
        wide = random.normal(size=(2000, 20_000)).round(3)
        show("Wide NumPy: type", best(lambda: prepare(wide, np.arange(2000) % 2, OPTIONS), 1))
        time_csv("Wide CSV", pl.DataFrame(wide).with_columns(y=np.arange(2000) % 2), 1)


if __name__ == "__main__":
    main()
