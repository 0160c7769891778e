"""One tree from each peer, with a given number of leaves, from the input that a user would have."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Predict = Callable[[Any], np.ndarray]


def _categorical(data: Any) -> Any:
    """The boosters need strings cast to categories."""
    if isinstance(data, np.ndarray):
        return data
    strings = [name for name, dtype in data.dtypes.items() if dtype == "str"]
    return data.astype(dict.fromkeys(strings, "category")) if strings else data


def _is_number(labels: np.ndarray) -> bool:
    return labels.dtype.kind == "f"


def _for_one_tree(labels: np.ndarray) -> np.ndarray:
    """A booster grows a tree for each class. One tree, on a yes/no label, flatters it."""
    return labels if _is_number(labels) else labels > labels.max() / 2


def lightgbm(data: Any, labels: np.ndarray, weights: Any, leaves: int, threads: int) -> Predict:
    import lightgbm

    objective = "regression" if _is_number(labels) else "binary"
    settings = {"objective": objective, "num_leaves": max(2, leaves), "min_data_in_leaf": 2}
    rows = lightgbm.Dataset(_categorical(data), _for_one_tree(labels), weight=weights)
    model = lightgbm.train({**settings, "num_threads": threads, "verbose": -1}, rows, 1)
    return lambda new: model.predict(_categorical(new), num_threads=threads)


def xgboost(data: Any, labels: np.ndarray, weights: Any, leaves: int, threads: int) -> Predict:
    import xgboost

    objective = "reg:squarederror" if _is_number(labels) else "binary:logistic"
    settings = {"objective": objective, "max_leaves": max(2, leaves), "max_depth": 0}
    rows = xgboost.QuantileDMatrix(
        _categorical(data), _for_one_tree(labels), weight=weights,
        enable_categorical=True, nthread=threads,
    )  # fmt: skip
    model = xgboost.train({**settings, "grow_policy": "lossguide", "nthread": threads}, rows, 1)
    return lambda new: model.inplace_predict(_categorical(new))


def ydf(data: Any, labels: np.ndarray, weights: Any, leaves: int, threads: int) -> Predict:
    import ydf

    def columns(table: Any) -> dict[str, Any]:
        if isinstance(table, np.ndarray):
            return {f"x{index}": values for index, values in enumerate(table.T)}
        return {
            name: values.to_numpy()
            if values.dtype.kind == "f"
            else values.to_numpy(str, na_value="")
            for name, values in table.items()
        }

    ydf.verbose(0)
    learner = ydf.CartLearner(
        label="y", weights=None if weights is None else "w", num_threads=threads,
        task=ydf.Task.REGRESSION if _is_number(labels) else ydf.Task.CLASSIFICATION,
        validation_ratio=0.0, max_depth=math.ceil(math.log2(max(2, leaves))) + 1,
    )  # fmt: skip
    model = learner.train(
        columns(data) | {"y": labels} | ({} if weights is None else {"w": weights})
    )
    return lambda new: model.predict(columns(new))


def sklearn(data: Any, labels: np.ndarray, weights: Any, leaves: int, threads: int) -> Predict:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    def numbers(table: Any) -> Any:
        """Categories as their codes, which is quicker than the one-hot columns it really needs."""
        if isinstance(table, np.ndarray):
            return table
        table = _categorical(table)
        return table.assign(**{n: v.cat.codes for n, v in table.items() if v.dtype == "category"})

    tree = DecisionTreeRegressor if _is_number(labels) else DecisionTreeClassifier
    model = tree(max_leaf_nodes=max(2, leaves), random_state=0)
    model.fit(numbers(data), labels, weights)
    return lambda new: model.predict(numbers(new))


PEERS = {"LightGBM": lightgbm, "XGBoost": xgboost, "YDF": ydf, "scikit-learn": sklearn}
