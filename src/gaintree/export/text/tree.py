"""The tree as aligned text: a line for each node, with its figures to the right."""

from collections.abc import Iterator
from typing import NamedTuple

from gaintree.display import amount, counted, percent, printable, times, width
from gaintree.export.folding import View
from gaintree.export.svg.captions import Captions, takes_new_values
from gaintree.tree.conditions import Condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import BLEND, LEAF
from gaintree.tree.wording import describe

# Past this depth the guide lines give way to a count, so that text grows only with the nodes.
_MOST_GUIDES = 24
_BAR_CELLS = 10

# Terminal styles. Yellow and cyan carry the meaning, as colour-blind readers confuse red and green.
PLAIN, DIM, BOLD, WARM, COOL = "", "2", "1", "33", "36"
_CLASS_COLOURS = (COOL, WARM, "35", "34", "32", "31")


class Look(NamedTuple):
    """What the terminal, if there is one, can show."""

    colour: bool = False
    columns: int = 120

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text


def bar(share: float) -> str:
    return "■" * round(share * _BAR_CELLS)


class _Cell(NamedTuple):
    text: str
    style: str = PLAIN


class _Line(NamedTuple):
    number: str
    guides: str
    words: str
    marks: str = ""  # * and +, then what is folded below
    figures: tuple[_Cell, ...] = ()
    guides_below: str = ""  # for figures that have to move to a line of their own


def to_text(fitted: Fitted, view: View | None = None, look: Look | None = None) -> str:
    """The tree, or the part of it in `view`, and a legend."""
    view, look = view or View(fitted.tree), look or Look()
    figures = _Rates(fitted) if fitted.recipe.algorithm == "auto" else _Errors(fitted)
    lines = list(_lines(fitted, view, figures))
    heading = _Line("node", "", "", "", tuple(_Cell(each, DIM) for each in figures.heading))
    table = _laid_out([heading, *lines], figures.right_aligned, look)
    legend = [figures.legend, _footnotes(fitted, {mark for x in lines for mark in x.marks})]
    return "\n".join([*table, "", *(look.paint(each, DIM) for each in legend if each)])


class _Figures:
    """What is printed to the right of a node."""

    heading: tuple[str, ...]
    right_aligned: tuple[bool, ...]
    legend: str

    def __init__(self, fitted: Fitted) -> None:
        self.positive, self.tree, self.captions = fitted.positive, fitted.tree, Captions(fitted)
        self.label = printable(fitted.schema.label.name)
        self.names = [printable(name) for name in self.captions.classes]

    def of(self, node: int, is_end: bool) -> tuple[_Cell, ...]:
        raise NotImplementedError

    def prediction(self, node: int) -> _Cell:
        predicted = self.captions.predicted(node)
        colour = _CLASS_COLOURS[predicted % len(_CLASS_COLOURS)]
        if self.positive is not None:
            colour = WARM if predicted == self.positive else COOL
        return _Cell(self.names[predicted], colour if self.tree.column[node] == LEAF else DIM)


class _Errors(_Figures):
    """The textbooks' leaf: no (128/1)."""

    right_aligned = (False,)

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        self.heading = (self.label,)
        self.legend = "A leaf gives its class and (weight/errors) on the training rows."

    def of(self, node: int, is_end: bool) -> tuple[_Cell, ...]:
        if not is_end:
            return ()
        weight, (name, colour) = self.tree.weight[node], self.prediction(node)
        errors = weight - self.tree.counts[node, self.captions.predicted(node)]
        return (_Cell(f"{name} ({amount(weight)}/{amount(errors)})", colour),)


class _Rates(_Figures):
    """The analyst's leaf: the rate of the class of interest, or else of the predicted one."""

    right_aligned = (False, True, True, True, False)

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        self.heading = ("predicts", "rows", "rate", "lift", "")
        subject = "as predicted" if self.positive is None else self.names[self.positive]
        self.legend = (
            f"rate: the share of training rows where {self.label} is {subject}. "
            "lift: times the average."
        )

    def of(self, node: int, is_end: bool) -> tuple[_Cell, ...]:
        rows, rate = amount(self.tree.weight[node]), self.captions.rate(node)
        if not is_end:
            # With no class of interest, the rate would be of a class that the line does not name.
            shown_rate = "" if self.positive is None else percent(rate)
            return _Cell(""), _Cell(rows, DIM), _Cell(shown_rate, DIM)
        prediction, lift = self.prediction(node), self.captions.lift(node)
        colour = prediction.style if self.positive is None else WARM if lift > 1 else COOL
        figures = _Cell(rows), _Cell(percent(rate), BOLD), _Cell(times(lift))
        return prediction, *figures, _Cell(bar(rate), colour)


def _lines(fitted: Fitted, view: View, figures: _Figures) -> Iterator[_Line]:
    tree = fitted.tree
    trunk: list[str] = []  # what each level above draws beside this line
    for node, condition in view.walk():
        guides = below = ""
        if node != view.root:
            del trunk[tree.depth[node] - tree.depth[view.root] - 1 :]
            is_last = node == view.branches(int(tree.parent[node]))[-1]
            guides = _guides(trunk) + ("└─ " if is_last else "├─ ")
            trunk.append("   " if is_last else "│  ")
            below = guides[:-3] + trunk[-1]
        words, marks = "all rows", ""
        if condition:
            words = printable(describe(condition, fitted.schema, most_levels=view.most_levels))
            marks = _marks(fitted, condition)
        n_shown, n_branches = len(view.branches(node)), tree.n_children[node]
        if n_branches and not n_shown:
            marks += f" … {counted(view.leaves_below[node], 'leaf', 'leaves')}"
        elif n_shown < n_branches:
            marks += f" … the {n_shown} largest of {n_branches:,} branches"
        cells = figures.of(node, is_end=not n_shown)
        yield _Line(str(node), guides, words, marks, cells, below + "│" * bool(n_shown))


def _guides(trunk: list[str]) -> str:
    if len(trunk) <= _MOST_GUIDES:
        return "".join(trunk)
    return f"(depth {len(trunk) + 1:,}) ".rjust(3 * _MOST_GUIDES + 3)


def _marks(fitted: Fitted, condition: Condition) -> str:
    """Where values go that training never saw: the wording has no cause to mention them."""
    column = fitted.schema.columns[condition.column]
    takes_blanks = condition.missing and not column.has_missing
    marks = "*" * takes_blanks + "+" * takes_new_values(condition)
    return marks and f" {marks}"


def _footnotes(fitted: Fitted, marks: set[str]) -> str:
    meanings = {"*": "* takes blanks too.", "+": "+ takes new categories too."}
    sentences = [meaning for mark, meaning in meanings.items() if mark in marks]
    if (fitted.tree.missing[fitted.tree.column != LEAF] == BLEND).any():
        sentences.append("A blank is shared among the branches by their weights.")
    if fitted.costs is not None:
        sentences.append("A leaf predicts the class of least cost.")
    return " ".join(sentences)


def _laid_out(lines: list[_Line], right_aligned: tuple[bool, ...], look: Look) -> Iterator[str]:
    """Figures line up within the terminal's width: after long words they move down a line."""
    number_width = max(len(line.number) for line in lines)
    widths = [
        max(width(line.figures[place].text) for line in lines if len(line.figures) > place)
        for place in range(len(right_aligned))
    ]
    lengths = [len(line.guides) + width(line.words) + len(line.marks) for line in lines]
    room = look.columns - number_width - 2 - sum(widths) - 2 * len(widths)
    # Bars give way to words, unless only a few lines are too long.
    if len(widths) > 1 and sum(length > room for length in lengths) > len(lines) // 10:
        room += widths.pop() + 2
    tree_width = max(length for length in lengths if length <= max(room, look.columns // 2))
    for line, length in zip(lines, lengths, strict=True):
        text = look.paint(f"{line.number:>{number_width}}  {line.guides}", DIM)
        text += line.words + look.paint(line.marks, DIM)
        if length > tree_width and line.figures and len(line.guides_below) < tree_width:
            yield text
            text = look.paint(" " * (number_width + 2) + line.guides_below, DIM)
            length = len(line.guides_below)
        text += " " * (tree_width - length)
        for cell, cell_width, right in zip(line.figures, widths, right_aligned, strict=False):
            padding, painted = " " * (cell_width - width(cell.text)), look.paint(*cell)
            text += f"  {padding}{painted}" if right else f"  {painted}{padding}"
        yield text.rstrip()
