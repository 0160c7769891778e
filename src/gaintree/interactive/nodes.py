"""The work on one selected node: its candidate splits, and the drafts of each column."""

from functools import cached_property

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.explain.figures import Figures
from gaintree.interactive.drafts import Drafting
from gaintree.interactive.profile import Profile
from gaintree.learn.editing.candidates import Candidate, candidates_of
from gaintree.learn.editing.edit import Editor
from gaintree.learn.editing.segments import shares_at
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, branch_condition
from gaintree.tree.fitted import Fitted


class SelectedNode:
    """`searched` is the model under the schema of the rows."""

    def __init__(self, editor: Editor, test: Dataset | None, fitted: Fitted, node: int) -> None:
        self.fitted = fitted
        self.node = node
        self._training = editor.rows
        self._test = test
        self.searched, self._search = editor.search(fitted, node)
        self._draftings: dict[int, Drafting] = {}

    @cached_property
    def candidates(self) -> list[Candidate]:
        return candidates_of(self.searched, self._search, self.node)

    def conditions_on(self, column: int, most_branches: int | None) -> list[Condition]:
        """The node's own branches if it tests this column, or else those of the best split."""
        tree = self.searched.tree
        node = self.node
        if most_branches or tree.column[node] != column:
            search = self._search
            stump = (
                search.best_bands(column, most_branches) if most_branches else search.best(column)
            )
            if stump is None:
                return []
            tree, _ = search.learner.structure(stump)
            node = 0
        return [branch_condition(tree, child) for child in tree.children(node)]

    def drafting(self, column: int) -> Drafting:
        if column not in self._draftings:
            test = self._profile(self._test, column) if self._test else None
            training = self._profile(self._training, column)
            # Only the latest is kept, as each is as large as the node.
            self._draftings = {column: Drafting(Figures(self.searched), column, training, test)}
        return self._draftings[column]

    def _profile(self, rows: Dataset, column: int) -> Profile:
        fitted = self.searched
        try:
            [shares] = shares_at(fitted, rows, [self.node])
        except GaintreeError:  # no test row reaches the node
            shares = np.zeros(rows.n_rows)
        focus = fitted.node_classes[self.node] if fitted.positive is None else fitted.positive
        return Profile(rows, shares, column, int(focus))
