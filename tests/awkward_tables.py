"""Tables that try a picture: hostile text, long text, and trees of a chosen size."""

from dataclasses import replace

import numpy as np
import polars as pl

import gaintree
from gaintree.model import Model
from gaintree.tree.tree import LEAF, Edges, Tree

HOSTILE_COLUMN = '</script><img src=x onerror="window.ran=1">'
HOSTILE_LEVELS = [
    "<script>window.ran=1</script>",
    "</title><!--<script ",
    "a & b &amp; ]]> \\N \\",
    "{{ 7*7 }} ${x} \"q\" 'q'",
    "bell\x07 nul\x00 \ufffe\u202e line\nbreak",
    "</option></select><b>bold</b>",
]
HOSTILE_CLASSES = ["<b>no</b>", "<svg onload=window.ran=1>"]
HOSTILE_LABEL = "</style></title><i>label</i>"


def hostile_table():
    return pl.DataFrame(
        {HOSTILE_COLUMN: HOSTILE_LEVELS * 20, HOSTILE_LABEL: HOSTILE_CLASSES * 60},
    )


def long_text_table():
    rng = np.random.default_rng(0)
    places = [f"WWW Municipality of Wollongong-Mumbai {number}" for number in range(40)]
    places += ["客户所在的非常长的地区名称" * 6, "Шереметьево-Южный", "😀" * 30, "M" * 200]
    place, amount = rng.integers(0, len(places), 4000), rng.random(4000) / 7
    classes = np.array(["a class with a very long name indeed " * 4, "第二个类别" * 9, "MMM"])
    return pl.DataFrame(
        {
            "the_place_where_the_customer_was_first_registered " * 3: np.array(places)[place],
            "每个月的平均消费金额" * 5: amount,
            "W" * 150: classes[(place + (amount > 0.07)) % 3],
        }
    )


def model_of_leaves(n_leaves):
    """A full tree of four-way splits, for a power of four."""
    codes = np.arange(n_leaves)
    digits = {
        f"digit {place}": codes // 4**place % 4 for place in range(round(np.log2(n_leaves) / 2))
    }
    table = pl.DataFrame({**digits, "odd": sum(digits.values()) % 2})
    return gaintree.train(table, "odd", algorithm="cls", categorical=list(digits))


def model_of_depth(depth):
    """A chain: each split sheds one leaf."""
    fitted = gaintree.train({"x": [0.5, 1.5] * 20, "y": [0, 1] * 20}, "y").fitted
    nodes = np.arange(2 * depth + 1)
    splits, shed, level = (nodes % 2 == 0) & (nodes < 2 * depth), nodes % 2 == 1, (nodes + 1) // 2
    counts = np.where(shed, 1.0, depth + 1 - level)[:, None] * np.ones(2)
    edges = Edges(
        np.where(shed, -np.inf, level), np.where(shed, level, np.inf),
        np.zeros(len(nodes) + 1, np.int64), np.zeros(0, np.int32),
    )  # fmt: skip
    first = np.zeros(len(nodes), np.int32)
    tree = Tree(
        np.where(splits, 0, LEAF).astype(np.int32), (2 * splits).astype(np.int32), first, first,
        edges, counts, np.full_like(counts, 0.5), np.zeros(len(nodes)), fitted.tree.runners_up,
    )  # fmt: skip
    return Model(replace(fitted, tree=tree))
