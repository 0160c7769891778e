"""R² and leaves on the stored folds of the regression corpus, beside the peers' scores.

GAINTREE_DATA names the folder that holds corpus-regression/.
"""

import warnings

import polars as pl
from corpus import folder, folds, show
from sklearn.metrics import r2_score

import gaintree

SETTINGS = {"gaintree": {}, "max_leaves=8": {"max_leaves": 8}, "cart": {"algorithm": "cart"}}


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    home, rows = folder().with_name("corpus-regression"), []
    for path in sorted(home.glob("*.parquet")):
        for train, test in folds(pl.read_parquet(path)):
            for name, options in SETTINGS.items():
                model = gaintree.train(train, "y", task="regress", **options)
                score = r2_score(test["y"], model.predict(test))
                rows.append([path.stem, name, score, float(model.n_leaves)])
    ours = pl.DataFrame(rows, schema=["table", "peer", "r2", "leaves"], orient="row")
    ours = ours.group_by("table", "peer", maintain_order=True).mean()
    show(ours.filter(peer="gaintree").drop("peer"))
    everyone = pl.concat([ours, pl.read_csv(home / "peers.csv")])
    r2, leaves = pl.col("r2"), pl.col("leaves").log().mean().exp()
    show(everyone.group_by("peer", maintain_order=True).agg(r2.mean(), leaves, least=r2.min()))


if __name__ == "__main__":
    main()
