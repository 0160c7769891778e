"""Show the calculation behind a tree."""

from typing import Any

from gaintree.explain.steps import Steps, work_steps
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
    **options: Any,
) -> Steps:
    """Work through the tree that `train` would grow with these options, node by node.

    `node` picks one node of the finished tree, and `depth` is how many levels to show below it or
    below the root. Large trees and long count tables are shortened unless `full`.
    """
    settings = Options.from_keywords(options)
    result = work_steps(prepare(data, target, settings), settings, depth, node, full)
    tell(result.notes)
    return result
