"""Scores on tables of units that are seen many times, with no flag.

GAINTREE_DATA names the folder that holds corpus-panels/. The score is 1 less the squared error
over that of the training mean; for two classes, of the probability. The default estimate is set
beside the same measure on the stored folds: R² of all rows together, or the folds' mean AUC.
"""

import warnings

import numpy as np
import polars as pl
from corpus import folder, folds, show
from sklearn.metrics import r2_score, roc_auc_score

import gaintree


def score(frame: pl.DataFrame) -> list[float]:
    scores, leaves, truths, predictions = [], [], [], []
    has_classes = frame["y"].dtype == pl.String
    for train, test in folds(frame):
        model = gaintree.train(train, "y")
        if has_classes:
            known, truth = (each["y"].to_numpy() == model.classes[1] for each in (train, test))
            predicted = model.predict_proba(test)[:, 1]
        else:
            known, truth = (each["y"].to_numpy() for each in (train, test))
            predicted = model.predict(test)
        scores.append(1 - np.mean((truth - predicted) ** 2) / np.mean((truth - known.mean()) ** 2))
        leaves.append(model.n_leaves)
        truths.append(truth)
        predictions.append(predicted)
    estimate = gaintree.evaluate(frame.drop("fold"), "y")
    if has_classes:
        compared = [estimate.auc, np.mean(list(map(roc_auc_score, truths, predictions)))]
    else:
        compared = [estimate.r2, r2_score(np.concatenate(truths), np.concatenate(predictions))]
    return [np.mean(scores), np.mean(leaves), *compared]


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    paths = sorted(folder().with_name("corpus-panels").glob("*.parquet"))
    rows = [[path.stem, *score(pl.read_parquet(path))] for path in paths]
    schema = ["table", "score", "leaves", "estimate", "on stored folds"]
    scores = pl.DataFrame(rows, schema=schema, orient="row")
    show(scores)
    show(scores.select(pl.col("score").mean(), pl.col("leaves").log().mean().exp()))


if __name__ == "__main__":
    main()
