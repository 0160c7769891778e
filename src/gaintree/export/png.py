"""The tree as a PNG image."""

from gaintree.errors import GaintreeError
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.shapes import FONTS
from gaintree.export.svg.styles import picture_of
from gaintree.tree.fitted import Fitted

_ZOOM = 2
_MOST_PIXELS = 200_000_000  # 800 MB while it is drawn
# With no font, resvg leaves text out in silence.
_SAMPLE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
    f'<text y="9" font-family="{FONTS}">{{}}</text></svg>'
)


def to_png(
    fitted: Fitted, marks: bool = False, title: str | None = None, style: str | None = None
) -> bytes:
    """The SVG picture at twice its size."""
    try:
        import resvg_py
    except ImportError:
        raise GaintreeError("PNG needs resvg. Run: pip install 'gaintree[png]'") from None
    if resvg_py.svg_to_bytes(_SAMPLE.format("M")) == resvg_py.svg_to_bytes(_SAMPLE.format("")):
        raise GaintreeError("PNG needs a font, and none was found. Install Arial or DejaVu Sans.")
    picture = picture_of(Captions(fitted, marks, title), style)
    if picture.width * picture.height * _ZOOM**2 > _MOST_PIXELS:
        raise GaintreeError(
            f"A tree of {fitted.tree.n_leaves:,} leaves is too large for a PNG. Export it as SVG."
        )
    return bytes(resvg_py.svg_to_bytes(picture.markup(), zoom=_ZOOM))
