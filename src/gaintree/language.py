"""The language of the classroom's outputs, from gettext catalogues of whole sentences.

Wording calls `tr`. A public method chooses the language with `speaking`, while it writes.
"""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from gaintree.errors import GaintreeError

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh")

_language = ContextVar("language", default=ENGLISH)


def checked_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise GaintreeError(f"`lang` is {lang!r}; choose from {', '.join(LANGUAGES)}.")
    return lang


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    token = _language.set(checked_language(lang))
    try:
        yield
    finally:
        _language.reset(token)


def is_english() -> bool:
    return _language.get() == ENGLISH


@cache
def _catalogue(lang: str) -> gettext.NullTranslations:
    if lang == ENGLISH:
        return gettext.NullTranslations()
    return gettext.translation("gaintree", Path(__file__).with_name("locale"), [lang])


def tr(message: str, /, **fields: object) -> str:
    """The message in the current language, with its fields filled in."""
    if not message:
        return message  # gettext would give the catalogue's header
    return _catalogue(_language.get()).gettext(message).format(**fields)


def tr_plural(singular: str, plural: str, is_one: bool, /, **fields: object) -> str:
    return _catalogue(_language.get()).ngettext(singular, plural, 2 - is_one).format(**fields)


def tr_in(context: str, message: str, /, **fields: object) -> str:
    """As `tr`, unless the catalogue has another translation for this context."""
    own = _catalogue(_language.get()).pgettext(context, message)
    return tr(message, **fields) if own == message else own.format(**fields)
