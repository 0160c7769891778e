"""The tree as aligned text: a line for each node, with its figures to the right."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaintree.display import amount, counted, printable, sentences, width
from gaintree.explain.figures import Figures
from gaintree.explain.tested import Tested
from gaintree.export.folding import View
from gaintree.language import tr
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF
from gaintree.tree.wording import describe

# Past this depth the guide lines give way to a count, so that text grows only with the nodes.
_MOST_GUIDES = 24
_BAR_CELLS = 10
_MOST_CLASS_COLUMNS = 5

# Terminal styles. Yellow and cyan carry the meaning, as colour-blind readers confuse red and green.
PLAIN = ""
DIM = "2"
BOLD = "1"
WARM = "33"
COOL = "36"
_CLASS_COLOURS = (COOL, WARM, "35", "34", "32", "31")


class Look(NamedTuple):
    """What the terminal, if there is one, can show, and what else was asked for."""

    colour: bool = False
    columns: int = 120
    marks: bool = False
    tested: Tested | None = None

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
    view = view or View(fitted.tree)
    look = look or Look()
    columns = _Columns(fitted, look.tested)
    lines = list(_lines(fitted, view, columns, look))
    heading = _Line(tr("node"), "", "", "", tuple(_Cell(each, DIM) for each in columns.titles()))
    right_aligned = tuple(each in columns.statistics for each in columns.heading)
    table = _laid_out([heading, *lines], right_aligned, look)
    legend = [columns.legend(), _footnotes(fitted, {mark for x in lines for mark in x.marks})]
    if not columns.is_textbook:
        legend.append(printable(columns.figures.about_groups))
    legend.append(columns.figures.about_weighted_sums)
    legend += columns.figures.remarks()
    warning = [look.paint(columns.figures.caveat, WARM)] * fitted.stale
    return "\n".join([*table, "", *(look.paint(each, DIM) for each in legend if each), *warning])


class _Columns:
    """What is printed to the right of a node: its statistics, or a textbook's 'no (128/1)'."""

    def __init__(self, fitted: Fitted, tested: Tested | None) -> None:
        self.fitted = fitted
        self._tested = tested
        figures = Figures(fitted)
        self.figures = figures
        self.label = printable(fitted.schema.label.name)
        self.is_textbook = fitted.recipe.textbook and not (figures.is_numeric or tested)
        self._test_headings = tuple(tested.cells(figures, 0)) if tested else ()
        self._contradicts = (
            tested.contradictions(figures) if tested else np.zeros(len(fitted.rows), bool)
        )
        self.statistics = () if self.is_textbook else tuple(self._cells(0))
        predicts = () if figures.is_numeric else ("predicts",)
        self.heading = (self.label,) if self.is_textbook else (*predicts, *self.statistics, "")
        # Bars of small rates and of means are scaled to the largest.
        least = min(np.nanmin(figures.value), 0)
        most = np.nanmax(figures.value)
        most = most if figures.is_numeric or 0 < figures.average[0] < 0.1 else 1
        self.bars = np.where(figures.has_figures, (figures.value - least) / (most - least or 1), 0)

    def titles(self) -> list[str]:
        """The heading as it is printed. The target's name and the classes are the user's words."""
        if self.is_textbook:
            return [self.label]
        return [each if each.startswith("%") else tr(each) for each in self.heading]

    def legend(self) -> str:
        if self.is_textbook:
            return tr("A leaf gives its class and (weight/errors) on the training rows.")
        legend = self.figures.kind.legend(self.figures)
        if self._contradicts.any():
            return sentences([legend, tr("!: the test rows contradict training.")])
        return legend

    def _comparable(self, node: int) -> dict[str, str]:
        """Figures of the same classes at every node, where no one class is of interest."""
        figures = self.figures
        if figures.is_numeric or self.fitted.positive is not None:
            return {}
        has_figures = figures.has_figures[node]
        cells = {}
        if 2 < len(figures.classes) <= _MOST_CLASS_COLUMNS:
            shares = self.fitted.counts[node] / (self.fitted.counts[node].sum() or 1)
            for name, share in zip(figures.classes, shares, strict=True):
                cells[f"%{printable(name)}"] = f"{100 * share:.0f}" if has_figures else ""
        if figures.class_order is not None:
            cells["mean"] = figures.class_mean(node) if has_figures else ""
        return cells

    def _cells(self, node: int) -> dict[str, str]:
        cells = self.figures.cells(node) | self._comparable(node)
        if self._tested:
            cells |= self._tested.cells(self.figures, node)
            if self._contradicts[node]:
                cells[self._test_headings[1]] = f"! {cells[self._test_headings[1]]}"
        return cells

    def of(self, node: int, is_end: bool) -> tuple[_Cell, ...]:
        fitted = self.fitted
        figures = self.figures
        predicted = fitted.node_classes[node]
        name = printable(figures.prediction(node))
        colour = shade = _CLASS_COLOURS[predicted % len(_CLASS_COLOURS)]
        is_rated = figures.is_numeric or fitted.positive is not None
        if is_rated:
            colour = WARM if predicted == fitted.positive else COOL
            shade = WARM if figures.value[node] > figures.average[node] else COOL
        colour = colour if fitted.tree.column[node] == LEAF else DIM
        if self.is_textbook:
            weight = fitted.tree.weight[node]
            errors = max(0, weight - fitted.counts[node, predicted])
            return (_Cell(f"{name} ({amount(weight)}/{amount(errors)})", colour),) * is_end
        predicts = () if figures.is_numeric else (_Cell(name * is_end, colour),)
        cells = self._cells(node)
        if not is_end:
            # With no class of interest, the rate would be of a class that the line does not name.
            shown: tuple[str, ...] = (
                ("rows", "groups", "cases", "events", figures.words.value)
                if is_rated
                else ("rows", "groups")
            )
            shown += tuple(self._comparable(node))
            shown += self._test_headings if is_rated else self._test_headings[:1]
            return *predicts, *(_Cell(text * (key in shown), DIM) for key, text in cells.items())
        styled = (_Cell(text, BOLD * (key == figures.words.value)) for key, text in cells.items())
        return *predicts, *styled, _Cell(bar(self.bars[node]), shade)


def _lines(fitted: Fitted, view: View, columns: _Columns, look: Look) -> Iterator[_Line]:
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
        words = tr("all rows")
        marks = ""
        if condition:
            words = describe(condition, fitted.schema, most_levels=view.most_levels)
            marks = _marks(fitted, condition) * look.marks
        if node in fitted.names:
            words += f" [{fitted.names[node]}]"
        n_shown = len(view.branches(node))
        n_branches = tree.n_children[node]
        if n_branches and not n_shown:
            marks += f" … {counted(view.leaves_below[node], 'leaf', 'leaves')}"
        elif n_shown < n_branches:
            marks += " … " + tr(
                "the {shown} largest of {n:,} branches", shown=n_shown, n=n_branches
            )
        cells = columns.of(node, is_end=not n_shown)
        yield _Line(str(node), guides, printable(words), marks, cells, below + "│" * bool(n_shown))


def _guides(trunk: list[str]) -> str:
    if len(trunk) <= _MOST_GUIDES:
        return "".join(trunk)
    return tr("(depth {depth:,}) ", depth=len(trunk) + 1).rjust(3 * _MOST_GUIDES + 3)


def _marks(fitted: Fitted, condition: Condition) -> str:
    """Where values go that training never saw: the wording has no cause to mention them."""
    column = fitted.schema.columns[condition.column]
    takes_blanks = condition.missing and not column.has_missing
    marks = "*" * takes_blanks + "+" * (isinstance(condition, Membership) and condition.negated)
    return marks and f" {marks}"


def _footnotes(fitted: Fitted, marks: set[str]) -> str:
    meanings = {"*": "* takes blanks too.", "+": "+ takes new categories too."}
    found = [meaning for mark, meaning in meanings.items() if mark in marks]
    if fitted.blends:
        found.append("A blank is shared among the branches by their weights.")
    if not fitted.tree.weight.all():
        found.append("A branch with no rows predicts as its parent does.")
    if fitted.costs is not None:
        found.append("A leaf predicts the class of least cost.")
    return sentences(map(tr, found))


def _laid_out(lines: list[_Line], right_aligned: tuple[bool, ...], look: Look) -> Iterator[str]:
    """Figures line up within the terminal's width: after long words they move down a line."""
    number_width = max(width(line.number) for line in lines)
    widths = [
        max(width(line.figures[place].text) for line in lines if len(line.figures) > place)
        for place in range(len(right_aligned))
    ]
    lengths = [len(line.guides) + width(line.words) + len(line.marks) for line in lines]
    room = look.columns - number_width - 2 - sum(widths) - 2 * len(widths)
    # Bars give way to words, unless only a few lines are too long.
    if len(widths) > 1 and sum(length > room for length in lengths) > len(lines) // 10:
        room += widths.pop() + 2
    tree_width = max(length for length in lengths if length <= max(room, look.columns // 3))
    for line, length in zip(lines, lengths, strict=True):
        indent = " " * (number_width - width(line.number))
        text = look.paint(f"{indent}{line.number}  {line.guides}", DIM)
        text += line.words + look.paint(line.marks, DIM)
        if length > tree_width and line.figures and len(line.guides_below) < tree_width:
            yield text
            text = look.paint(" " * (number_width + 2) + line.guides_below, DIM)
            length = len(line.guides_below)
        text += " " * (tree_width - length)
        for cell, cell_width, right in zip(line.figures, widths, right_aligned, strict=False):
            padding = " " * (cell_width - width(cell.text))
            painted = look.paint(*cell)
            text += f"  {padding}{painted}" if right else f"  {painted}{padding}"
        yield text.rstrip()
