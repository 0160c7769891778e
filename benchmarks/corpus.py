"""Scores learners on the stored folds of the reference corpus, beside the peers' scores.

GAINTREE_DATA names the folder that holds corpus/.

    python benchmarks/corpus.py                       # the default tree
    python benchmarks/corpus.py --set algorithm=c45 --against j48
    python benchmarks/corpus.py --shuffles 4          # also on four other shuffles
"""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import gaintree

MEASURES = ("accuracy", "log_loss", "auc", "leaves")
# From training rows and test rows to the classes, their probabilities, and the number of leaves.
Learner = Callable[[pl.DataFrame, pl.DataFrame], tuple[np.ndarray, np.ndarray, int]]


def folder() -> Path:
    if not os.environ.get("GAINTREE_DATA"):
        sys.exit("Skipped: GAINTREE_DATA does not name a folder of reference tables.")
    return Path(os.environ["GAINTREE_DATA"]) / "corpus"


def tables() -> Iterator[tuple[str, pl.DataFrame]]:
    for path in sorted(folder().glob("*.parquet")):
        yield path.stem, pl.read_parquet(path)


def folds(frame: pl.DataFrame, shuffle: int = 0) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Training and test rows. Shuffle 0 is the stored one."""
    fold = frame["fold"].to_numpy().copy()
    if shuffle:
        splitter = StratifiedKFold(5, shuffle=True, random_state=shuffle)
        for number, (_, test) in enumerate(splitter.split(fold, frame["class"].to_numpy())):
            fold[test] = number
    for number in range(5):
        yield frame.drop("fold").filter(fold != number), frame.drop("fold").filter(fold == number)


def measure(truth: np.ndarray, classes: np.ndarray, probabilities: np.ndarray) -> list[float]:
    """Accuracy, log loss and macro AUC, as the peers' were measured."""
    accuracy = np.mean(classes[probabilities.argmax(axis=1)] == truth)
    unknown = np.setdiff1d(truth, classes)
    probabilities = np.pad(probabilities, ((0, 0), (0, len(unknown))))
    is_class = truth[:, None] == np.append(classes, unknown)
    clipped = np.maximum(probabilities, 1e-6)
    log_loss = -np.log((clipped / clipped.sum(axis=1, keepdims=True))[is_class]).mean()
    present = is_class.any(axis=0)
    return [accuracy, log_loss, roc_auc_score(is_class[:, present], probabilities[:, present])]


def gaintree_learner(**options: Any) -> Learner:
    def learn(train: pl.DataFrame, test: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, int]:
        model = gaintree.train(train, target="class", **options)
        return model.classes, model.predict_proba(test), model.n_leaves

    return learn


def score(learner: Learner, shuffle: int = 0) -> pl.DataFrame:
    """A row per table: means over its folds."""
    rows = []
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for name, frame in tables():
            by_fold = []
            for train, test in folds(frame, shuffle):
                classes, probabilities, leaves = learner(train, test)
                by_fold.append([*measure(test["class"].to_numpy(), classes, probabilities), leaves])
            rows.append([name, *np.mean(by_fold, axis=0)])
    return pl.DataFrame(rows, schema=["table", *MEASURES], orient="row")


def overall() -> list[pl.Expr]:
    """Means over tables; for leaves, the geometric mean."""
    return [pl.col("accuracy", "log_loss", "auc").mean(), pl.col("leaves").log().mean().exp()]


def peers() -> pl.DataFrame:
    return pl.read_csv(folder() / "peers.csv").select("peer", "table", *MEASURES)


def show(frame: pl.DataFrame) -> None:
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=4,
        tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True, fmt_str_lengths=60,
    ):  # fmt: skip
        print(frame, end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE")
    parser.add_argument("--against", default="c50", help="the peer to list table by table")
    parser.add_argument("--shuffles", type=int, default=0)
    arguments = parser.parse_args()
    pairs = (each.split("=") for each in arguments.set)
    learner = gaintree_learner(**{name: int(v) if v.isdigit() else v for name, v in pairs})

    ours = score(learner)
    peer = peers().filter(peer=arguments.against).drop("peer")
    show(ours.join(peer, on="table", suffix=f"_{arguments.against}"))
    runs = {"gaintree": ours}
    runs |= {f"gaintree, shuffle {n}": score(learner, n) for n in range(1, arguments.shuffles + 1)}
    named = [run.select(pl.lit(name).alias("peer"), pl.all()) for name, run in runs.items()]
    show(pl.concat([*named, peers()]).group_by("peer", maintain_order=True).agg(overall()))


if __name__ == "__main__":
    main()
