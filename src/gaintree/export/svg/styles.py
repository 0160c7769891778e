"""Chooses between the report's picture and the textbook's."""

from gaintree.errors import GaintreeError
from gaintree.export.folding import View, view_of
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.picture import Picture
from gaintree.export.svg.textbook import TextbookPicture
from gaintree.language import is_english, tr
from gaintree.tree.fitted import Fitted

_STYLES: dict[str, type[Picture | TextbookPicture]] = {
    "report": Picture,
    "textbook": TextbookPicture,
}


def picture_of(
    captions: Captions, style: str | None, view: View | None = None, remark: str = ""
) -> Picture | TextbookPicture:
    """By default, of the whole tree however large."""
    if style is None:
        is_textbook = captions.fitted.recipe.algorithm in ("cls", "id3") or not is_english()
        style = "textbook" if is_textbook else "report"
    if style not in _STYLES:
        raise GaintreeError(f"`style` is {style!r}; choose from {', '.join(_STYLES)}.")
    if style == "report" and not is_english():
        raise GaintreeError("Only `style=textbook` is translated. Leave out `lang` or `style`.")
    return _STYLES[style](captions, view or View(captions.tree), remark)


def notebook_svg(fitted: Fitted) -> str:
    """The top of the tree, with a line that says so when there is more."""
    view = view_of(fitted.tree)
    whole = len(view.nodes()) == fitted.tree.n_nodes
    remark = "" if whole else tr("Only the largest groups are shown. to_svg() draws every leaf.")
    return picture_of(Captions(fitted), None, view, remark).markup()
