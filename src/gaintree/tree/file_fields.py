"""What the file of a tree and the file of a rule list have in common."""

from typing import Annotated, Any

import msgspec
import numpy as np

from gaintree.schema.schema import Schema
from gaintree.tree import envelope
from gaintree.tree.checks import check_decision, check_recipe, check_schema, require
from gaintree.tree.recipe import Recipe
from gaintree.tree.rule_list import Classifier

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Range = tuple[float | None, float | None]  # low < x <= high, with null at an open end


class Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class ModelFile(envelope.Header, kw_only=True, forbid_unknown_fields=True):
    schema: Schema
    recipe: Recipe
    positive: Index | None
    costs: list[tuple[float, ...]] | None
    notes: tuple[str, ...]

    def check(self) -> np.ndarray | None:
        """Raise Damage if these fields are unsound. Return the costs as a matrix."""
        n_classes = len(self.schema.label.classes)
        check_schema(self.schema)
        check_recipe(self.recipe, self.schema)
        square = self.costs is None or list(map(len, self.costs)) == [n_classes] * n_classes
        require(square, "costs needs a row and a column for each class")
        costs = None if self.costs is None else np.array(self.costs)
        check_decision(self.positive, costs, self.schema)
        return costs


def shared_fields(fitted: Classifier) -> dict[str, Any]:
    """What `ModelFile` reads back."""
    schema = msgspec.to_builtins(fitted.schema)
    recipe = fitted.recipe
    return {
        "schema": {**schema, "columns": list(schema["columns"])},
        # As it will be read back, so that saving again gives the same bytes.
        "recipe": msgspec.structs.replace(recipe, min_leaf=float(recipe.min_leaf)),
        "positive": fitted.positive,
        "costs": None if fitted.costs is None else fitted.costs.astype(float).tolist(),
        "notes": list(fitted.notes),
    }
