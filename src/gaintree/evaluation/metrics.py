"""From tallies to an Evaluation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.evaluation.gains import gains_by_risk, gains_by_share, leaf_scores
from gaintree.evaluation.result import Evaluation, Method
from gaintree.evaluation.tally import Ranking, Tally, mean_of
from gaintree.explain.intervals import wilson_interval
from gaintree.explain.targets import durations
from gaintree.explain.targets.kinds import KINDS, kind_of
from gaintree.notes import Note
from gaintree.schema.schema import Schema
from gaintree.tree.fitted import Fitted, FittedModel

# An estimate is nearly perfect if it leaves this share of the errors of using no column.
_NEARLY_PERFECT = 0.05
# The columns behind it are the first few that supply this share of what the tree learned.
_BEHIND_SHARE = 0.9
_MOST_BEHIND = 5


class Scorecard:
    """Collects the tests of one learner, a fold at a time."""

    def __init__(self, schema: Schema, positive: int | None) -> None:
        self._schema = schema
        self._positive = positive
        self._kind = kind_of(schema.label)
        self._ranked = self._kind.ranked_output(positive)
        self._total: Tally | None = None
        self._scores: list[float | None] = []
        self._areas: list[float | None] = []
        self._sizes: dict[str, list[float | None]] = {"leaves": [], "rules": []}

    def add(self, tally: Tally, model: FittedModel | None = None) -> None:
        """One whole test, with the model that took it if that has a size."""
        self._scores.append(tally.score)
        self._areas.append(tally.ranking_score)
        ranked = [] if self._ranked is None else tally.rankings[self._ranked : self._ranked + 1]
        kept = replace(tally, rankings=ranked)
        self._total = self._total + kept if self._total else kept
        if model:
            self._sizes["rules" if model.ordered else "leaves"].append(len(model.ends))

    def evaluation(
        self,
        learner: str,
        method: Method | None = None,
        seed: int | None = None,
        notes: Sequence[Note] = (),
    ) -> Evaluation:
        total = self._total
        schema = self._schema
        crossed = len(self._scores) > 1
        assert total is not None
        scores = [each for each in self._scores if each is not None] if crossed else []
        figures = self._kind.scores(total, schema.label, self._positive, mean_of(self._areas))
        if crossed and total.score is not None and total.score <= 0:
            # Grouped folds handicap the baseline, so a tree can beat it and explain nothing.
            figures["at_chance"] = True
        if schema.label.classes and not crossed:
            figures["interval"] = wilson_interval(total.score, total.effective_rows)
        rankings = total.rankings
        if total.exits:
            by_horizon = durations.rankings(total.exits, schema.label.horizon)
            rankings = [Ranking.of(*by_horizon)] if len(by_horizon.output) else []
        for each in rankings:
            ranking = Ranking(each.output, each.weight * total.scale, each.found * total.scale)
            figures["by_leaf"] = leaf_scores(ranking)
            if ranking.found.any() and ranking.found.min() >= 0:
                figures["gains"] = gains_by_share(ranking)
                if schema.label.classes:
                    figures |= {"cutoffs": gains_by_risk(ranking), "ks": ranking.ks}
        return Evaluation(
            learner=learner,
            kind=schema.label.kind,
            target=schema.label.name,
            method=method or ("cross-validation" if crossed else "hold-out"),
            folds=len(self._scores) if crossed else None,
            seed=None if seed is None else int(seed),
            rows=total.rows,
            fold_scores=scores,
            spread=float(np.std(scores, ddof=1)) if len(scores) > 1 else None,
            weight=None if total.squared_weight == total.rows else schema.weight or "sample_weight",
            exposure=(schema.exposure or "exposure") if schema.label.has_exposure else None,
            suspects=list(schema.suspects),
            notes=tuple(dict.fromkeys(notes)),
            leaves=mean_of(self._sizes["leaves"]),
            rules=mean_of(self._sizes["rules"]),
            **figures,
        )


def with_columns_behind(result: Evaluation, fitted: Fitted) -> Evaluation:
    """Several columns may give the target away together, where none does alone."""
    if KINDS[result.kind].errors_left(result) > _NEARLY_PERFECT:
        return result
    behind: list[str] = []
    reached = 0.0
    for name, share in fitted.importances.items():
        if reached < _BEHIND_SHARE and len(behind) < _MOST_BEHIND:
            behind.append(name)
            reached += share
    if not behind or behind[0] in result.suspects:
        return result
    return replace(result, nearly_perfect=behind)
