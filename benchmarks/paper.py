"""Repeat the paper's experiment: ID3 against improved ID3, by 3-fold cross-validation.

    python benchmarks/paper.py

The paper's own 451 customers are not published, so this uses two public churn tables. Telco is
read from $GAINTREE_DATA/corpus, and is skipped without it. The output is Markdown.
"""

import argparse
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import gaintree
from gaintree.display import percent
from gaintree.explain.document import Heading, Table
from gaintree.explain.document.markdown import to_markdown

FOLDS = 3
BLANKED_SHARE = 0.1
LEARNERS = {
    "ID3": {"algorithm": "id3"},
    "ID3 with gain / n": {"algorithm": "id3", "criterion": "gain-per-branch"},
    "ID3 with k-means": {"algorithm": "id3", "number_split": "k-means"},
    # As in improved ID3, a branch then needs one whole row, or slivers of rows would be split.
    "ID3 with shared missing rows": {"algorithm": "id3", "missing_policy": "share", "min_leaf": 1},
    "ID3 with pruning": {"algorithm": "id3", "pruning": "error-bound"},
    "improved ID3": {"algorithm": "improved-id3"},
}


def churn_tables():
    yield "mlc_churn", pl.read_csv(Path(__file__).parent.parent / "examples/churn.csv")
    if folder := os.environ.get("GAINTREE_DATA"):
        telco = pl.read_parquet(Path(folder) / "corpus/telco_churn.parquet")
        yield "telco_churn", telco.drop("fold").rename({"class": "churn"})
    else:
        print("Skipping telco_churn: GAINTREE_DATA is not set.", file=sys.stderr)


def with_blanks(table):
    """Both tables are all but complete, which gives the sharing of missing rows nothing to do."""
    random = np.random.default_rng(0)
    return table.with_columns(
        pl.when(pl.Series(random.random(len(table)) >= BLANKED_SHARE)).then(pl.col(name))
        for name in table.columns
        if name != "churn"
    )


def run(table, repeats):
    return {
        name: [
            gaintree.evaluate(table, "churn", folds=FOLDS, seed=seed, **options)
            for seed in range(repeats)
        ]
        for name, options in LEARNERS.items()
    }


def as_in_the_paper(results):
    rows = []
    for name in ("ID3", "improved ID3"):
        result = results[name][0]
        scores = result.per_class
        rows.append(
            [
                name,
                " / ".join(f"{each.predicted:,.0f}" for each in scores),
                " / ".join(f"{each.correct:,.0f}" for each in scores),
                " / ".join(percent(each.precision or 0, 1) for each in scores),
                percent(result.accuracy, 1),
            ]
        )
    classes = " / ".join(result.classes)
    return Table(["seed 0", f"predicted ({classes})", "correct", "precision", "overall"], rows)


def each_improvement(results, blanked):
    def accuracy_and_change(runs, name):
        own, plain = (np.array([r.accuracy for r in runs[each]]) for each in (name, "ID3"))
        points = 100 * (own - plain)
        change = "" if name == "ID3" else f"{points.mean():+z.1f} ± {points.std(ddof=1):.1f}"
        return [percent(own.mean(), 1), change]

    rows = [
        [
            name,
            f"{np.mean([result.leaves for result in results[name]]):,.0f}",
            *accuracy_and_change(results, name),
            *accuracy_and_change(blanked, name),
        ]
        for name in LEARNERS
    ]
    first = f"mean of {len(results['ID3'])} seeds"
    header = [first, "leaves", "accuracy", "points", f"{BLANKED_SHARE:.0%} blanked", "points"]
    return Table(header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=10, help="shuffles to average (default: 10)")
    repeats = parser.parse_args().repeats
    if repeats < 2:
        parser.error("--repeats must be 2 or more")
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    blocks = []
    for name, table in churn_tables():
        results = run(table, repeats)
        baseline = percent(results["ID3"][0].baseline, 1)
        blocks += [
            Heading(f"{name}: {len(table):,} rows, majority class {baseline}", 3),
            as_in_the_paper(results),
            each_improvement(results, run(with_blanks(table), repeats)),
        ]
    legend = "Points are the change from ID3 on the same folds, ± its deviation over the seeds."
    print(to_markdown([*blocks, legend]))


if __name__ == "__main__":
    main()
