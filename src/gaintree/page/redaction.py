"""Scores and notes with nothing in them about a group of few rows."""

from dataclasses import replace

import numpy as np

from gaintree.evaluation.result import Evaluation
from gaintree.notes import merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.privacy import fewest_cases


def redacted_scores(fitted: Fitted, scores: Evaluation | None) -> Evaluation | None:
    """Overall scores stay. Rare classes and small cuts lose their lines in the tables."""
    fewest = fewest_cases(fitted.recipe)
    if fitted.whole_grouping is not None:
        # Scores do not know their groups, so a line needs the rows of so many usual ones.
        fewest *= fitted.total_rows / fitted.sizes[0]
    if scores is None or scores.rows < fewest:
        return None
    kept = [
        place
        for place, score in enumerate(scores.per_class)
        if score.rows >= fewest or score.label == scores.positive
    ]
    if scores.classes and not kept:
        return None
    return replace(
        scores,
        classes=[scores.classes[place] for place in kept],
        per_class=[scores.per_class[place] for place in kept],
        confusion=scores.confusion[np.ix_(kept, kept)],
        gains=[gain for gain in scores.gains if gain.rows >= fewest],
        cutoffs=[gain for gain in scores.cutoffs if gain.rows >= fewest],
        by_leaf=[leaf for leaf in scores.by_leaf if leaf.rows >= fewest],
    )


def redacted_notes(fitted: Fitted, scores: Evaluation | None) -> list[str]:
    """The notes of training and of scoring, without the cells that they quote."""
    notes = dict.fromkeys((*fitted.notes, *(scores.notes if scores else ())))
    return list(dict.fromkeys(str(note.redacted()) for note in merged(notes)))
