"""The rows of one part that count. A part may have none, which a whole table may not."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gaintree.io.cells import Cells
from gaintree.io.options import ReadOptions
from gaintree.schema.frames import open_table
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded
from gaintree.schema.rows import narrow, read_weights
from gaintree.schema.target import read_labels


@dataclass
class CountedRows:
    labels: Coded
    weights: np.ndarray | None
    n_unlabelled: int


def parser_of(cells: Cells, options: ReadOptions, missing: Collection[str] = ()) -> Parser:
    return Parser(open_table(cells, options), options, missing)


def counted_rows(
    parser: Parser,
    label_at: int,
    weight_at: int | None,
    no_labels: Collection[str] = (),
    untyped: bool = False,
) -> CountedRows:
    """Narrows the parser's table to those rows.

    `no_labels` are texts that mean no label, as nan does once all the others are numbers.
    """
    table = parser.table
    labels = read_labels(table.names[label_at], table.column(label_at, True), parser, untyped)
    keep = labels.codes >= 0
    if no_labels:
        keep &= labels.spread(np.array([text not in no_labels for text in labels.texts]), False)
    n_unlabelled, weights = table.n_rows - np.count_nonzero(keep), None
    if weight_at is not None:
        weights = read_weights(parser, weight_at, keep)
        keep &= weights > 0
    return CountedRows(*narrow(parser, keep, labels, weights), int(n_unlabelled))
