"""A small random forest, grown by the one grower, that labels rows for a tree to learn from."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from gaintree import progress
from gaintree.learn.choice import NO_SPLIT, Choice, Chooser
from gaintree.learn.job import Job
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.tables import CountTables
from gaintree.threads import map_threads
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import Router

COLUMN_SHARE = 0.3
MOST_LEAVES = 2000
STAGE = "Growing a forest to learn from"


class _RandomChooser(Chooser):
    """Takes the best of a random share of the columns, however little it gains."""

    rng: np.random.Generator

    def choose(self, tables: CountTables, counts: np.ndarray) -> Choice:
        choice = super().choose(tables, counts)
        usable = choice.figures.large_enough > 0
        lots = np.where(usable, self.rng.random(usable.shape), 2.0)
        drawn = usable & (lots <= np.maximum(lots.min(axis=1, keepdims=True), COLUMN_SHARE))
        best = np.where(drawn, choice.score.round(10), -np.inf).argmax(axis=1)
        return choice._replace(winner=np.where(drawn.any(axis=1), best, NO_SPLIT))


def grow_forest(job: Job, samples: Sequence[np.ndarray]) -> list[Router]:
    """A tree for each sample of the job's rows."""
    codebook, n_rows = job.rows.codebook, len(samples[0])
    recipe = msgspec.structs.replace(
        job.recipe, pruning="none", min_leaf=max(1, n_rows / MOST_LEAVES / 4),
        max_leaves=None, max_depth=None, split_first=(),
    )  # fmt: skip

    def grow(number: int) -> Router:
        codes = job.rows.coded.codes.take(samples[number], axis=0)
        chooser = _RandomChooser(recipe, codebook, n_rows)
        chooser.rng, chooser.n_rivals = np.random.default_rng(number), 0
        member = replace(
            job,
            rows=Rows(codebook, weigh(codes, None, n_rows, n_rows)),
            chooser=chooser,
            class_weights=np.bincount(codes[:, -1], minlength=codebook.n_classes).astype(float),
            threads=1,
        )
        tree = member.learn()
        progress.advance(STAGE, number / len(samples))
        return Router(Fitted(codebook.schema, recipe, tree, None, None))

    # Small trees are grown mostly by Python, which threads only slow down.
    forest = map_threads(grow, range(len(samples)), job.threads if n_rows > 2000 else 1)
    progress.advance(STAGE, 1)
    return forest
