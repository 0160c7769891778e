"""What a page may ask. None of it names a file."""

from typing import Literal

import msgspec

from gaintree.interactive.drafts import Draft


class _Request(msgspec.Struct, tag=str.lower, tag_field="do", kw_only=True):
    version: int | None = None  # of the tree that the page shows
    node: int = 0  # the selected one


class Show(_Request):
    """The whole state. It is the only request that needs no version."""


class Select(_Request):
    pass


class Choose(_Request):
    column: int
    branches: int | None = None  # start from the best split into at most so many


class Preview(_Request):
    column: int
    draft: Draft


class Split(_Request):
    column: int
    draft: Draft


class Prune(_Request):
    pass


class Grow(_Request):
    levels: int | None = None


class Resize(_Request):
    leaves: int


class Name(_Request):
    text: str


class Decide(_Request):
    text: str


class Restrict(_Request):
    column: int
    way: Literal["free", "ignored", "up", "down"]


class Undo(_Request):
    pass


class Redo(_Request):
    pass


class Recount(_Request):
    on_all_rows: bool


class Download(_Request):
    what: Literal["model", "script", "sql", "report", "workbook"]


Change = Split | Prune | Grow | Resize | Name | Decide | Restrict | Undo | Redo | Recount
AnyRequest = Show | Select | Choose | Preview | Download | Change
