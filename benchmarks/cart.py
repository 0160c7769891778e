"""Times `cart` beside scikit-learn's tree, both pruned at the same `ccp_alpha`.

GAINTREE_DATA names the folder that holds corpus/ and corpus-regression/.

    python benchmarks/cart.py           # the all-numeric tables of both corpora
    python benchmarks/cart.py million   # 1,000,000 rows; scikit-learn takes minutes
"""

import argparse
from functools import partial

import numpy as np
import polars as pl
from corpus import folder
from shapes import SHAPES, make
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import once, print_table, race, versus

import gaintree

# Alpha, as a share of the impurity at the root.
SHARES = (0.0, 0.002)


def time_table(name: str, cells: np.ndarray, labels: np.ndarray, task: str) -> list[list[str]]:
    gini = 1 - ((np.unique(labels, return_counts=True)[1] / len(labels)) ** 2).sum()
    peer = DecisionTreeRegressor if task == "regress" else DecisionTreeClassifier
    lines = []
    for share in SHARES:
        alpha = float(share * (labels.var() if task == "regress" else gini))
        ours = partial(gaintree.train, cells, labels, algorithm="cart", task=task, ccp_alpha=alpha)
        theirs, leaves = peer(ccp_alpha=alpha, random_state=0), ours().n_leaves
        runs = {"gaintree": ours, "scikit-learn": partial(theirs.fit, cells, labels)}
        times = (
            race(runs) if len(cells) < 100_000 else {who: once(run) for who, run in runs.items()}
        )
        sizes = f"{leaves:,}", f"{theirs.get_n_leaves():,}"
        lines.append([name, f"{len(cells):,}", f"{alpha:.3g}", *sizes, *versus(times)])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="?", choices=("corpora", "million"), default="corpora")
    lines = [["table", "rows", "alpha", "leaves", "theirs", "fit", "", ""]]
    if parser.parse_args().tables == "million":
        table = make(SHAPES["numeric"])
        print_table(lines + time_table("numeric", table.cells, table.labels, "classify"))
        return
    for corpus, task in (("corpus", "classify"), ("corpus-regression", "regress")):
        for path in sorted(folder().with_name(corpus).glob("*.parquet")):
            frame = pl.read_parquet(path).drop("fold")
            cells, labels = frame[:, :-1], frame[:, -1].to_numpy()
            if all(kind.is_numeric() for kind in cells.dtypes):
                labels = labels if task == "regress" else np.unique(labels, return_inverse=True)[1]
                lines += time_table(path.stem, cells.to_numpy().astype(float), labels, task)
    print_table(lines)


if __name__ == "__main__":
    main()
