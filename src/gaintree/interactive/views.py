"""What the page shows of one tree, worded here so that the page only draws."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.display import counted, percent, rounded_rows
from gaintree.evaluation.change import scores_on
from gaintree.explain.candidates import p_value_text, value_name, value_text
from gaintree.explain.figures import Figures
from gaintree.explain.paths import clauses_of
from gaintree.explain.segment_gains import gains_of
from gaintree.explain.tested import Beside, Tested
from gaintree.export.svg.captions import Captions
from gaintree.learn.editing.candidates import Candidate
from gaintree.learn.editing.table_values import narrowed
from gaintree.page.node_details import picture_geometry
from gaintree.page.pagination import screen_picture
from gaintree.schema.dataset import Dataset
from gaintree.tree.edit_wording import decision_text
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import all_of, describe

_MOST_LEVELS = 4
_MOST_RULES = 200
_MOST_BRANCHES = 6
_LEAST_TOP_SIZE = 30
# For the picture on a laptop, in its own pixels.
_ROOM = (1170, 480)


class TreeView:
    """One tree, with its figures in training and in the test."""

    def __init__(self, fitted: Fitted, training: Dataset, test: Dataset | None) -> None:
        self.fitted = fitted
        self._tables = {"training": narrowed(training, fitted)}
        self.tested = None
        beside = None
        if test is not None:
            self._tables["test"] = narrowed(test, fitted)
            self.tested = Tested(fitted, self._tables["test"])
            is_marked = self.tested.contradictions(Figures(fitted))
            beside = Beside("Test", self.tested.rows, self.tested.value, is_marked)
        self.captions = Captions(fitted, beside=beside)

    @cached_property
    def scores(self) -> dict[str, dict[str, str]]:
        """By table, and then by name."""
        brief = self.captions.kind.brief_scores
        return {name: brief(scores_on(self.fitted, rows)) for name, rows in self._tables.items()}

    def whole(self, start: "TreeView") -> dict[str, Any]:
        picture = screen_picture(self.captions, _ROOM)
        n_leaves = self.fitted.tree.n_leaves
        return {
            "title": self.captions.title(),
            "svg": picture.markup(titled=False),
            "picture": picture_geometry(picture) | {"headerWidth": 0, "headerHeight": 0},
            "leaves": n_leaves,
            "mostLeaves": max(_LEAST_TOP_SIZE, n_leaves, 2 * start.fitted.tree.n_leaves),
            "scores": self._score_tiles(start),
            "gains": self._gains(),
            "classes": self.captions.classes,
        }

    def _score_tiles(self, start: "TreeView") -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "tables": [
                    [table, scores.get(name, "-"), start.scores[table].get(name, "-")]
                    for table, scores in reversed(self.scores.items())
                ],
            }
            for name in self.scores["training"]
        ]

    def _gains(self) -> dict[str, Any]:
        """The rules, riskiest first, and what acting down to each one reaches."""
        captions = self.captions
        nodes = self.fitted.ends
        if captions.has_scale:
            risks = np.where(captions.has_figures[nodes], captions.value[nodes], -np.inf)
            nodes = nodes[np.argsort(-risks, kind="stable")]
        paths = dict(clauses_of(self.fitted, nodes[:_MOST_RULES].tolist(), _MOST_LEVELS))
        columns = {
            "Rule": [str(node) for node in nodes],
            "Segment": [self._segment(node, paths.get(node, [])) for node in nodes.tolist()],
            "Predicts": [captions.prediction(node) for node in nodes.tolist()],
        }
        sides: list[tuple[str, Figures, np.ndarray]] = [("", captions, captions.has_figures)]
        if self.tested:
            sides.append(("Test ", self.tested.figures, self.tested.has_figures))
        for prefix, figures, is_shown in sides:
            gains = gains_of(figures, is_shown, nodes, captions)
            cells = {
                "rows": [rounded_rows(figures.rows[node]) for node in nodes],
                captions.words.value if captions.has_scale else "as predicted": [
                    captions.number(figures.value[node]) if is_shown[node] else "" for node in nodes
                ],
                "cum. share": _percentages(gains["cumulative_share"]),
            }
            if "cumulative_cases" in gains:
                is_total = captions.is_numeric and not self.fitted.follow_up
                name = "cum. total" if is_total else "cum. cases"
                cells[name] = _percentages(gains["cumulative_cases"])
            columns |= {(prefix + name).capitalize(): each for name, each in cells.items()}
        rows = list(zip(*columns.values(), strict=True))[:_MOST_RULES]
        return {"header": list(columns), "rows": rows, "nodes": nodes[:_MOST_RULES].tolist()}

    def _segment(self, node: int, clauses: Sequence[Any]) -> str:
        conditions = all_of(each.phrase.with_symbols for each in clauses) or "all rows"
        name = self.fitted.name_of(node)
        return f"{name}: {conditions}" if name else conditions

    def node(self, node: int) -> dict[str, Any]:
        captions = self.captions
        is_leaf = not self.fitted.tree.n_children[node]
        [(_, clauses)] = clauses_of(self.fitted, [node], _MOST_LEVELS)
        value = value_name(self.fitted)
        return {
            "id": node,
            "heading": captions.verdict(node) if is_leaf else f"Node {node}",
            "isLeaf": is_leaf,
            "rule": [clause.phrase.with_symbols for clause in clauses] or ["all rows"],
            "training": f"Training: {captions.summary(node)}",
            "test": captions.in_other_table(node),
            "contradicts": bool(captions.contradicted[node]),
            "name": captions.name(node),
            "decision": decision_text(self.fitted, node),
            "valueName": value.replace("_", " ")
            if captions.has_scale
            else captions.focus_name(node),
        }


def candidate_rows(
    view: TreeView, searched: Fitted, candidates: Sequence[Candidate]
) -> list[dict[str, Any]]:
    """`searched` is the model under the schema that the candidates' conditions use."""
    schema = searched.schema
    most = max([each.gain for each in candidates], default=0) or 1
    return [
        {
            "column": each.column,
            "name": schema.columns[each.column].name,
            "strength": max(each.gain / most, 0),
            "gain": f"{each.gain:,{view.captions.words.gain_format}}",
            "p": p_value_text(each.p_value),
            "branches": [
                [
                    describe(condition, schema, most_levels=_MOST_LEVELS),
                    rounded_rows(rows),
                    value_text(view.captions, value),
                ]
                for condition, rows, value in zip(
                    each.conditions, each.rows, each.values, strict=True
                )
            ][:_MOST_BRANCHES],
            "more": counted(n, "more branch", "more branches")
            if (n := len(each.conditions) - _MOST_BRANCHES) > 0
            else "",
        }
        for each in candidates
    ]


def _percentages(shares: np.ndarray) -> list[str]:
    return [percent(each) if np.isfinite(each) else "" for each in shares.tolist()]
