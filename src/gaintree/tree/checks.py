"""What must hold of a model from a file before it is used: the kernels check no bounds."""

from collections.abc import Iterable
from datetime import date
from itertools import islice
from typing import Any

import numpy as np

from gaintree.schema.schema import MISSING, Schema
from gaintree.tree.edits import Edit
from gaintree.tree.fitted import FittedModel
from gaintree.tree.recipe import FOR_CLASSES, MOST_CONFIDENCE, RECIPES, WHOLE_RANGES, Recipe
from gaintree.tree.tree import LEAF, MAX_DEPTH, STAY, Edges, Tree, layers_of

# Routing indexes its jump tables, of up to 1,026 entries a split, with 32 bits.
MAX_NODES = 8_000_000

_ROUNDING = 1e-6
_CALENDAR_DAYS = [(day - date(1970, 1, 1)).days for day in (date.min, date.max)]
_UNITS_PER_DAY = {"date": 1, "datetime": 86_400}


class Damage(Exception):
    """What is wrong inside a model file."""


_NOT_NEGATIVE = (
    "min_leaf",
    "min_gain",
    "ccp_alpha",
    "min_samples_split",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "max_features",
    "random_state",
)


def require(holds: Any, complaint: str) -> None:
    if not np.all(holds):
        raise Damage(complaint)


def require_of_nodes(holds: np.ndarray, complaint: str, nodes: np.ndarray | None = None) -> None:
    """`holds` has an entry for each node, or for each of `nodes`."""
    if not holds.all():
        first = np.argmin(holds)
        raise Damage(f"node {first if nodes is None else nodes[first]} {complaint}")


def check_tree(tree: Tree, schema: Schema) -> None:
    """Raise Damage at the first fault. Each check relies on those before it."""
    _check_shape(tree)
    below = np.bincount(tree.parent[1:], tree.weight[1:], tree.n_nodes)
    require_of_nodes(below <= tree.weight * (1 + _ROUNDING), "holds fewer rows than its children")
    _check_tests(tree, schema)
    _check_branches(tree, schema)
    others = tree.runners_up
    sound = (others.column < len(schema.columns)) & (others.n_branches >= 2)
    require_of_nodes(sound, "has a runner-up that is no split of a known column", others.node)
    check_edges(others.first_branch, others.column, others.node, schema)


def check_schema(schema: Schema) -> None:
    classes = schema.label.classes
    require(len(set(classes)) == len(classes), "the label needs classes, each listed once")
    require(len(set(map(type, classes))) <= 1, "the classes are not all of one type")
    names = [column.name for column in schema.columns]
    inputs = set(schema.input_names)
    require(len(set(names)) == len(names), "two columns have one name")
    require(len(inputs) == len(schema.input_names), "input_names lists a name twice")
    require(not inputs or inputs.issuperset(names), "a column is not among input_names")
    known = all(0 <= index < len(classes) for index in schema.label.spellings.values())
    require(known, "the label has a spelling of a class that does not exist")
    for column in schema.columns:
        n_levels = len(column.levels)
        codes = column.spellings.values()
        if len(set(column.levels)) < n_levels or (n_levels and not column.has_levels):
            raise Damage(f"column {column.name!r} has levels that repeat or do not suit its kind")
        if codes and not MISSING <= min(codes) <= max(codes) < n_levels:
            raise Damage(f"column {column.name!r} has a spelling of a level that does not exist")


def check_recipe(recipe: Recipe, schema: Schema) -> None:
    """An edit hands the recipe to the kernels, so it must be one that training could have made."""
    require(recipe.algorithm in RECIPES, "the recipe's algorithm is unknown")
    for name, (least, most) in WHOLE_RANGES.items():
        value = getattr(recipe, name)
        require(value is None or least <= value <= most, f"the recipe's {name} is out of range")
    for name in _NOT_NEGATIVE:
        require((getattr(recipe, name) or 0) >= 0, f"the recipe's {name} is below 0")
    require(0 < recipe.confidence <= MOST_CONFIDENCE, "the recipe's confidence is out of range")
    _check_recipe_columns(recipe, schema)
    n_classes = len(schema.label.classes)
    require(recipe.tie_winner in (None, *range(n_classes)), "the recipe's tie_winner is no class")
    weights = recipe.class_weight
    require(len(weights) in (0, n_classes), "the recipe's class_weight needs one for each class")
    require(all(0 < each < 1e100 for each in weights), "the recipe's class_weight is out of range")
    if recipe.monotone:
        suits = recipe.is_binary and n_classes <= 2
        require(suits, "the recipe's monotone needs two-way splits and at most two classes")
    if schema.label.is_numeric:
        for name, values in FOR_CLASSES.items():
            require(getattr(recipe, name) not in values, f"the recipe's {name} needs classes")


def _check_recipe_columns(recipe: Recipe, schema: Schema) -> None:
    named = {
        "order": recipe.order,
        "split_first": recipe.split_first,
        "monotone": [column for column, _ in recipe.monotone],
        "round_to": [column for column, _ in recipe.round_to],
        "barred": recipe.barred,
    }
    for name, columns in named.items():
        exist = all(0 <= column < len(schema.columns) for column in columns)
        require(exist, f"the recipe's {name} names a column that does not exist")
    for column, _ in recipe.monotone:
        require(schema.columns[column].kind != "category", "the recipe's monotone is on a category")
    for column, step in recipe.round_to:
        require(not schema.columns[column].has_levels, "the recipe's round_to is on a category")
        require(step > 0, "the recipe's round_to has a step that is not above 0")


def check_edits(edits: Iterable[Edit], tree: Tree, schema: Schema) -> None:
    for edit in edits:
        require((edit.node or 0) < tree.n_nodes, "an edit names a node that does not exist")
        if edit.column is not None:
            require(edit.column < len(schema.columns), "an edit names a column that does not exist")


def check_statistics(fitted: FittedModel) -> None:
    n_classes = len(fitted.schema.label.classes)
    positive = fitted.positive
    require(positive is None or positive < n_classes, "positive is not the index of a class")
    require(fitted.costs is None or fitted.costs.any(), "the costs are all 0")
    require(fitted.totals.sum() > 0 and fitted.total_rows > 0, "it holds no rows")
    if n_classes:
        require(set(fitted.decisions.values()) <= {*range(n_classes)}, "a decision is no class")
        whole = abs(fitted.outputs.sum(axis=1) - 1) <= _ROUNDING
        require_of_nodes(whole, "has probabilities that do not add up to 1")
        return
    assert fitted.distribution is not None
    described = np.isfinite(fitted.distribution).all(axis=1) | (fitted.counts[:, 0] == 0)
    require_of_nodes(described & np.isfinite(fitted.outputs[:, 0]), "lacks a value or distribution")


def _check_shape(tree: Tree) -> None:
    require(tree.n_nodes <= MAX_NODES, f"it has more than {MAX_NODES:,} nodes")
    require_of_nodes(
        np.where(tree.column == LEAF, tree.n_children == 0, tree.n_children >= 2),
        "needs either a column and two or more children, or neither",
    )
    require_of_nodes(tree.parent < np.arange(tree.n_nodes), "is its own ancestor")
    too_deep = next(islice(layers_of(tree.n_children), MAX_DEPTH + 1, None), None)
    require(too_deep is None, f"the tree is more than {MAX_DEPTH:,} tests deep")


def _check_tests(tree: Tree, schema: Schema) -> None:
    require_of_nodes(tree.column < len(schema.columns), "tests a column that does not exist")
    require_of_nodes(
        (tree.missing < tree.n_children) & (tree.other < tree.n_children),
        "sends missing or other values down a branch that does not exist",
    )
    edges = tree.edges
    require(np.isnan(edges.low[0]) and edges.level_start[1] == 0, "the root has a condition")
    below_root = Edges(edges.low[1:], edges.high[1:], edges.level_start[1:], edges.levels)
    check_edges(below_root, tree.column[tree.parent[1:]], np.arange(1, tree.n_nodes), schema)


def check_edges(edges: Edges, columns: np.ndarray, nodes: np.ndarray, schema: Schema) -> None:
    """Each edge by itself, against the column that it tests."""
    has_levels = np.array([each.has_levels for each in schema.columns], bool)[columns]
    n_levels = np.array([len(each.levels) for each in schema.columns], int)[columns]
    per_day = np.array([_UNITS_PER_DAY.get(each.kind, np.nan) for each in schema.columns])[columns]
    ranged = ~np.isnan(edges.low)
    require_of_nodes(~(ranged & has_levels), "has a range on a column of categories", nodes)
    require_of_nodes(~ranged | (edges.low < edges.high), "has an empty range", nodes)
    for bound in (edges.low, edges.high):
        day = bound / per_day
        outside = np.isfinite(day) & ((day < _CALENDAR_DAYS[0]) | (day >= _CALENDAR_DAYS[1] + 1))
        require_of_nodes(~outside, "has a date outside the years 1 to 9999", nodes)
    owner = np.repeat(np.arange(len(nodes)), np.diff(edges.level_start))
    exists = edges.levels < n_levels[owner]
    require_of_nodes(exists, "lists a level that does not exist", nodes[owner])
    rising = (np.diff(edges.levels) > 0) | (np.diff(owner) > 0)
    require_of_nodes(rising, "lists levels out of order", nodes[owner])


def _check_branches(tree: Tree, schema: Schema) -> None:
    """The branches of each split together: no value may belong to two of them."""
    edges = tree.edges
    nodes = np.arange(1, tree.n_nodes)
    parent = tree.parent[1:]
    low = edges.low[1:]
    high = edges.high[1:]
    n_listed = np.diff(edges.level_start)[1:]
    branch = nodes - tree.first_child[parent]
    has_levels = np.array([each.has_levels for each in schema.columns], bool)[tree.column[parent]]
    takes_known = ~np.isnan(low) | (n_listed > 0) | (has_levels & (branch == tree.other[parent]))
    for_missing = (branch == tree.n_children[parent] - 1) & (branch == tree.missing[parent])
    require_of_nodes(takes_known | for_missing, "has neither a range nor levels", nodes)

    high_before = np.where(branch == 0, -np.inf, edges.high[:-1])
    require_of_nodes(~(low < high_before), "has a range that overlaps the one before", nodes)
    ends_ranges = (branch == tree.n_children[parent] - 1) | np.isnan(np.append(low[1:], np.nan))
    gap = (low > high_before) | (ends_ranges & (high < np.inf))
    require_of_nodes(
        ~gap | (tree.other[parent] == STAY), "sends numbers down a branch out of range", parent
    )

    listings = np.sort((np.repeat(parent, n_listed).astype(np.int64) << 32) + edges.levels)
    require_of_nodes(np.diff(listings) > 0, "sends one level down two branches", listings >> 32)
