"""Time and extra memory of extreme shapes, each in a process whose memory is capped. Linux only."""

import multiprocessing
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

from shapes import SHAPES, Shape, make
from timing import duration, once, peak_memory, print_table

import gaintree

CAP_BYTES = 8 * 10**9
CASES = {
    "1,000,000 x 20": SHAPES["numeric"],
    "1,000,000 x 20, mixed, pandas": SHAPES["mixed"],
    "1,000,000 x 20, mixed, Polars": SHAPES["mixed"],
    "10,000,000 x 20": Shape(10_000_000),
    "2,000 x 20,000": Shape(2_000, numbers=20_000),
    "100,000 x 20, 500 classes": Shape(100_000, classes=500),
    "1,000,000 x 20, 500 classes": Shape(1_000_000, classes=500),
    "1,000,000 x 20, 100,000 categories": Shape(1_000_000, 16, 4, levels=100_000),
}


def measure(name: str) -> list[str]:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    warnings.simplefilter("ignore", UserWarning)
    shape = CASES[name]
    # Load the kernels first, so that their memory is not counted.
    small = make(replace(shape, rows=min(shape.rows // 10, 150_000)))
    gaintree.train(small.polars() if shape.categories else small.cells, small.labels)
    table = make(shape)
    data = table.polars() if shape.categories else table.cells
    size = data.estimated_size() if shape.categories else data.nbytes
    if name.endswith("pandas"):
        data = data.to_pandas()
        size = data.memory_usage().sum()
    fit = partial(gaintree.train, data, table.labels)
    model, extra = peak_memory(fit)
    taken = min(once(fit) for _ in range(2))
    return [
        name,
        duration(taken),
        f"{model.n_leaves:,}",
        *(f"{n / 1e6:,.0f} MB" for n in (size, extra)),
    ]


if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        print_table([["", "fit", "leaves", "input", "extra memory"], *pool.map(measure, CASES)])
