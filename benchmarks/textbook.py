"""Times CLS, ID3, improved ID3 and C4.5 beside Weka's J48 and scikit-learn's tree.

python benchmarks/textbook.py adult     # needs GAINTREE_DATA, java and WEKA_JAR
python benchmarks/textbook.py million   # 1,000,000 x 20, with 10% and then half blank
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import polars as pl
from corpus import folder
from shapes import Shape, make
from sklearn.tree import DecisionTreeClassifier
from timing import duration, once, peak_memory, print_table, race

import gaintree

ALGORITHMS = ("cls", "id3", "improved-id3", "c45")


def j48_seconds(frame: pl.DataFrame) -> float:
    """The time that Weka reports for building the tree, which leaves out reading the file."""
    numbered = frame.with_columns(pl.col(pl.String).rank("dense"))
    lines = ["@relation table"]
    for name, dtype in frame.schema.items():
        levels = "{" + ",".join(map(str, numbered[name].drop_nulls().unique().sort())) + "}"
        lines.append(f"@attribute '{name}' {levels if dtype == pl.String else 'numeric'}")
    lines += ["@data", numbered.write_csv(include_header=False, null_value="?")]
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.arff")
        path.write_text("\n".join(lines))
        command = ["java", "-cp", jar, "weka.classifiers.trees.J48", "-no-cv", "-t", path]
        printed = [subprocess.check_output(command, text=True) for _ in range(3)]
    return statistics.median(float(re.findall(r"build model: ([\d.]+)", p)[0]) for p in printed)


def adult() -> None:
    frame = pl.read_parquet(folder() / "adult.parquet").drop("fold")
    j48 = j48_seconds(frame)
    fits = {name: partial(gaintree.train, frame, "class", algorithm=name) for name in ALGORITHMS}
    rows = [[name, duration(taken), f"{j48 / taken:.1f}x"] for name, taken in race(fits).items()]
    print_table([["adult", "fit", f"against J48, {duration(j48)}"], *rows])


def million() -> None:
    for blanks in (0.1, 0.5):
        table = make(Shape(1_000_000, blanks=blanks))
        peer = once(partial(DecisionTreeClassifier(random_state=0).fit, table.cells, table.labels))
        rows = [
            [
                f"{blanks:.0%} blank",
                "fit",
                f"against scikit-learn, {duration(peer)}",
                "leaves",
                "extra memory",
            ]
        ]
        for name in ALGORITHMS:
            fit = partial(gaintree.train, table.cells, table.labels, algorithm=name)
            model, extra = peak_memory(fit)
            taken = min(once(fit) for _ in range(2))
            rows.append(
                [
                    name,
                    duration(taken),
                    f"{peer / taken:.1f}x",
                    f"{model.n_leaves:,}",
                    f"{extra / 1e6:,.0f} MB",
                ]
            )
        print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("adult", "million"))
    warnings.simplefilter("ignore", UserWarning)
    {"adult": adult, "million": million}[parser.parse_args().part]()
