"""The tree as aligned text: a line for each node, with its figures to the right."""

from collections.abc import Iterator
from typing import NamedTuple

from gaintree.display import amount, counted, printable
from gaintree.export.captions import Captions, percent, takes_new_values, times
from gaintree.export.folding import View
from gaintree.tree.arrays import BLEND, LEAF
from gaintree.tree.conditions import Condition, shown_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import describe

# Past this depth the guide lines give way to a count, so that text grows only with the nodes.
_MOST_GUIDES = 24
_BAR_CELLS = 10

# Terminal styles. The colours are told apart with any kind of colour vision.
PLAIN, DIM, BOLD, WARM, COOL = "", "2", "1", "33", "36"
_CLASS_COLOURS = (COOL, WARM, "35", "34", "32", "31")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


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
    words: _Cell
    marks: str = ""
    figures: tuple[_Cell, ...] = ()
    guides_below: str = ""  # for figures that have to move to a line of their own


def to_text(fitted: Fitted, view: View | None = None, look: Look | None = None) -> str:
    """The tree, or the part of it in `view`, and a legend."""
    view, look = view or View(fitted.tree), look or Look()
    figures = _Rates(fitted) if fitted.recipe.algorithm == "auto" else _Errors(fitted)
    lines = list(_lines(fitted, view, figures))
    heading = _Line("node", "", _Cell(""), "", tuple(_Cell(each, DIM) for each in figures.heading))
    table = _laid_out([heading, *lines], figures.right_aligned, look)
    legend = [figures.legend, _legend_of_marks(fitted, {mark for x in lines for mark in x.marks})]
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
        return _Cell(self.names[predicted], colour)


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
    # Each entry: a node, or the complement of one whose list of branches is cut short.
    waiting = [(view.root, 0, "")]
    trunk: list[str] = []
    while waiting:
        node, level, twig = waiting.pop()
        del trunk[max(level - 1, 0) :]
        guides = _guides(trunk)
        if node < 0:
            n_hidden = tree.n_children[~node] - len(view.branches(~node))
            more = counted(n_hidden, "smaller branch", "smaller branches")
            yield _Line("", guides + twig, _Cell(f"… {more}", DIM))
            continue
        stem = {"├─ ": "│  ", "└─ ": "   ", "": ""}[twig]
        if level:
            trunk.append(stem)
        branches = list(view.branches(node))
        words, marks = _words(fitted, node, view.most_levels)
        cells = figures.of(node, is_end=not branches)
        if not branches and tree.column[node] != LEAF:
            words += f" … {counted(view.leaves_below[node], 'leaf', 'leaves')}"
        elif len(branches) < tree.n_children[node]:
            branches.append(~node)
        below = guides + stem + ("│" if branches else "")
        yield _Line(str(node), guides + twig, _Cell(words), marks, cells, below)
        for place, branch in enumerate(reversed(branches)):
            waiting.append((branch, level + 1, "├─ " if place else "└─ "))


def _guides(trunk: list[str]) -> str:
    if len(trunk) <= _MOST_GUIDES:
        return "".join(trunk)
    return f"(depth {len(trunk) + 1:,}) ".rjust(3 * _MOST_GUIDES + 3)


def _words(fitted: Fitted, node: int, most_levels: int | None) -> tuple[str, str]:
    if node == 0:
        return "all rows", ""
    condition = shown_condition(fitted.tree, node)
    words = describe(condition, fitted.schema, most_levels=most_levels)
    return printable(words), _marks(fitted, condition)


def _marks(fitted: Fitted, condition: Condition) -> str:
    """Where values go that training never saw: the wording has no cause to mention them."""
    column = fitted.schema.columns[condition.column]
    takes_blanks = condition.missing and not column.has_missing
    return "*" * takes_blanks + "+" * takes_new_values(condition)


def _legend_of_marks(fitted: Fitted, used: set[str]) -> str:
    meanings = {"*": "* takes blanks too.", "+": "+ takes new categories too."}
    sentences = [meaning for mark, meaning in meanings.items() if mark in used]
    if (fitted.tree.missing[fitted.tree.column != LEAF] == BLEND).any():
        sentences.append("A blank is shared among the branches by their weights.")
    return " ".join(sentences)


def _laid_out(lines: list[_Line], right_aligned: tuple[bool, ...], look: Look) -> Iterator[str]:
    number_width = max(len(line.number) for line in lines)
    widths = [
        max(width(line.figures[place].text) for line in lines if len(line.figures) > place)
        for place in range(len(right_aligned))
    ]
    lengths = [
        len(line.guides) + width(line.words.text) + len(line.marks) + bool(line.marks)
        for line in lines
    ]
    room = look.columns - number_width - 2 - sum(widths) - 2 * len(widths)
    tree_width = min(max(lengths), max(room, look.columns // 2))
    for line, length in zip(lines, lengths, strict=True):
        text = look.paint(f"{line.number:>{number_width}}  {line.guides}", DIM)
        text += look.paint(*line.words) + look.paint(line.marks and f" {line.marks}", DIM)
        if length > tree_width and line.figures and len(line.guides_below) < tree_width:
            yield text
            text = look.paint(" " * (number_width + 2) + line.guides_below, DIM)
            length = len(line.guides_below)
        text += " " * (tree_width - length)
        for cell, cell_width, right in zip(line.figures, widths, right_aligned, strict=False):
            padding, painted = " " * (cell_width - width(cell.text)), look.paint(*cell)
            text += f"  {padding}{painted}" if right else f"  {painted}{padding}"
        yield text.rstrip()
