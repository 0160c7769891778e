"""Times every public function, from each kind of input, on a small and a large mixed table."""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from shapes import SHAPES, make
from timing import duration, once, print_table

import gaintree
from gaintree.options import ALGORITHMS

SIZES = (200, 10_000, 1_000_000)


def calls(n_rows: int, folder: Path) -> dict[str, Callable[[], Any]]:
    table = make(replace(SHAPES["mixed"], rows=n_rows))
    frame = table.polars().with_columns(y=table.labels)
    frame.write_csv(folder / "t.csv", float_precision=5)
    frame.write_parquet(folder / "t.parquet")
    model = gaintree.train(frame, "y")
    model.save(folder / "m.json")
    inputs = {"Polars": frame, "pandas": frame.to_pandas()}
    inputs |= {"CSV": folder / "t.csv", "Parquet": folder / "t.parquet"}
    result = {f"train, {form}": partial(gaintree.train, data, "y") for form, data in inputs.items()}
    result["train, NumPy"] = partial(gaintree.train, table.cells, table.labels)
    result["TreeClassifier.fit"] = partial(
        gaintree.TreeClassifier().fit, frame.drop("y"), frame["y"]
    )
    for name in ALGORITHMS[1:]:
        result[f"train, {name}"] = partial(gaintree.train, frame, "y", algorithm=name)
    result["train, thorough"] = partial(gaintree.train, frame, "y", effort="thorough")
    random = np.random.default_rng(0)
    spans = np.ceil(random.exponential(20 - 10 * table.labels))
    counts = frame.with_columns(y=random.poisson((1 + table.labels) * spans / 10), span=spans)
    timed = frame.with_columns(span=spans)
    grouped = frame.with_columns(person=np.arange(n_rows) // 5)
    ways = {"x0": "up", "x2": "up", "x10": "up"}
    result["train, monotone"] = partial(gaintree.train, frame, "y", monotone=ways)
    result["train, exposure"] = partial(gaintree.train, counts, "y", exposure="span")
    result["train, duration"] = partial(gaintree.train, timed, "y", duration="span")
    result["train, group"] = partial(gaintree.train, grouped, "y", group="person")
    result |= {f"predict, {form}": partial(model.predict, data) for form, data in inputs.items()}
    result |= {
        name: partial(getattr(model, name), frame)
        for name in ("predict_proba", "explain", "contributions", "candidates", "refit")
    }
    result |= {
        name: partial(getattr(gaintree, name), frame, "y") for name in ("evaluate", "compare")
    }
    return result | {
        "check": partial(gaintree.check, model, frame),
        "steps": lambda: str(gaintree.steps(frame, "y")),
        "report": lambda: gaintree.report(frame, "y", path=folder / "page.html"),
        "rules": lambda: str(model.rules()),
        "rules, simplified": lambda: str(model.rules(simplify=True)),
        "to_sql": model.to_sql,
        "to_python": model.to_python,
        "to_svg": model.to_svg,
        "load": partial(gaintree.load, folder / "m.json"),
    }


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    columns = []
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            runs = calls(n_rows, Path(folder))
            repeats = 4 if n_rows < 100_000 else 2
            columns.append(
                [duration(min(once(run) for _ in range(repeats))) for run in runs.values()]
            )
    print_table([["", *(f"{n:,} rows" for n in SIZES)], *zip(runs, *columns, strict=True)])


if __name__ == "__main__":
    main()
