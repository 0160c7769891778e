"""Show the calculation behind a tree."""

from typing import Any, Unpack

from gaintree.explain.steps import Steps, read_numbered, work_steps
from gaintree.export.svg.styles import notebook_svg
from gaintree.keywords import TrainKeywords
from gaintree.language import ENGLISH, checked_language
from gaintree.notes import tell
from gaintree.options import Options


def steps(
    data: Any,
    target: Any,
    *,
    depth: int | None = None,
    node: int | None = None,
    full: bool = False,
    lang: str = ENGLISH,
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
    lang : str
        "en", or "zh" for Chinese.

    Examples
    --------
    >>> import gaintree
    >>> print(gaintree.steps("examples/buys_computer.csv", "buys", count="count", algorithm="id3"))
    ID3, step by step: predicting buys from 1,024 rows
    ...
    """
    checked_language(lang)
    settings = Options.from_keywords(options)
    dataset, row_names = read_numbered(data, target, settings)
    result = work_steps(dataset, settings, depth, node, full, row_names, notebook_svg, lang)
    tell(result.notes)
    return result
