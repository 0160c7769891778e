"""A model as an ONNX graph.

The tests are plain comparisons and `Where` operators, because ONNX's tree operators cannot hold
a rule list or a blended row, and most versions of them return float32.
"""

from functools import cache, reduce
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import branching, cells
from gaintree.export.answers import answers, heading
from gaintree.schema.schema import MISSING, UNSEEN, Column
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.rule_list import Classifier
from gaintree.tree.widths import float32_twin

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise GaintreeError("ONNX needs a library: pip install 'gaintree[onnx]'.") from error

_MATRIX = "X"


def to_onnx(fitted: Classifier) -> bytes:
    graph = _Graph(fitted)
    by_node = answers(fitted)
    label = fitted.schema.label
    op = graph.op
    classes = np.array(label.classes)
    if isinstance(fitted, Fitted) and fitted.blends:
        end, mixed = graph.blended(fitted)
        costs = fitted.deciding_costs
        scores = mixed if costs is None else op("MatMul", mixed, -costs)
        chosen = graph.first_near(scores, TIE)
        if fitted.decisions:
            is_decided = op("Gather", fitted.decided >= 0, end)
            chosen = op("Where", is_decided, op("Gather", fitted.node_classes, end), chosen)
    else:
        end = graph.routed(branching.chain_of(fitted, 30))
        n_rows = op("Shape", graph.inputs[0].name, end=1)
        end = op("Expand", op("Reshape", end, [-1]), n_rows)
        mixed = op("Gather", fitted.outputs, end)
        chosen = op("Gather", fitted.node_classes, end)
    found: dict[str, tuple[str, Any, list[int]]] = {}  # each output's value, examples and shape
    if label.is_numeric:
        found["prediction"] = op("Reshape", mixed, [-1]), 0.0, []
    else:
        found["prediction"] = op("Gather", classes, chosen), classes, []
        found["probabilities"] = mixed, 0.0, [len(classes)]
    for name in list(by_node)[len(classes) + 1 :]:  # rule, and any segment
        values = ["" if value is None else value for value in by_node[name]]
        found[name] = op("Gather", values, end), values, []

    outputs = []
    names = free_names(found, (each.name for each in graph.inputs))
    for name, (value, examples, shape) in zip(names, found.values(), strict=True):
        graph.nodes.append(helper.make_node("Identity", [value], [name]))
        kind = helper.np_dtype_to_tensor_dtype(np.asarray(examples).dtype)
        outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "gaintree", graph.inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)],
        doc_string=heading(fitted),
    )
    # A date and a timestamp are both doubles, so a caller must be told which an input is.
    kinds = {column.name: column.kind for column in fitted.schema.columns}
    helper.set_model_props(
        model, {each.name: kinds.get(each.name, "number") for each in graph.inputs}
    )
    return model.SerializeToString()


class _Graph:
    """Operators on columns of shape (rows, 1). A method returns the name of its result."""

    def __init__(self, fitted: Classifier) -> None:
        self.schema = fitted.schema
        self.codes = dict[int, str]()
        self.nodes = list[Any]()
        self.constants = list[Any]()
        self.inputs = list[Any]()
        self.holds = cache(self._holds)
        self.is_blank = cache(self._is_blank)
        # A model that tests nothing still needs an input, for the number of rows.
        tested = cells.tested_levels(fitted) or {0: set()}
        columns = [self.schema.columns[place] for place in tested]
        if not self.schema.named and all(column.kind == "number" for column in columns):
            self._take_matrix(columns)
            return
        for column, (place, levels) in zip(columns, tested.items(), strict=True):
            kind = TensorProto.STRING if column.has_levels else TensorProto.DOUBLE
            self.inputs.append(helper.make_tensor_value_info(column.name, kind, ["rows", 1]))
            if column.has_levels:
                self.codes[place] = self._coded(column, levels)

    def _take_matrix(self, columns: list[Column]) -> None:
        """One input, as wide as the training array, from which these columns are picked."""
        names = self.schema.input_names
        shape: list[str | int] = ["rows", len(names)]
        self.inputs.append(helper.make_tensor_value_info(_MATRIX, TensorProto.DOUBLE, shape))
        for column in columns:
            picked = self.op("Gather", _MATRIX, [names.index(column.name)], axis=1)
            self.nodes.append(helper.make_node("Identity", [picked], [column.name]))

    def _coded(self, column: Column, levels: set[int]) -> str:
        codes = dict.fromkeys(cells.blank_words(column, self.schema), MISSING)
        for text, level in cells.spellings(column, levels).items():
            codes[text] = column.codes[level]
        return self.op(
            "LabelEncoder",
            column.name,
            domain="ai.onnx.ml",
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=UNSEEN,
        )

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Add an operator. An operand is the name of a result, or else a constant."""
        name = f"gaintree/{len(self.nodes)}"
        names = [
            each if isinstance(each, str) else f"{name}/{n}" for n, each in enumerate(operands)
        ]
        for each, operand in zip(names, operands, strict=True):
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(np.asarray(operand), each))
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _holds(self, condition: Condition, if_missing: float | None = None) -> str:
        """Whether each row meets a condition; or 1 or 0, and `if_missing` for a blank."""
        op = self.op
        blank = self.is_blank(condition.column)
        known = op("Not", blank)
        if not condition.takes_known:
            known = op("And", known, False)
        elif isinstance(condition, Membership):
            known = op("And", known, self._is_member(condition))
        else:
            for sign, at in cells.comparisons(condition):
                known = op("And", known, self._compared(condition.column, sign, at))
        if if_missing is not None:
            return op("Where", blank, if_missing, op("Cast", known, to=TensorProto.DOUBLE))
        if condition.missing:
            return op("Or", known, blank)
        return known

    def _is_blank(self, place: int) -> str:
        column = self.schema.columns[place]
        if column.has_levels:
            return self.op("Equal", self.codes[place], MISSING)
        blank = self.op("IsNaN", column.name)
        for number in cells.missing_numbers(column, self.schema):
            blank = self.op("Or", blank, self.op("Equal", column.name, number))
        return blank

    def _is_member(self, condition: Membership) -> str:
        """Only the listed levels are stored, so that a wide split stays linear in size."""
        if not condition.levels:  # any known value
            return self.op("Not", self.is_blank(condition.column))
        listed = self.op(
            "LabelEncoder",
            self.codes[condition.column],
            domain="ai.onnx.ml",
            keys_int64s=sorted(condition.levels),
            values_int64s=[1] * len(condition.levels),
            default_int64=0,
        )
        return self.op("Equal", listed, 0 if condition.negated else 1)

    def _compared(self, place: int, sign: str, threshold: float) -> str:
        name = self.schema.columns[place].name
        at_most = self.op("LessOrEqual", name, threshold)
        if (twin := float32_twin(threshold)) is not None:
            at_most = self.op("Or", at_most, self.op("Equal", name, twin))
        return self.op("Not", at_most) if sign == ">" else at_most

    def routed(self, chain: list[branching.Test]) -> Any:
        ends = [end if isinstance(end, int) else self.routed(end) for _, end in chain]
        result = ends.pop()
        for (conditions, _), end in zip(chain[-2::-1], ends[::-1], strict=True):
            tests = [self.holds(each) for each in conditions]
            result = self.op(
                "Where", reduce(lambda *pair: self.op("And", *pair), tests), end, result
            )
        return result

    def blended(self, fitted: Fitted) -> tuple[str, str]:
        """The end that takes most of each row, and the outputs of all ends mixed by share."""
        ends, paths = zip(*branching.blended_paths(fitted), strict=True)
        factors = ([self.holds(*factor) for factor in path] for path in paths)
        products = [reduce(lambda *pair: self.op("Mul", *pair), each) for each in factors]
        shares = self.op("Concat", *products, axis=1)
        leading = self.first_near(self.op("Log", shares), 1 - branching.SAME_SHARE)
        return self.op("Gather", ends, leading), self.op(
            "MatMul", shares, fitted.outputs[list(ends)]
        )

    def first_near(self, values: str, margin: float) -> str:
        """In each row, the place of the first value within a margin of the largest."""
        least = self.op("Sub", self.op("ReduceMax", values, axes=[1]), margin)
        near = self.op("Cast", self.op("GreaterOrEqual", values, least), to=TensorProto.INT32)
        return self.op("ArgMax", near, axis=1, keepdims=0)
