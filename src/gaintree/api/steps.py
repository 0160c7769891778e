"""Show the calculation behind a tree."""

from typing import Any, Unpack

from gaintree.explain.steps import Steps, work_steps
from gaintree.keywords import TrainKeywords
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.schema.builder import prepare


def steps(
    data: Any,
    target: Any,
    *,
    depth: int | None = None,
    node: int | None = None,
    full: bool = False,
    **options: Unpack[TrainKeywords],
) -> Steps:
    """Work through the tree that `train` would grow with these options, node by node.

    Parameters
    ----------
    data, target, **options
        As in `train`.
    depth : int, optional
        How many levels to show below the first node.
    node : int, optional
        The node of the finished tree to start from, instead of the root.
    full : bool
        Do not shorten large trees and long count tables.

    Examples
    --------
    >>> import gaintree
    >>> print(gaintree.steps("examples/buys_computer.csv", "buys", count="count", algorithm="id3"))
    ID3, step by step: predicting buys from 1,024 rows
    ...
    """
    settings = Options.from_keywords(options)
    result = work_steps(prepare(data, target, settings), settings, depth, node, full)
    tell(result.notes)
    return result
