"""Counts, money and times to an event, on the stored folds of their corpora.

GAINTREE_DATA names the folder that holds corpus-amounts/ and corpus-durations/. Constants were
searched on every other table in order of name, starting with the first.
"""

import warnings
from collections.abc import Callable

import numpy as np
import polars as pl
from corpus import folder, folds, show
from lifelines.utils import concordance_index
from sklearn.metrics import mean_poisson_deviance

import gaintree


def exposures_of(table: pl.DataFrame) -> np.ndarray:
    return table["exposure"].to_numpy() if "exposure" in table else np.ones(len(table))


def deviance_explained(train: pl.DataFrame, test: pl.DataFrame) -> list[float]:
    """Also the leaves, and the training predictions over the training total."""
    model = gaintree.train(train, "y", exposure="exposure" if "exposure" in train else None)
    rate = train["y"].sum() / exposures_of(train).sum()
    expected = np.maximum(model.predict(test), rate / 100) * exposures_of(test)
    ours = mean_poisson_deviance(test["y"], expected)
    score = 1 - ours / mean_poisson_deviance(test["y"], rate * exposures_of(test))
    return [score, model.n_leaves, model.predict(train) @ exposures_of(train) / train["y"].sum()]


def concordance(train: pl.DataFrame, test: pl.DataFrame) -> list[float]:
    """Also the leaves, and the horizon."""
    model = gaintree.train(train, "event", duration="duration")
    score = concordance_index(test["duration"], -model.predict(test), test["event"])
    return [score, model.n_leaves, model.fitted.schema.label.horizon]


def scores(corpus: str, measure: Callable[..., list[float]], third: str) -> pl.DataFrame:
    rows = []
    for at, path in enumerate(sorted(folder().with_name(corpus).glob("*.parquet"))):
        by_fold = [measure(*pair) for pair in folds(pl.read_parquet(path))]
        rows.append([path.stem, "other" if at % 2 else "searched", *np.mean(by_fold, axis=0)])
    return pl.DataFrame(rows, ["table", "half", "score", "leaves", third], orient="row")


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    overall = [pl.col("score").mean(), pl.col("leaves").log().mean().exp()]
    for found in (
        scores("corpus-amounts", deviance_explained, "total"),
        scores("corpus-durations", concordance, "horizon"),
    ):
        show(found)
        both = pl.concat([found, found.with_columns(half=pl.lit("all"))])
        show(both.group_by("half", maintain_order=True).agg(overall))


if __name__ == "__main__":
    main()
