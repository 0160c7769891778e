"""What an edit did to a tree's scores."""

from typing import NamedTuple

from gaintree.display import aligned, counted
from gaintree.evaluation.holdout import score_rows
from gaintree.evaluation.result import Evaluation
from gaintree.explain.targets.kinds import KINDS
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted


class Change(NamedTuple):
    """The scores of the whole tree on one table, before and after."""

    before: Evaluation
    after: Evaluation


def scores_on(fitted: Fitted, rows: Dataset) -> Evaluation:
    """The rows must be under the model's schema."""
    return score_rows(fitted, rows, None).evaluation(fitted, Options())


def changes_text(training: Change, test: Change | None) -> str:
    changes = {"training": training, "test": test} if test else {"training": training}
    brief = KINDS[training.after.kind].brief_scores
    names = list(brief(training.after))
    table = [["", "", "leaves", *names]]
    for title, change in changes.items():
        titles = (f"{title}, {counted(change.after.rows, 'row')}", "")
        for heading, when, result in zip(titles, change._fields, change, strict=True):
            scores = [brief(result).get(name, "-") for name in names]
            table.append([heading, when, f"{result.leaves:,.0f}", *scores])
    lines = aligned(table, range(2, len(table[0])))
    if not test:
        lines.append("Training rows flatter every added leaf. To judge an edit, give `test`.")
    return "\n".join(lines)
