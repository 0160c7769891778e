"""How much --simplify saves on the corpus, and what reasons and simplifying cost on a large table.

GAINTREE_DATA=folder python benchmarks/rules.py [corpus|speed]
"""

import sys
import time
import warnings

import numpy as np
import polars as pl
from corpus import folds, measure, tables

import gaintree

N_ROWS = 1_000_000


def score_corpus(algorithm: str) -> pl.DataFrame:
    """Means over each table's folds, then over the tables."""
    records = []
    for table, frame in tables():
        for training, test in folds(frame):
            model = gaintree.train(training, "class", algorithm=algorithm)
            lists = {
                "a rule per leaf": model.rules(),
                "simplified from counts": gaintree.Model(model.fitted).rules(simplify=True),
                "simplified on rows": model.rules(simplify=True),
            }
            truth = test["class"].to_numpy()
            for kind, rules in lists.items():
                accuracy, log_loss, auc = measure(truth, rules.classes, rules.predict_proba(test))
                records.append(
                    {
                        "table": table,
                        "list": kind,
                        "accuracy": accuracy,
                        "log loss": log_loss,
                        "AUC": auc,
                        "rules": len(rules),
                        "conditions": rules.n_conditions,
                    }
                )
    by_table = pl.DataFrame(records).group_by("table", "list", maintain_order=True).mean()
    saved = 1 - pl.col("conditions") / pl.col("conditions").first().over("table")
    return (
        by_table.with_columns(saved.fill_nan(0).alias("conditions saved"))
        .group_by("list", maintain_order=True)
        .agg(
            pl.mean("accuracy", "log loss", "AUC", "conditions", "conditions saved"),
            pl.col("rules").log().mean().exp().alias("rules (geometric mean)"),
        )
    )


def large_tables() -> dict[str, tuple[object, np.ndarray]]:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(N_ROWS, 20))
    signal = numbers[:, :8].sum(axis=1) + 2 * numbers[:, 8] * numbers[:, 9]
    frame = pl.DataFrame(numbers)
    words = pl.Series([f"kind {code}" for code in range(12)])
    codes = random.integers(12, size=(5, N_ROWS))
    mixed = frame.with_columns(
        *(words.gather(each).alias(f"column_{15 + place}") for place, each in enumerate(codes)),
        *(frame[name].scatter(np.flatnonzero(random.random(N_ROWS) < 0.1), None)
          for name in frame.columns[:5]),
    )  # fmt: skip
    noise = random.logistic(size=N_ROWS)
    return {
        "NumPy": (numbers, signal + noise > 2),
        "Polars": (frame, signal + noise > 2),
        "Polars, text and blanks": (mixed, signal + (codes % 3 - 1).sum(axis=0) + noise > 2),
    }


def seconds(work, *arguments, repeats: int = 1, **keywords) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return min(times)


def time_large_tables() -> pl.DataFrame:
    """Best of five. A model's first explain also words each rule; later calls reuse the words."""
    records = []
    for name, (data, labels) in large_tables().items():
        for options in ({"max_leaves": 16}, {}, {"algorithm": "c45", "max_depth": 8}):
            model = gaintree.train(data, labels, **options)
            predicting = seconds(model.predict_proba, data, repeats=5)
            first = min(seconds(gaintree.Model(model.fitted).explain, data) for _ in range(5))
            later = seconds(model.explain, data, repeats=5)
            records.append(
                {
                    "table": name,
                    "algorithm": model.fitted.recipe.algorithm,
                    "leaves": model.n_leaves,
                    "predict_proba s": predicting,
                    "first explain x": first / predicting,
                    "explain x": later / predicting,
                    "simplify s": seconds(model.rules, simplify=True),
                }
            )
    return pl.DataFrame(records)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=4, tbl_width_chars=160)
    parts = sys.argv[1:] or ["corpus", "speed"]
    if "corpus" in parts:
        for algorithm in ("auto", "c45"):
            print(algorithm, score_corpus(algorithm), sep="\n")
    if "speed" in parts:
        print(time_large_tables())
