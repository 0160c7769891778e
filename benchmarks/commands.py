"""Times whole processes: start-up, the first compile, the report, and CSV to saved model."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from shapes import SHAPES, make
from timing import duration, once, print_table, race, versus

import gaintree

CHURN = Path(__file__).parent.parent / "examples" / "churn.csv"
COMMAND = Path(sys.executable).parent / "gaintree"
PANDAS_AND_PEER = """
import sys, lightgbm, pandas
table = pandas.read_csv(sys.argv[1])
table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
rows = lightgbm.Dataset(table.drop(columns="y"), table["y"])
settings = {"objective": "binary", "num_leaves": int(sys.argv[2]), "verbose": -1}
lightgbm.train(settings, rows, 1).save_model(sys.argv[3])
"""


def run(*words: object, **environment: str) -> None:
    subprocess.run(
        list(map(str, words)), check=True, capture_output=True, env=os.environ | environment
    )


def start_up(scratch: Path) -> None:
    train = [COMMAND, "train", CHURN, "--target", "churn"]
    model = scratch / "churn.json"
    run(*train, "-o", model)
    times = race(
        {
            "import sklearn.tree": partial(run, sys.executable, "-c", "import sklearn.tree"),
            "--help": partial(run, COMMAND, "--help"),
            "train": partial(run, *train),
            "train --report": partial(run, *train, "--report", scratch / "page.html"),
            "predict": partial(run, COMMAND, "predict", model, CHURN, "--why"),
            "show": partial(run, COMMAND, "show", model),
            "rules": partial(run, COMMAND, "rules", model),
            "export": partial(run, COMMAND, "export", model, "--to", "sql"),
        }
        | {
            verb: partial(run, COMMAND, verb, *train[2:])
            for verb in ("steps", "evaluate", "compare")
        }
    )
    times["first train ever"] = once(partial(run, *train, NUMBA_CACHE_DIR=str(scratch / "cache")))
    print_table([[name, duration(taken)] for name, taken in times.items()])


def csv_to_model(scratch: Path) -> None:
    rows = []
    for name in ("numeric", "mixed"):
        table, path, model = make(SHAPES[name]), scratch / "table.csv", scratch / "model.json"
        table.polars().with_columns(y=table.labels).write_csv(path, float_precision=5)
        ours = partial(run, COMMAND, "train", path, "--target", "y", "-o", model)
        ours()
        leaves = gaintree.load(model).n_leaves
        peer = partial(run, sys.executable, "-c", PANDAS_AND_PEER, path, leaves, scratch / "peer")
        for flags in ([], ["--no-estimate"]):
            times = race({"gaintree": partial(ours, *flags), "pandas and LightGBM": peer})
            rows.append([name, *(flags or ["default"]), *versus(times)])
    print_table(rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        csv_to_model(Path(folder))
