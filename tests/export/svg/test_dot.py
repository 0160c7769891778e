import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from awkward_tables import HOSTILE_LABEL, HOSTILE_LEVELS, hostile_table, long_text_table
from random_tables import ALGORITHMS, random_table

import gaintree

pytestmark = pytest.mark.skipif(
    not shutil.which("dot") and not os.environ.get("CI"), reason="Graphviz is not installed"
)


def drawn_by_graphviz(model):
    """The text of each node and of each edge."""
    result = subprocess.run(
        ["dot", "-Tsvg"], input=model.to_dot().encode(), capture_output=True, check=True
    )
    picture = ElementTree.fromstring(result.stdout)
    return [
        [
            " ".join(text.text for text in group.findall("{*}text"))
            for group in picture.findall(f".//*[@class='{kind}']")
        ]
        for kind in ("node", "edge")
    ]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_graphviz_draws_every_node_and_edge(algorithm):
    model = gaintree.train(random_table(1), "label", algorithm=algorithm, max_depth=3)
    nodes, edges = drawn_by_graphviz(model)
    assert len(nodes) == len(edges) + 1 == model.fitted.tree.n_nodes
    assert sum("Rule" in text for text in nodes) == len(model.fitted.ends)


def test_graphviz_shows_hostile_text_as_typed():
    _, edges = drawn_by_graphviz(gaintree.train(hostile_table(), HOSTILE_LABEL, algorithm="id3"))
    assert {HOSTILE_LEVELS[0], HOSTILE_LEVELS[2], HOSTILE_LEVELS[3]} <= set(edges)


def test_graphviz_takes_long_text():
    table = long_text_table()
    model = gaintree.train(table, table.columns[-1], categorical=table.columns[:1])
    assert len(drawn_by_graphviz(model)[0]) == model.fitted.tree.n_nodes > 1
