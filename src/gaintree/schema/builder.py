"""From any table to the Dataset that a tree is trained on."""

import dataclasses
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.io.names import check_width
from gaintree.io.options import ReadOptions
from gaintree.notes import Note
from gaintree.schema import spans
from gaintree.schema.columns import JudgedColumns, read_column
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames.raw import Unusable, as_coded
from gaintree.schema.frames.table import InputTable, open_column, open_table
from gaintree.schema.guards import identifiers as ids
from gaintree.schema.guards.copies import find_copies
from gaintree.schema.guards.pooling import LevelSizes, pool_rare
from gaintree.schema.guards.sentinels import Cases, sentinel_notes
from gaintree.schema.options import TableOptions
from gaintree.schema.roles import BESIDE_TARGET, Roles, assign_roles
from gaintree.schema.rows import Rows, Sources, group_keys, read_rows, read_times
from gaintree.schema.schema import UNSEEN, Schema
from gaintree.schema.target import infer_target
from gaintree.schema.types.inference import (
    shared_notes,
)
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.strays import StrayError, joined
from gaintree.threads import thread_count

_GROUPED = (
    "The rows of each {columns} count as one case, and stay in one fold. For another column, "
    "set `group`."
)
_PANEL = (
    "Took {column} as the unit of a panel, since each occurs once for each {other columns}. It "
    "is left out, its rows count as one case, and folds score new units. To ask instead about "
    "later periods of the same units, name it in `categorical`, and the period as `time`."
)
_UNIT = (
    "Took {column} as the name of a group, since its rows all share {other columns}. It is left "
    "out, its rows count as one case, and folds score new groups. To predict more rows of the "
    "same groups instead, name it in `categorical`."
)
_FILE_WEIGHT = (
    "Weighted the rows by {columns}, as the file declares. For no weights, name it in `ignore`."
)
# Shares add up to one case, give or take their rounding.
_ABOUT_ONE = 1.02


def prepare(
    data: Any,
    target: Any,
    options: TableOptions,
    sample_weight: Any = None,
    *,
    pool: bool | None = None,
) -> Dataset:
    """Type a table's columns. `target` names the label column, or is an array of labels.

    `pool` says whether to pool rare values. By default, the options' algorithm decides.
    """
    check_target_and_weight(target, options, sample_weight)
    table = open_table(data, ReadOptions.of(options), parse_numbers=options.lets_numbers_be_parsed)
    check_width(len(table.names))
    roles = assign_roles(table, target, options, sample_weight)
    if "target" not in roles.reserved and _is_also_a_column(target, table, roles):
        roles = assign_roles(table, target.name, options, sample_weight)
    if isinstance(sample_weight, int | float):
        sample_weight = np.full(table.n_rows, sample_weight)
    apart = {role: getattr(options, role) for role in BESIDE_TARGET} | {"target": target}
    if sample_weight is not None:
        apart["weight"] = sample_weight
    sources = {role: each for role, each in apart.items() if each is not None}
    sources |= roles.positions(table.names)
    name = roles.reserved.get("target") or name_of_labels(target, table.names)
    parser = Parser(table, options, labels_name=name)
    read_target = partial(infer_target, name, parser, roles, options.target_hints)
    try:
        rows = read_rows(parser, sources, read_target)
    except StrayError as error:
        raise with_other_strays(error, parser, roles, lambda _: None) from None
    dataset, cases = build_dataset(parser, roles, sources, rows, options)
    if dataset.durations is not None:
        baseline = spans.Baseline.of(dataset)
        label = spans.with_horizon(dataset.schema.label, baseline, options.horizon)
        dataset = spans.as_hazards(spans.with_label(dataset, label), baseline)
    dataset = find_copies(dataset, dataset.n_rows, _threads_for(table, options)).grouped(dataset)
    if pool is None:
        pool = options.pools_rare_values
    return pool_rare(dataset, cases) if pool else dataset


def _threads_for(table: InputTable, options: TableOptions) -> int:
    asked = getattr(options, "threads", None)
    if not table.is_long:
        return 1
    return thread_count(asked if isinstance(asked, int) else None)


def with_other_strays(error: StrayError, parser: Parser, roles: Roles, cases: Cases) -> StrayError:
    """The error of a target or a weight, joined by those of the columns to learn from."""
    errors = [error]
    for at, name in enumerate(parser.table.names):
        if name in roles.reserved.values() or roles.by_name.get(name) == "ignore":
            continue
        try:
            read_column(parser, roles, at, cases(name))
        except StrayError as other:
            errors.append(other)
        except GaintreeError:
            continue  # a fault of another kind waits its turn
    return joined(errors)


def check_target_and_weight(target: Any, options: TableOptions, sample_weight: Any) -> None:
    if target is None:
        raise GaintreeError("Name the column to predict in `target`.")
    if sample_weight is not None and options.weight is not None:
        raise GaintreeError("Give either `weight` or sample_weight, not both.")


def _is_also_a_column(labels: Any, table: InputTable, roles: Roles) -> bool:
    """Whether labels given as frame["y"] are still in the frame, to be learned from themselves."""
    name = getattr(labels, "name", None)
    if not isinstance(name, str) or name not in table.names or name in roles.by_name:
        return False
    given = open_column(labels, "the labels", True)[0]
    held = table.column(table.names.index(name), True)
    if isinstance(given, Unusable) or isinstance(held, Unusable):
        return False
    given = as_coded(given)
    held = as_coded(held)
    codes = {text: code for code, text in enumerate(held.texts)}
    recoded = given.recoded([codes.get(text, UNSEEN) for text in given.texts], len(held.texts))
    return np.array_equal(recoded, held.codes)


def name_of_labels(labels: Any, taken: Iterable[str]) -> str:
    name = getattr(labels, "name", None)
    name = name if isinstance(name, str) and name else "class"
    while name in taken:
        name += "_"
    return name


def build_dataset(
    parser: Parser, roles: Roles, sources: Sources, rows: Rows, options: TableOptions
) -> tuple[Dataset, LevelSizes]:
    """Type and judge every column, of a table in memory or of the survey of one in parts.

    Also returns the cases of each category.
    """
    table = parser.table
    reserved = roles.reserved
    if rows.cases_per_row * rows.n_rows < _ABOUT_ONE < rows.n_rows:
        raise GaintreeError("The counts add up to one case or less. Give shares as `weight`.")
    found = JudgedColumns(parser, roles, rows, _threads_for(table, options))

    notes = found.notes
    group = reserved.get("group")
    if "group" not in sources and found.repeating:
        group = min(found.repeating, key=lambda name: ids.kind_of_name(name) != "person")
        notes.append(Note("grouped", _GROUPED, (group,)))
    elif found.panel:
        group = found.panel.unit
        text = _PANEL if found.panel.periods else _UNIT
        notes.append(Note("panel", text, (group, *found.panel.periods, *found.panel.traits)))
    if group:
        sources = sources | {"group": table.names.index(group)}
    if options.weight is None and "weight" in reserved:
        notes.append(Note("file-weight", _FILE_WEIGHT, (reserved["weight"],)))
    if not rows.label.classes:
        target = {rows.label.name: rows.labels}
        notes += sentinel_notes(target, len(rows.labels), lambda _: rows.counts)

    schema = Schema(
        columns=tuple(each.column for each in found.kept.values()),
        label=rows.label,
        count=reserved.get("count"),
        left_out=found.left_out,
        input_names=tuple(name for name in table.names if name != reserved.get("target")),
        missing_words=parser.missing_words,
        named=table.origin.named,
        label_position=sources["target"] if "target" in reserved else None,
        weight=reserved.get("weight"),
        group=group,
        time=reserved.get("time"),
        suspects=tuple(found.suspects),
        missing_by_column=parser.missing_by_column,
        exposure=reserved.get("exposure"),
        duration=reserved.get("duration"),
    )
    dataset = Dataset(
        schema=schema,
        values=found.sparse or [each.values for each in found.kept.values()],
        labels=rows.labels,
        counts=rows.counts,
        notes=(*table.notes, *rows.notes, *shared_notes(notes)),
        importance=rows.importance,
        groups=group_keys(parser, sources) if "group" in sources else None,
        times=read_times(parser, sources).values if "time" in sources else None,
        owner=table.owner,
    )
    if rows.spans is not None:
        dataset = _with_spans(dataset, rows.spans, roles, options)
    kept = enumerate(found.kept.values())
    cases = {index: each.cases for index, each in kept if each.column.kind == "category"}
    return dataset, cases


def _with_spans(
    dataset: Dataset, values: np.ndarray, roles: Roles, options: TableOptions
) -> Dataset:
    """Durations are left as events, since their exposures depend on the whole table."""
    label = dataset.schema.label
    if roles.has_exposure:
        unit = spans.unit_near(float(np.average(values, weights=dataset.counts)))
        return spans.as_rates(spans.with_label(dataset, replace(label, exposure_unit=unit)), values)
    label, event = spans.event_label(label, options.target_hints.event)
    events = spans.events_in(dataset.labels, event)
    return dataclasses.replace(spans.with_label(dataset, label), labels=events, durations=values)
