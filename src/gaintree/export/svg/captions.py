"""What a picture says about a tree, and in which colours. Shared by SVG, DOT and the page."""

from itertools import compress

import numpy as np

from gaintree.display import counted
from gaintree.explain.figures import Figures
from gaintree.explain.tested import Beside
from gaintree.export.svg import redaction
from gaintree.export.svg.shapes import tint
from gaintree.language import is_english, tr
from gaintree.schema.groups import FEWEST_CASES
from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.fitted import Fitted
from gaintree.tree.privacy import fewest_cases
from gaintree.tree.wording import class_names, phrase_of

# Paul Tol's muted scheme and Okabe and Ito's vermilion, both made for colour-blind readers.
_CLASS_COLOURS = (
    "#88ccee",
    "#cc6677",
    "#117733",
    "#ddcc77",
    "#332288",
    "#44aa99",
    "#882255",
    "#999933",
    "#aa4499",
)
_VERMILION = "#d55e00"
_ORDERED_COLOUR = "#0b4f8a"
NO_COLOUR = "#c9ccd1"

_YES = {"yes", "y", "true", "t", "1", "1.0", "是"}
_NO = {"no", "n", "false", "f", "0", "0.0", "否"}
_VAGUE_LABELS = {"class", "label", "outcome", "result", "target", "y"}


def outcome_names(schema: Schema) -> list[str]:
    """Each class as it reads after a percentage: 'churn', 'not churn', 'grade 3', 'setosa'."""
    label = schema.label.name
    names = class_names(schema)
    answers = [name.strip().lower() for name in names]
    yes_or_no = all(answer in _YES | _NO for answer in answers)
    if yes_or_no and len({answer in _YES for answer in answers}) == len(answers):
        if label.lower() in _VAGUE_LABELS or not (label.isascii() and is_english()):
            return [f"{label} = {name}" for name in names]
        return [label if answer in _YES else f"not {label}" for answer in answers]
    return [
        name if len(name.encode()) > 1 and any(map(str.isalpha, name)) else f"{label} {name}"
        for name in names
    ]


class Captions(Figures):
    """A tree's figures less those that are withheld, with its colours.

    With `marks`, every split says where blanks and new values go.
    """

    fitted: Fitted

    def __init__(
        self,
        fitted: Fitted,
        marks: bool = False,
        title: str | None = None,
        beside: Beside | None = None,
    ) -> None:
        super().__init__(fitted)
        self._title = title
        self.beside = beside
        self.contradicted = beside.is_marked if beside else np.zeros(len(self.rows), bool)
        self.tree = fitted.tree
        self.schema = fitted.schema
        self._marked = marks
        self.has_scale = self.is_numeric or fitted.positive is not None
        self.has_figures = (self.share > 0) & ~redaction.withheld_nodes(fitted)
        self.rounded = redaction.rounded_nodes(fitted)
        self.outcomes = outcome_names(self.schema)
        for place, label in enumerate(redaction.withheld_classes(fitted), 1):
            self.classes[label] = self.outcomes[label] = tr("[rare class {n}]", n=place)
        self.colours = self._choose_colours()
        shown = self.value[fitted.ends][self.has_figures[fitted.ends]].tolist()
        self._scale = min(shown, default=0), max(shown, default=0)

    def _choose_colours(self) -> list[str]:
        """Past nine classes the eye cannot tell colours apart, so the rarest share a grey."""
        labels = range(len(self.classes))
        positive = self.fitted.positive
        ranked = sorted(labels, key=lambda label: (label != positive, -self.fitted.totals[label]))
        if positive is None and (order := self.class_order) is not None:
            places = np.linspace(0, 1, len(labels))[order.argsort().argsort()]
            return [tint(_ORDERED_COLOUR, 0.2 + 0.8 * place) for place in places]
        palette = _CLASS_COLOURS if positive is None else (_VERMILION, *_CLASS_COLOURS)
        chosen = dict(zip(ranked, palette, strict=False))
        return [chosen.get(label, NO_COLOUR) for label in labels]

    def shade(self, node: int) -> str:
        """A leaf's fill, deeper with its rate or mean."""
        if not self.has_figures[node]:
            return "#ffffff"
        if not self.has_scale:
            return tint(self.colours[self.focus[node]], 0.42 * self.value[node])
        low, high = self._scale
        return _shade((self.value[node] - low) / (high - low) if high > low else 0)

    def legend(self) -> list[tuple[str, str]]:
        """Colours with their meanings."""
        low, high = self._scale
        steps = (0, 0.5, 1) if self.has_scale and high > low else ()
        keys = [(_shade(step), self.number(low + step * (high - low))) for step in steps]
        if len(self.classes) > 2 or not self.has_scale:
            keys += [k for k in zip(self.colours, self.outcomes, strict=True) if k[0] != NO_COLOUR]
        if rest := self.colours.count(NO_COLOUR):
            keys.append((NO_COLOUR, counted(rest, "other class", "other classes")))
        return keys

    def headline(self, node: int) -> str:
        """'69% churn', 'mean $1,230', 'no rows' or 'under 5 rows'."""
        if self.is_numeric or not self.has_figures[node]:
            return super().headline(node)
        if not (node or self.has_scale) and len(self.commonest()) == len(self.classes) > 1:
            return tr("{n:,} equal classes", n=len(self.classes))
        return f"{self.number(self.value[node])} {self.outcomes[self.focus[node]]}"

    def size(self, node: int) -> str:
        if not self.has_figures[node]:
            return ""
        if node in self.rounded:
            return tr("about ") + counted(max(10, round(self.rows[node], -1)), "row")
        return super().size(node)

    def found(self, node: int) -> str:
        """'715 of 1,036 rows': the cases of the class of interest, where they can be given."""
        if self.has_scale and self.is_exact(node) and (cases := self.cells(node).get("cases")):
            return f"{cases} of {self.size(node)}"
        return self.size(node)

    def is_exact(self, node: int) -> bool:
        return bool(self.has_figures[node]) and node not in self.rounded

    def support(self, node: int) -> str:
        """'715 of 1,036 rows, 2.6x average'."""
        if self.class_order is not None and not self.has_scale and self.is_exact(node):
            return _joined(self.size(node), f"mean {self.class_mean(node)}")
        return _joined(self.found(node), self.versus(node) * bool(node and self.has_figures[node]))

    def spread(self, node: int) -> str:
        """A numeric target's median and quartiles."""
        return super().spread(node) if self.is_numeric and self.has_figures[node] else ""

    def in_other_table(self, node: int) -> str:
        """'Test: 66% in 260 rows'. Empty if there is no other table."""
        if not self.beside:
            return ""
        rows = self.beside.rows[node]
        size = counted(round(rows), "row")
        if self.beside.rounds_rows and rows:
            size = f"about {counted(round(rows, -1), 'row')}" if rows > FEWEST_CASES else "few rows"
        if np.isnan(value := self.beside.value[node]):
            return f"{self.beside.name}: {size}"
        return f"{self.beside.name}: {self.number(value)} in {size}"

    def summary(self, node: int) -> str:
        return _joined(self.headline(node), self.support(node), self.spread(node))

    def prediction(self, node: int) -> str:
        hidden = self.is_numeric and self.fitted.sizes[node] < fewest_cases(self.fitted.recipe)
        return tr("[withheld]") if hidden else super().prediction(node)

    def verdict(self, node: int) -> str:
        """'Rule 12: yes', or 'Rule 12' where the headline gives the prediction."""
        if self.has_figures[node] and (self.is_numeric or not self.has_scale):
            return f"Rule {node}"
        return f"Rule {node}: {self.prediction(node)}"

    def name(self, node: int) -> str:
        return self.fitted.names.get(node, "")

    def column(self, node: int) -> str:
        return self.schema.columns[self.tree.column[node]].name

    def condition(self, condition: Condition, most_levels: int | None = None) -> str:
        return phrase_of(condition, self.schema.columns[condition.column], most_levels).with_symbols

    def branch(self, condition: Condition, most_levels: int | None = None) -> str:
        """A condition less the column, which its node names."""
        return phrase_of(condition, self.schema.columns[condition.column], most_levels).without_name

    def marks(self, condition: Condition) -> list[str]:
        """On request, what else takes a branch. Blanks that training had are in its wording."""
        blanks = condition.missing and not self.schema.columns[condition.column].has_missing
        new = isinstance(condition, Membership) and condition.negated
        return [tr("and blanks")] * blanks + [tr("and new values")] * new if self._marked else []

    def title(self) -> str:
        return self._title or tr("What predicts {target}", target=self.schema.label.name)

    def subtitle(self) -> str:
        return _joined(
            self.size(0), self.headline(0), counted(self.tree.n_leaves, "leaf", "leaves")
        )

    def commonest(self) -> list[str]:
        """The classes that tie for the most rows."""
        tied = np.isclose(self.fitted.totals, self.fitted.totals.max())
        return list(compress(self.outcomes, tied))


def _shade(place: float) -> str:
    return tint(_VERMILION, 0.03 + 0.55 * place)


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
