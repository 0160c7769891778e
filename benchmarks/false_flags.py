"""How often `check` flags a change that is not there, and how often it finds a planted one.

python benchmarks/false_flags.py --runs 20
python benchmarks/false_flags.py --algorithm c45
"""

import argparse
import warnings

import numpy as np
import polars as pl
from corpus import folder, show

import gaintree


def halves(table: pl.DataFrame, target: str, seed: int, algorithm: str) -> list[bool]:
    """Train on a random half and check the other: is a rate, a share or anything flagged?"""
    table = table.sample(fraction=1, shuffle=True, seed=seed)
    model = gaintree.train(table[: len(table) // 2], target, algorithm=algorithm)
    result = gaintree.check(model, table[len(table) // 2 :])
    rules = result.to_frame()
    return [rules["rate_changed"].any(), rules["share_changed"].any(), result.changed]


def planted(seed: int, algorithm: str) -> bool:
    """Of eight segments of 500 rows, the one at 10% goes to 20%. Is its rule flagged?"""
    random, segment = np.random.default_rng(seed), np.repeat(np.arange(8), 500)
    rates = np.array([0.01, 0.1, 0.35, 0.6, 0.01, 0.35, 0.01, 0.35])

    def table(rates: np.ndarray) -> pl.DataFrame:
        names = np.array(list("abcdefgh"))[segment]
        return pl.DataFrame({"segment": names, "y": random.random(4000) < rates[segment]})

    model = gaintree.train(table(rates), "y", algorithm=algorithm)
    now = table(rates * np.where(np.arange(8) == 1, 2, 1))
    rule = model.explain(now[500:501])["rule"].item()
    return gaintree.check(model, now).to_frame().filter(rule=rule)["rate_changed"].item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--algorithm", default="auto")
    runs, algorithm = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    corpora = {"corpus": "class"} | ({"corpus-regression": "y"} if algorithm == "auto" else {})
    for corpus, target in corpora.items():
        rows = []
        for path in sorted(folder().with_name(corpus).glob("*.parquet")):
            table = pl.read_parquet(path).drop("fold")
            flags = [halves(table, target, seed, algorithm) for seed in range(runs)]
            rows.append([path.stem, *np.mean(flags, axis=0)])
        flagged = pl.DataFrame(rows, ["table", "a rate", "a share", "anything"], orient="row")
        show(pl.concat([flagged, flagged.mean().fill_null("mean")]))
    found = np.mean([planted(seed, algorithm) for seed in range(10 * runs)])
    print(f"A planted doubling is flagged in {found:.0%} of runs.")


if __name__ == "__main__":
    main()
