"""The options as typed keywords, for editors and type checkers. A test holds them to `Options`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

Word = str | float
WordsByColumn = Mapping[str, Word | Sequence[Word]]
# Words for every column, words for some, or a list that mixes the two.
Missing = Word | WordsByColumn | Sequence[Word | WordsByColumn]


class ReadKeywords(TypedDict, total=False):
    sheet: str | None
    encoding: str | None
    missing: Missing | None
    separator: str | None
    quote: str | None
    header: bool | str | None
    header_rows: int | None
    skip_rows: int | None
    decimal: str | None
    date_order: str | None


class TableKeywords(ReadKeywords, total=False):
    task: str | None
    count: str | None
    weight: str | None
    group: str | None
    time: str | None
    exposure: str | None
    duration: str | None
    horizon: float | None
    columns: Sequence[str] | None
    ignore: Sequence[str] | None
    categorical: Sequence[str] | None
    numeric: Sequence[str] | None
    ordered: Mapping[str, Sequence[str]] | None


class CompareKeywords(TableKeywords, total=False):
    max_leaves: int | None
    max_depth: int | None
    min_leaf: float | str | None
    effort: str | None
    split_first: Sequence[str] | None
    monotone: Mapping[str, Any] | None
    round_to: Mapping[str, Any] | None
    positive: Any
    class_weight: Any
    costs: Any
    criterion: str | None
    category_split: str | None
    number_split: str | None
    missing_policy: str | None
    pruning: str | None
    threshold: str | None
    min_gain: float | None
    ccp_alpha: float | None
    min_samples_split: float | None
    min_weight_fraction_leaf: float | None
    min_impurity_decrease: float | None
    max_features: float | str | None
    random_state: Any
    ties: str | None
    validation: Any
    order: Sequence[str] | None
    intervals: int | None
    confidence: float | None
    threads: int | None


class TrainKeywords(CompareKeywords, total=False):
    algorithm: str
