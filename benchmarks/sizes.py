"""Accuracy and AUC against leaves on the corpus, beside scikit-learn's tree of the same size.

python benchmarks/sizes.py docs/images/quality.svg
"""

import sys
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from corpus import gaintree_learner, overall, peers, score, show
from sklearn.tree import DecisionTreeClassifier

SIZES = (4, 8, 16, 32)
PEER_NAMES = {
    "c50": "C5.0",
    "j48": "J48",
    "rpart_min": "rpart",
    "rpart_1se": "rpart, 1 SE",
    "sklearn_ccp": "scikit-learn, tuned",
    "ydf_cart": "YDF",
}
OURS, THEIRS = "#0072b2", "#d55e00"


def sklearn_learner(
    leaves: int, train: pl.DataFrame, test: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray, int]:
    both = pl.concat([train, test]).drop("class")
    cells = both.to_dummies(pl.selectors.string()).cast(pl.Float32).to_numpy()
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    tree.fit(cells[: len(train)], train["class"].to_numpy())
    return tree.classes_, tree.predict_proba(cells[len(train) :]), tree.get_n_leaves()


def draw(results: pl.DataFrame, path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gaintree", "font.size": 9})
    figure, panels = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    others = peers().filter(pl.col("peer").is_in(list(PEER_NAMES))).group_by("peer").agg(overall())
    for panel, measure, title in zip(panels, ("accuracy", "auc"), ("Accuracy", "AUC"), strict=True):
        for name, colour in (("gaintree", OURS), ("scikit-learn", THEIRS)):
            line = results.filter(pl.col("learner").str.starts_with(f"{name}, at most"))
            panel.plot(line["leaves"], line[measure], ".-", c=colour, label=f"{name}, size limited")
        points = [(PEER_NAMES[row["peer"]], row, "#555") for row in others.sort("peer").to_dicts()]
        points += [(row["learner"], row, OURS) for row in results.head(2).to_dicts()]
        for name, row, colour in points:
            place = row["leaves"], row[measure]
            panel.plot(*place, "D" if colour == OURS else "o", c=colour, markersize=5)
            offset = (0, 7) if colour == OURS else (0, -12)
            panel.annotate(name, place, offset, textcoords="offset points", c=colour, ha="center")
        panel.set(xscale="log", xlabel="leaves (geometric mean)", title=title)
        panel.set_xticks(SIZES, map(str, SIZES))
        panel.minorticks_off()
        panel.margins(0.1)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False, loc="lower right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    learners = {"default": gaintree_learner()}
    for size in SIZES:
        learners[f"gaintree, at most {size}"] = gaintree_learner(max_leaves=size)
        learners[f"scikit-learn, at most {size}"] = partial(sklearn_learner, size)
    results = pl.concat(
        score(learner).select(pl.lit(name).alias("learner"), *overall())
        for name, learner in learners.items()
    )
    show(results)
    if len(sys.argv) > 1:
        draw(results, sys.argv[1])


if __name__ == "__main__":
    main()
