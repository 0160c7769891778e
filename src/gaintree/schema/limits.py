"""The largest tables that gaintree takes. Each limit is far above real use."""

from gaintree.errors import GaintreeError
from gaintree.schema.names import quoted

MAX_COLUMNS = 100_000
MAX_CLASSES = 4_096
MAX_CATEGORIES = 1_000_000


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise GaintreeError(
            f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Keep the ones that matter, with one row for each case."
        )


def check_classes(name: str, n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise GaintreeError(
            f"The target {quoted(name)} has {n_classes:,} classes; the limit is {MAX_CLASSES:,}. "
            "Group its values, or choose another `target`."
        )


def check_categories(name: str, n_categories: int) -> None:
    if n_categories > MAX_CATEGORIES:
        raise GaintreeError(
            f"Column {quoted(name)} has {n_categories:,} categories; the limit is "
            f"{MAX_CATEGORIES:,}. Group its values, or name it in `ignore`."
        )
