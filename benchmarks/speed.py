"""Times the default tree beside one tree of as many leaves from each peer, on the same threads.

python benchmarks/speed.py                      # every shape and peer
python benchmarks/speed.py numeric mixed --peers LightGBM XGBoost
"""

import argparse
import warnings
from functools import partial

from peers import PEERS
from shapes import SHAPES, Table, make
from timing import print_table, race, versus

import gaintree
from gaintree.threads import thread_count


def fit_ours(data: object, table: Table) -> gaintree.Model:
    return gaintree.train(
        data, table.labels, weight=table.weights, max_leaves=table.shape.max_leaves
    )


def time_shape(name: str, peers: list[str]) -> list[list[str]]:
    table, threads, lines = make(SHAPES[name]), thread_count(None), []
    inputs = {"pandas": table.pandas(), "Polars": table.polars()}
    if not table.shape.categories:
        inputs = {"NumPy": table.cells, **inputs}
    leaves = fit_ours(inputs["pandas"], table).n_leaves
    models = {}
    for form, data in inputs.items():
        # The peers are given pandas in place of Polars, without the cost of converting.
        theirs = inputs["pandas"] if form == "Polars" else data

        def fit_peer(peer: str, theirs: object = theirs) -> None:
            models[peer] = PEERS[peer](theirs, table.labels, table.weights, leaves, threads)

        # A peer that was hopeless from the first input keeps its model and is not fitted again.
        fits = race(
            {"gaintree": partial(fit_ours, data, table)} | {p: partial(fit_peer, p) for p in peers}
        )
        peers = [peer for peer in peers if fits[peer] < max(2, 4 * min(fits[p] for p in peers))]
        predictors = {"gaintree": (fit_ours(data, table).predict, data)}
        predictors |= {peer: (predict, theirs) for peer, predict in models.items()}
        batch = race({who: partial(predict, rows) for who, (predict, rows) in predictors.items()})
        single = race(
            {who: partial(predict, rows[:1]) for who, (predict, rows) in predictors.items()}, 0.5
        )
        lines.append([name, form, f"{leaves:,}", *versus(fits), *versus(batch), *versus(single)])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--peers", nargs="+", default=list(PEERS), choices=PEERS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    header = ["shape", "input", "leaves", "fit", "", "", "predict", "", "", "one row", "", ""]
    for name in arguments.shapes:
        print_table([header, *time_shape(name, arguments.peers)])


if __name__ == "__main__":
    main()
