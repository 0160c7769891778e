"""The largest tables that gaintree takes. Each limit is far above real use."""

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted

MAX_CLASSES = 4_096
MAX_CATEGORIES = 1_000_000


def check_classes(name: str, n_classes: float) -> None:
    if n_classes > MAX_CLASSES:
        raise GaintreeError(
            f"The target {quoted(name)} has more than {MAX_CLASSES:,} classes, which is the limit. "
            "Group its values, or choose another `target`."
        )


def check_categories(name: str, n_categories: float) -> None:
    if n_categories > MAX_CATEGORIES:
        raise GaintreeError(
            f"Column {quoted(name)} has more than {MAX_CATEGORIES:,} categories, which is the "
            "limit. Group its values, or name it in `ignore`."
        )
