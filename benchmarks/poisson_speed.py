"""A Poisson fit beside scikit-learn's tree and one LightGBM tree with as many leaves.

GAINTREE_DATA names the folder that holds corpus-amounts/.
"""

import warnings
from typing import Any

import lightgbm
import numpy as np
import polars as pl
from corpus import folder, show
from sklearn.tree import DecisionTreeRegressor
from timing import race

import gaintree


def ratio(frame: Any, y: np.ndarray, exposure: np.ndarray | None) -> list[float]:
    """Milliseconds for each, and then the faster peer's over ours. Peers read text as codes."""
    leaves = max(2, gaintree.train(frame, y, exposure=exposure).n_leaves)
    rates = y if exposure is None else y / exposure
    strings = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]

    def coded() -> Any:
        return frame.astype(dict.fromkeys(strings, "category")) if strings else frame

    def sklearn() -> None:
        table = coded()
        table = table.assign(**{name: table[name].cat.codes for name in strings})
        tree = DecisionTreeRegressor(criterion="poisson", max_leaf_nodes=leaves)
        tree.fit(table, rates, exposure)

    def booster() -> None:
        settings = {"objective": "poisson", "num_leaves": leaves, "verbose": -1}
        lightgbm.train(settings, lightgbm.Dataset(coded(), rates, weight=exposure), 1)

    runs = {"ours": lambda: gaintree.train(frame, y, exposure=exposure), "LightGBM": booster}
    if len(y) < 500_000:  # beyond that it is many times slower than LightGBM
        runs["scikit-learn"] = sklearn
    times = race(runs, 0.5)
    ours = times.pop("ours")
    return [1000 * ours, 1000 * min(times.values()), min(times.values()) / ours]


def main() -> None:
    import pandas as pd

    warnings.simplefilter("ignore", UserWarning)
    rows = []
    for path in sorted(folder().with_name("corpus-amounts").glob("*.parquet")):
        frame = pd.read_parquet(path).drop(columns="fold")
        exposure = frame.pop("exposure").to_numpy() if "exposure" in frame else None
        y = frame.pop("y").to_numpy()
        rows.append([path.stem, *ratio(frame, y, exposure)])
    print(f"Geometric mean: {np.exp(np.mean(np.log([row[-1] for row in rows]))):.1f}x")
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1_000_000, 20))
    y = rng.poisson(np.exp(0.6 * x[:, 0] - 0.5 * (x[:, 1] > 0.5) + 0.3 * x[:, 2] * x[:, 3] - 1))
    rows.append(["1,000,000 x 20", *ratio(pd.DataFrame(x).add_prefix("x"), y, None)])
    show(pl.DataFrame(rows, ["table", "ms", "faster peer", "ratio"], orient="row"))


if __name__ == "__main__":
    main()
