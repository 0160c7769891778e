"""The result of checking a model on new rows, in words, tables and a page."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaintree.atomic import PathName, write_text
from gaintree.display import amount, counted, figure, first_few, percent, score_text
from gaintree.evaluation.changes import Finding, findings_of, subject_of
from gaintree.evaluation.result import Evaluation, frame_of
from gaintree.explain.document import Block, Document, Heading, Table
from gaintree.explain.figures import Figures
from gaintree.explain.tested import Beside
from gaintree.notes import Note, merged, tell
from gaintree.tree.fitted import Fitted

if TYPE_CHECKING:
    import polars as pl

_SOME_SHIFT = 0.1
_LARGE_SHIFT = 0.25
_MOST_PERIODS_ACROSS = 12
_MOST_RULES_LISTED = 60


@dataclass(frozen=True)
class RuleChange:
    """One rule in training and now. For a numeric target the rates are means."""

    rule: int
    name: str
    conditions: str
    rate_class: str | None
    rows: float | None
    share_then: float | None
    share_now: float | None
    rate_then: float | None
    rate_now: float | None  # None with under 5 labelled cases
    low: float | None  # its 95% interval
    high: float | None
    share_changed: bool
    rate_changed: bool
    changed: bool


@dataclass(frozen=True)
class ColumnChange:
    """One tested column now."""

    column: str
    psi: float | None  # its splits' part of the overall PSI; None for a rule list
    blank_share: float
    had_blanks: bool
    new_share: float  # of rows with a category that the model does not know
    new_values: list[str]
    changed: bool  # it has new blanks or new categories


@dataclass(frozen=True, eq=False, repr=False)
class Check(Document):
    """A model's rules in training and on new rows.

    `psi` is the population stability index over the rules, `evaluation` holds the scores now if
    there are labels, and `periods` holds a Check for each period of `by`.

    Examples
    --------
    >>> import gaintree
    >>> model = gaintree.train("examples/churn.csv", "churn")
    >>> result = gaintree.check(model, "examples/churn.csv")
    >>> result.changed, round(result.psi, 6)
    (False, 0.0)
    """

    _then: Figures
    _cases: float  # at least how many independent ones the rows are worth
    rows: float
    psi: float
    rules: list[RuleChange]
    columns: list[ColumnChange]
    evaluation: Evaluation | None
    notes: tuple[Note, ...]
    rate_then: float | None  # over all rows; None with no class of interest
    rate_now: float | None
    _now: Beside
    periods: dict[str, "Check"] = field(default_factory=dict)
    source: str = ""  # the name of the table's file
    _page: Callable[["Check"], str] | None = None

    @property
    def findings(self) -> list[Finding]:
        """What changed, as sentences, with the most important first."""
        return findings_of(self, self._then)

    def standing(self) -> list[str]:
        """Sentences on all the rows: their rate, and the model's scores, then and now."""
        then = self._then
        if not self.evaluation:
            return ["Too few rows have a label, so only the shares and the columns are checked."]
        found = []
        if self.rate_then is not None and self.rate_now is not None:
            subject = subject_of(then, then.focus_name(0))
            now = then.number(self.rate_now)
            before = then.number(self.rate_then)
            found.append(f"Over all rows {subject} is {now} now, and was {before} in training.")
        estimate = then.fitted.estimate if isinstance(then.fitted, Fitted) else {}
        pairs = [
            f"{name} {text}" + f" (then {estimate.get(name)})" * (name in estimate)
            for name, text in self._scores().items()
        ]
        found.append(
            f"Now, on {counted(self.evaluation.rows, 'labelled row')}: {', '.join(pairs)}."
        )
        return found + [str(note) for note in self.notes if note.kind == "lone-rows"]

    @property
    def changed(self) -> bool:
        """Whether a rule, a column or a large PSI is flagged, overall or in a period."""
        parts: list[Any] = [*self.rules, *self.columns, *self.periods.values()]
        return self._shift >= _LARGE_SHIFT or any(each.changed for each in parts)

    @property
    def _shift(self) -> float:
        """The PSI less a generous allowance for what small samples show by chance."""
        by_chance = (len(self.rules) - 1) * (1 / self._then.fitted.effective_rows + 1 / self._cases)
        return self.psi - 3 * by_chance

    def to_frame(self) -> "pl.DataFrame":
        """A row for each rule or, with `by`, for each period and rule."""
        import polars as pl

        if not self.periods:
            figures = pl.col("rate_then", "rate_now", "low", "high").cast(pl.Float64)
            return frame_of(RuleChange, self.rules).with_columns(figures)
        frames = ((name, each.to_frame()) for name, each in self.periods.items())
        return pl.concat(f.select(pl.lit(name).alias("period"), pl.all()) for name, f in frames)

    def save(self, path: PathName) -> None:
        """Write a self-contained page, or the table of `to_frame`.

        Parameters
        ----------
        path : str or path
            A name that ends in .html, .xlsx, .csv or .parquet.
        """
        from gaintree.io.writer import write_table

        if self._page and Path(path).suffix.lower() in (".html", ".htm"):
            return write_text(path, self._page(self))
        frame = self.to_frame()
        rate = self._then.words.workbook_style
        forms = dict.fromkeys(("rate_then", "rate_now", "low", "high"), rate)
        forms |= dict.fromkeys(("share_then", "share_now"), "percent")
        headings = {n: (n.replace("_", " ").capitalize(), forms.get(n, "")) for n in frame.columns}
        return tell(write_table(frame, path, headings=headings))

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self._then.fitted.schema.label.name,
            **{name: getattr(self, name) for name in ("rows", "changed", "psi")},
            **{name: getattr(self, name) for name in ("rate_then", "rate_now")},
            "findings": list(map(str, self.findings)),
            "rules": list(map(asdict, self.rules)),
            "columns": list(map(asdict, self.columns)),
            "evaluation": self.evaluation and self.evaluation.to_dict(),
            "periods": {name: each.to_dict() for name, each in self.periods.items()},
            "notes": list(map(str, self.notes)),
        }

    def blocks(self) -> list[Block]:
        return [
            *map(str, self.findings),
            Heading(self._title()),
            " ".join([*self.standing(), self._psi_text()]),
            *self._rule_blocks(),
            *(self._period_blocks() if self.periods else []),
            *(self._column_blocks() if self.columns else []),
        ]

    def _psi_text(self) -> str:
        if self._shift < _SOME_SHIFT <= self.psi:
            return (
                f"Over all the rules, PSI is {self.psi:.3f}, which so few cases can show by chance."
            )
        if self._shift < _SOME_SHIFT:
            return f"Overall, the rows fall among the rules much as they did (PSI {self.psi:.3f})."
        size = "somewhat" if self._shift < _LARGE_SHIFT else "a lot"
        return f"The rows have shifted {size} between the rules (PSI {self.psi:.3f})."

    def _title(self) -> str:
        model = self._then.fitted
        rows = f"{counted(self.rows, 'row')} now, {amount(model.total_rows)} in training"
        source = f" on {self.source}" * bool(self.source)
        return f"Check of the model of {model.schema.label.name}{source}: {rows}"

    def _flagged(self) -> str:
        rules = [f"rule {each.rule}" for each in self.rules if each.changed]
        columns = [each.column for each in self.columns if each.changed]
        return first_few([*columns, *rules, *["PSI"] * (self._shift >= _LARGE_SHIFT)], 12)

    def _scores(self) -> dict[str, str]:
        if not (result := self.evaluation):
            return {}
        return self._then.kind.brief_scores(result)

    def _value(self, value: float | None) -> str:
        return "-" if value is None else self._then.number(value)

    def _listed(self) -> list[RuleChange]:
        """The changed rules first, and then the largest."""
        ranked = sorted(self.rules, key=lambda each: (not each.changed, -(each.share_then or 0)))
        return ranked[:_MOST_RULES_LISTED]

    def _rule_blocks(self) -> list[Block]:
        then = self._then
        rows = []
        word = then.words.value
        mixed = bool(then.classes) and then.fitted.positive is None
        for rule in self._listed():
            rates = [self._value(rule.rate_then) + f" {rule.rate_class}" * mixed]
            if self.evaluation:
                interval = f"{self._value(rule.low)} to {self._value(rule.high)}"
                rates += [self._value(rule.rate_now), interval * (rule.low is not None)]
            flags = ", ".join([word] * rule.rate_changed + ["share"] * rule.share_changed)
            shares = map(score_text, (rule.share_then, rule.share_now))
            text = f"{rule.name}: " * bool(rule.name) + rule.conditions
            rows.append([str(rule.rule), *shares, *rates, flags, text])
        now = [f"{word} now", "95% interval"] * bool(self.evaluation)
        header = ["rule", "share then", "share now", f"{word} then", *now, "changed", "if"]
        of = "" if then.fitted.positive is None else f", with the rate of {then.focus_name(0)}"
        cut = f": {len(rows)} of {len(self.rules):,}" * (len(rows) < len(self.rules))
        return [
            Heading(f"Rules{cut}{of}", 2),
            Table(header, rows, words=(len(header) - 2, len(header) - 1)),
            "A flag allows for chance, for the number of rules and for the optimism of training.",
        ]

    def _period_blocks(self) -> list[Block]:
        names = list(self._scores())
        rows = [
            [
                name,
                amount(each.rows),
                figure(each.psi),
                *(each._scores().get(n, "-") for n in names),
                each._flagged(),
            ]
            for name, each in self.periods.items()
        ]
        notes = merged(note for each in self.periods.values() for note in each.notes)
        return [
            Heading("By period", 2),
            Table(["period", "rows", "PSI", *names, "changed"], rows, words=(0, len(names) + 3)),
            *(str(note) for note in notes if note.kind == "lone-rows"),
            *self._rules_by_period(),
        ]

    def _rules_by_period(self) -> list[Block]:
        """The rules that have a figure in one of the latest periods."""
        latest = dict(list(self.periods.items())[-_MOST_PERIODS_ACROSS:])
        cells = {rule.rule: [str(rule.rule)] for rule in self._listed()}
        for rule in (r for each in (self, *latest.values()) for r in each.rules if r.rule in cells):
            first = len(cells[rule.rule]) == 1
            if self.evaluation:
                text = self._value(rule.rate_then if first else rule.rate_now)
                flag = rule.rate_changed
            else:
                text = score_text(rule.share_then if first else rule.share_now)
                flag = rule.share_changed
            cells[rule.rule].append("* " * (flag and not first) + text)
        rows = [row for row in cells.values() if set(row[2:]) != {"-"}]
        word = self._then.words.value if self.evaluation else "share"
        if not rows:
            return [f"No rule has enough rows in a period for a {word}."]
        return [
            f"Each rule's {word}, in periods where it has enough rows, with * for a change:",
            Table(["rule", "then", *latest], rows, words=()),
        ]

    def _column_blocks(self) -> list[Block]:
        rows = [
            [
                each.column,
                figure(each.psi),
                "new: " * (each.blank_share > 0 and not each.had_blanks)
                + percent(each.blank_share),
                percent(each.new_share),
                "yes" * each.changed,
                first_few(each.new_values),
            ]
            for each in self.columns
        ]
        header = ["column", "PSI", "blank", "new or rare", "changed", "new values"]
        return [Heading("Tested columns", 2), Table(header, rows, words=(0, 4, 5))]
