"""Saves and opens a model of either kind. docs/model-format.md describes the fields."""

from gaintree.atomic import PathName
from gaintree.errors import GaintreeError
from gaintree.tree import envelope, list_file, tree_file
from gaintree.tree.rule_list import Classifier, DecisionList


def save(fitted: Classifier, path: PathName) -> None:
    if isinstance(fitted, DecisionList):
        envelope.write(path, list_file.KIND, list_file.to_fields(fitted))
    else:
        envelope.write(path, tree_file.KIND, tree_file.to_fields(fitted))


def load(path: PathName) -> Classifier:
    document = envelope.read(path)
    if document.kind == tree_file.KIND:
        return tree_file.from_document(document)
    if document.kind == list_file.KIND:
        return list_file.from_document(document)
    raise GaintreeError(
        f"{path} holds {document.kind!r}, not a tree or a list of rules. "
        "Give a file saved by 'gaintree train -o' or Model.save."
    )
