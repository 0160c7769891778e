"""Large tables: one machine against the same rows in memory, and a cluster against its peers.

    python benchmarks/large.py machine --rows 100_000_000 --folder /some/disk
    python benchmarks/large.py cluster --rows 10_000_000 --folder /some/disk

The Parquet files, about 80 bytes a row, are made once and left in the folder.
"""

import argparse
import json
import logging
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from shapes import Shape, make
from timing import duration, print_table

import gaintree
from gaintree import progress
from gaintree.io.writer import write_table

BLOCK_ROWS = 1_000_000
MOST_ROWS_IN_MEMORY = 20_000_000
DEPTHS = (6, 10)


def block(seed: int, n_rows: int = BLOCK_ROWS) -> pl.DataFrame:
    table = make(Shape(n_rows), seed)
    return table.polars().cast(pl.Float32).with_columns(label=table.labels.astype(np.int8))


def table_file(folder: Path, n_rows: int) -> Path:
    path = folder / f"{n_rows}.parquet"
    if not path.exists():
        starts = enumerate(range(0, n_rows, BLOCK_ROWS), 1)
        write_table((block(seed, min(BLOCK_ROWS, n_rows - start)) for seed, start in starts), path)
    return path


def accuracy(predicted: np.ndarray, test: pl.DataFrame) -> str:
    return f"{np.mean(predicted == test['label'].to_numpy()):.4f}"


def measured(*command: object) -> tuple[float, float, str]:
    """The seconds, the peak resident gigabytes and the output of a process of its own."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", script, sys.executable, *map(str, command)]
    start = time.perf_counter()
    *output, peak = subprocess.check_output(words, text=True).splitlines()
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, int(peak) * unit / 1e9, "\n".join(output)


def fit_once(way: str, path: Path) -> None:
    """Runs in a process of its own, so that the peak is this fit's."""
    gaintree.train(block(0, 200_000), "label")  # loads the kernels
    data = pl.read_parquet(path) if way == "frame" else path
    stages: dict[str, list[float]] = {}
    start = time.perf_counter()
    with progress.listening(lambda stage, _: stages.setdefault(stage, []).append(time.time())):
        model = gaintree.train(data, "label")
    seconds, test = time.perf_counter() - start, block(0)
    model.save(path.with_suffix(".json"))
    reading = sum(t[-1] - t[0] for stage, t in stages.items() if "Grow" not in stage)
    print(json.dumps([seconds, reading, model.n_leaves, accuracy(model.predict(test), test)]))


def one_machine(n_rows: int, folder: Path) -> None:
    fewer = min(n_rows, MOST_ROWS_IN_MEMORY)
    rows = [
        ["train", "rows", "time", "of it reading", "rows a second", "peak", "leaves", "accuracy"]
    ]
    for way, size in dict.fromkeys([("frame", fewer), ("file", fewer), ("file", n_rows)]):
        _, peak, output = measured(__file__, "--fit", way, "--path", table_file(folder, size))
        seconds, reading, leaves, score = json.loads(output)
        figures = f"{size / seconds:,.0f}", f"{peak:.2f} GB", f"{leaves:,}", score
        rows.append([f"from a {way}", f"{size:,}", duration(seconds), duration(reading), *figures])
    words = ("train", table_file(folder, n_rows), "--target", "label")
    seconds, peak, _ = measured("-m", "gaintree", *words)
    whole = ["the command, with its estimate", f"{n_rows:,}", duration(seconds), "-", "-"]
    print_table([*rows, [*whole, f"{peak:.2f} GB", "-", "-"]])

    model, output = table_file(folder, fewer).with_suffix(".json"), folder / "predictions.parquet"
    rows = [["predict", "time", "peak"]]
    for size in sorted({fewer // 10, fewer, n_rows}):
        words = ("predict", model, table_file(folder, size), "--keep", "label", "-o", output)
        seconds, peak, _ = measured("-m", "gaintree", *words)
        rows.append([f"{size:,} rows", duration(seconds), f"{peak:.2f} GB"])
    output.unlink()
    print_table(rows)


class Rounds(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[int] = []
        self.moved = 0

    def emit(self, record: logging.LogRecord) -> None:
        if "round" in record.msg:
            self.tables.append(record.args[-1])
        else:
            self.moved += record.args[-1]


def cluster(n_rows: int, folder: Path, n_partitions: int, repeats: int) -> None:
    """Every learner starts from the same persisted Dask frame, and grows one tree."""
    import dask.dataframe as dd
    import lightgbm
    from distributed import wait
    from xgboost import dask as xgboost

    from gaintree.distributed.dask.client import connected

    path, test = table_file(folder, n_rows), block(0)
    features = test.drop("label").to_pandas()
    log = logging.getLogger("gaintree.cluster")
    log.setLevel(logging.INFO)
    with connected(None, 2) as client, client.as_current():
        step = -(-n_rows // n_partitions)
        frame = dd.from_map(
            lambda start: pl.scan_parquet(path).slice(start, step).collect().to_pandas(),
            range(0, n_rows, step),
        )
        x, y = client.persist([frame.drop(columns="label"), frame["label"]])
        wait([x, y])

        def ours(depth):
            model = gaintree.train(x, y, max_depth=depth)
            return lambda: model.predict(features)

        def with_xgboost(depth):
            settings = {"objective": "binary:logistic", "max_depth": depth, "eta": 1}
            matrix = xgboost.DaskQuantileDMatrix(client, x, y)
            booster = xgboost.train(client, settings, matrix, num_boost_round=1)["booster"]
            return lambda: booster.inplace_predict(features) > 0.5

        def with_lightgbm(depth):
            model = lightgbm.DaskLGBMClassifier(
                client=client, n_estimators=1, learning_rate=1, max_depth=depth,
                num_leaves=2**depth, tree_learner="data", verbose=-1,
            ).fit(x, y)  # fmt: skip
            return lambda: model.to_local().predict(features)

        learners = {"gaintree": ours, "xgboost.dask": with_xgboost, "lightgbm.dask": with_lightgbm}
        rows = [
            [
                "learner",
                "depth",
                "time",
                "accuracy",
                "rounds",
                "largest table",
                "codes moved",
                "on the wire",
            ]
        ]
        for depth in (*DEPTHS, None):
            times: dict[str, list[float]] = {}
            for _ in range(repeats + (depth == DEPTHS[0])):  # the very first is to warm up
                results = {}
                for name, fit in learners.items() if depth else [("gaintree", ours)]:
                    log.handlers = [rounds := Rounds()]
                    sent, start = psutil.net_io_counters().bytes_sent, time.perf_counter()
                    predict = fit(depth)
                    times.setdefault(name, []).append(time.perf_counter() - start)
                    results[name] = predict, rounds, psutil.net_io_counters().bytes_sent - sent
            for name, (predict, rounds, sent) in results.items():
                seconds, sizes = statistics.median(times[name][-repeats:]), rounds.tables
                own = (
                    [str(len(sizes)), megabytes(max(sizes)), megabytes(rounds.moved)]
                    if sizes
                    else ["-"] * 3
                )
                rows.append(
                    [
                        name,
                        str(depth or "any"),
                        duration(seconds),
                        accuracy(predict(), test),
                        *own,
                        megabytes(sent),
                    ]
                )
    print_table(rows)


def megabytes(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:,.2f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["machine", "cluster"], default="machine")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--partitions", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--fit", help=argparse.SUPPRESS)
    parser.add_argument("--path", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.fit:
        fit_once(given.fit, given.path)
    elif given.what == "machine":
        one_machine(given.rows, given.folder)
    else:
        cluster(given.rows, given.folder, given.partitions, given.repeats)
