"""A model to and from versioned JSON. See docs/reference/model-format.md."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from gaintree.atomic import PathName, write_bytes
from gaintree.errors import GaintreeError
from gaintree.notes import Note, merged, tell
from gaintree.schema.schema import UNSEEN, Schema
from gaintree.tree import records
from gaintree.tree.checks import (
    Damage,
    check_edits,
    check_recipe,
    check_schema,
    check_statistics,
    require,
)
from gaintree.tree.edits import Edit
from gaintree.tree.fitted import STALE, Fitted, FittedModel
from gaintree.tree.migrations import MIGRATIONS, WordedEdit, with_edits_as_data
from gaintree.tree.recipe import Recipe
from gaintree.tree.rule_list import DecisionList

FORMAT = "gaintree"
VERSION = 3
MAX_BYTES = 2 * 10**9
_ADVICE = "Give a file saved by 'gaintree train -o' or Model.save."

# Options from a parameter grid arrive as NumPy scalars.
_encoder = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist())


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0
    kind: str = ""


class _File(_Header, kw_only=True, forbid_unknown_fields=True):
    schema: Schema
    recipe: Recipe
    positive: records.Index | None
    costs: list[tuple[Annotated[float, msgspec.Meta(ge=0, le=1)], ...]] | None
    notes: list[Note]
    edits: list[Edit] = []
    estimate: dict[str, str] | None = None
    checksum: str | None = None
    # Of all the rows, for a list of rules.
    groups: records.Grouping | None = None
    curve: records.CurveRecord | None = None
    nodes: list[records.NodeRecord] = []
    rules: list[records.RuleRecord] = []

    def splits_checksum(self) -> str:
        """Of all that decides where a row goes, however the file is laid out."""
        splits = [(n.range, n.levels, n.column, n.children, n.missing, n.other) for n in self.nodes]
        tests = [rule.conditions for rule in self.rules]
        return f"{zlib.crc32(_encoder.encode([splits, tests])):08x}"


def dumps(fitted: FittedModel) -> bytes:
    """The model's JSON. It holds no cell of the table but the values of tested columns."""
    try:
        return _encoded(fitted)
    except UnicodeEncodeError as error:
        raise GaintreeError(
            f"Cannot save the model: {error.object!r} is not valid Unicode. Correct that name or "
            "value, or read the table with the right `encoding`."
        ) from None


def _encoded(fitted: FittedModel) -> bytes:
    file = _File(
        FORMAT,
        VERSION,
        "rules" if fitted.ordered else "tree",
        schema=_redacted(fitted.schema, set(fitted.used_columns)),
        # As it will be read back, so that saving again gives the same bytes.
        recipe=msgspec.json.decode(_encoder.encode(fitted.recipe), type=Recipe),
        positive=fitted.positive,
        costs=None if fitted.costs is None else fitted.costs.astype(float).tolist(),
        notes=[
            replace(note, rows=float(note.rows) or 0)
            for note in merged(note.redacted() for note in fitted.notes)
        ],
    )
    if isinstance(fitted, Fitted):
        file.nodes = records.node_records(fitted)
        file.edits = list(fitted.edits)
        file.estimate = fitted.estimate or None
    elif isinstance(fitted, DecisionList):
        file.rules = records.rule_records(fitted)
        if fitted.whole_grouping is not None:
            file.groups = tuple(fitted.whole_grouping.tolist())
        if fitted.follow_up:
            file.curve = records.CurveRecord.of(fitted.follow_up.whole)
    file.checksum = None if fitted.stale else file.splits_checksum()
    fields = msgspec.structs.asdict(file)
    del fields["nodes" if fitted.ordered else "rules"]
    for name in ("estimate", "groups", "curve"):
        if fields[name] is None:
            del fields[name]
    schema = msgspec.to_builtins(file.schema, enc_hook=_encoder.enc_hook)
    fields["schema"] = {**schema, "columns": list(schema["columns"])}
    return b"".join([*_laid_out(fields, b"\n"), b"\n"])


def loads(content: bytes, source: PathName = "The model") -> Fitted | DecisionList:
    """Decode and check a model of any format so far. `source` names it in an error."""
    content = content.removeprefix(b"\xef\xbb\xbf")  # some editors add a byte-order mark
    try:
        is_ours = f'"{FORMAT}"'.encode() in content
        header = msgspec.json.decode(content, type=_Header) if is_ours else _Header()
        if header.format != FORMAT:
            raise GaintreeError(f"{source} is not a gaintree model. {_ADVICE}")
        if header.version > VERSION:
            raise GaintreeError(
                f"{source} was saved by a newer gaintree (file version {header.version}; "
                f"this one reads up to {VERSION}). Upgrade gaintree to use it."
            )
        require(header.version >= 1, "it has no valid version")
        require(header.kind in ("tree", "rules"), f"it holds {header.kind!r}, not a tree or rules")
        if header.version == VERSION:
            return _model(msgspec.json.decode(content, type=_File))
        return _migrated(msgspec.json.decode(content), header.version)
    except (Damage, msgspec.DecodeError, UnicodeError, RecursionError) as damage:
        cause = str(damage).replace("`", "")
        raise GaintreeError(
            f"{source} is damaged: {cause}.\nRestore it from a copy, or train the model again."
        ) from None


def save(fitted: FittedModel, path: PathName) -> None:
    content = dumps(fitted)
    if len(content) > MAX_BYTES:
        raise GaintreeError(
            f"The model is over the limit of {MAX_BYTES:,} bytes for a file. "
            "Train a smaller one with `max_leaves`."
        )
    # A file that would not open must never replace one that does.
    loads(content, f"The model that would be saved to {path}")
    write_bytes(path, content)


def load(path: PathName) -> Fitted | DecisionList:
    source = Path(path).expanduser()
    try:
        if source.stat().st_size > MAX_BYTES:
            raise GaintreeError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a model.")
        fitted = loads(source.read_bytes(), path)
    except OSError as error:
        raise GaintreeError(f"Cannot read the model {path}: {error.strerror}.") from error
    if fitted.stale:
        tell([STALE])
    return fitted


def _migrated(document: dict[str, Any], version: int) -> Fitted | DecisionList:
    worded = msgspec.convert(document.pop("edits", []), list[WordedEdit])
    try:
        for step in range(version, VERSION):
            MIGRATIONS[step](document)
    except (KeyError, TypeError, AttributeError, ArithmeticError):
        raise Damage(f"it lacks the fields of format {version}") from None
    file = msgspec.convert(document, _File)
    if version == 1:  # which had no checksum to show an edit
        file.checksum = file.splits_checksum()
    fitted = _model(file)
    if isinstance(fitted, Fitted):
        return with_edits_as_data(fitted, worded)
    return fitted


def _model(file: _File) -> Fitted | DecisionList:
    schema = file.schema
    n_classes = len(file.schema.label.classes)
    check_schema(schema)
    check_recipe(file.recipe, schema)
    square = file.costs is None or list(map(len, file.costs)) == [n_classes] * n_classes
    require(square, "costs needs a row and a column for each class")
    segments = file.nodes if file.kind == "tree" else file.rules
    shared: dict[str, Any] = {
        "positive": file.positive,
        "costs": None if file.costs is None else np.array(file.costs),
        "notes": tuple(file.notes),
        "names": {node: each.name for node, each in enumerate(segments) if each.name},
        "decisions": {
            at: each.decision for at, each in enumerate(segments) if each.decision is not None
        },
        "stale": file.checksum != file.splits_checksum(),
    }
    fitted: Fitted | DecisionList
    if file.kind == "tree":
        tree = records.read_tree(file.nodes, schema, file.recipe.class_weight)
        check_edits(file.edits, tree, schema)
        shared["estimate"] = {} if shared["stale"] else file.estimate or {}
        fitted = Fitted(schema, file.recipe, tree, edits=tuple(file.edits), **shared)
    else:
        rules = records.read_rules(file.rules, schema)
        counts, outputs, rows, distribution = records.read_statistics(file.rules, schema)
        fitted = DecisionList(
            schema,
            file.recipe,
            rules,
            counts,
            outputs,
            rows,
            distribution,
            squares=records.read_squares(file.rules, schema),
            withheld=records.read_withheld(file.rules),
            follow_up=records.read_follow_up(file.rules, schema, file.curve),
            grouping=records.read_grouping(file.rules),
            whole_grouping=None if file.groups is None else np.array(file.groups),
            **shared,
        )
    check_statistics(fitted)
    return fitted


def _redacted(schema: Schema, tested: set[int]) -> Schema:
    """Without the values of untested columns, or any spelling of a pooled value."""
    columns = (
        replace(column, spellings={k: v for k, v in column.spellings.items() if v != UNSEEN})
        if index in tested
        else column.without_values()
        for index, column in enumerate(schema.columns)
    )
    return replace(schema, columns=tuple(columns))


def _laid_out(fields: Mapping[str, Any], line_start: bytes) -> Iterator[bytes]:
    """A field on each line. Mappings are opened up likewise, and lists get an item on each."""
    inner = line_start + b" "
    for place, (name, value) in enumerate(fields.items()):
        yield (b"," if place else b"{") + inner + _encoder.encode(name) + b": "
        if isinstance(value, dict) and value:
            yield from _laid_out(value, inner)
        elif isinstance(value, list) and value:
            yield b"[" + inner + b" "
            yield _encoder.encode_lines(value)[:-1].replace(b"\n", b"," + inner + b" ")
            yield inner + b"]"
        else:
            yield _encoder.encode(value)
    yield line_start + b"}"
