"""The classroom's outputs in Chinese."""

import ast
import gettext
import html
import io
import re
import string
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from babel.messages import mofile, pofile
from running import run

import gaintree
from gaintree import GaintreeError
from gaintree.export.folding import View
from gaintree.export.text.summary import model_text
from gaintree.export.text.tree import Look
from gaintree.language import speaking

PACKAGE = Path(gaintree.__file__).parent
CATALOGUE = PACKAGE / "locale" / "zh" / "LC_MESSAGES" / "gaintree.po"
BUYS = Path(__file__).parents[1] / "examples" / "buys_computer_zh.csv"
# Names of methods, symbols, and what is typed at the command line.
NOT_ENGLISH = re.compile(
    r"--[a-z-]+( (regress|classify|squared_error|none))?|improved-id3|"
    r"\b(CLS|ID3|C4|CART|CHAID|auto|cls|id3|c45|cart|chaid|log2?|ln|min|Kaplan-Meier)\b|"
    r"\\(frac|times|log_2)",
    re.ASCII,
)


def english_in(text):
    return re.findall("[A-Za-z]{2,}", NOT_ENGLISH.sub("", text))


def words_of(markup):
    return html.unescape(re.sub("<style>.*?</style>|<[^>]*>", " ", markup, flags=re.S))


def table(n_rows):
    random = np.random.default_rng(n_rows)
    age = random.integers(20, 70, n_rows).astype(float)
    city = random.integers(0, 9, n_rows)
    risk = (age < 35) + 0.6 * (city % 3 == 0) + random.normal(0, 0.4, n_rows)
    columns = {
        "年龄": pl.Series(np.where(random.random(n_rows) < 0.1, np.nan, age)).fill_nan(None),
        "城市": [None if each == 8 else "京沪穗深杭蓉汉宁"[each] for each in city],
        "学生": random.choice(["是", "否"], n_rows),
        "流失": np.where(risk > 0.7, "是", "否"),
        "等级": np.clip(risk * 2, 0, 3).astype(int),
        "金额": (risk * 10).round(1),
        "次数": random.poisson(np.exp(risk)),
        "月数": np.ceil(random.exponential(12 / np.exp(risk))),
        "权重": random.uniform(0.5, 2, n_rows),
        "客户": np.arange(n_rows) // 3,
    }
    return pl.DataFrame(columns)


CASES = [
    *(("流失", {"algorithm": name}) for name in gaintree.options.ALGORITHMS),
    ("流失", {"algorithm": "id3", "criterion": "error", "min_gain": 0.01, "max_leaves": 4}),
    ("流失", {"algorithm": "id3", "validation": table(31), "ties": "zhou"}),
    ("流失", {"algorithm": "id3", "validation": table(31), "pruning": "early-stop", "costs": 3}),
    ("流失", {"algorithm": "cart", "ccp_alpha": 0.01, "max_features": 2, "min_samples_split": 9}),
    ("流失", {"class_weight": "balanced", "weight": "权重", "split_first": ["学生"]}),
    ("流失", {"group": "客户", "monotone": {"年龄": "up"}}),
    ("流失", {"duration": "月数"}),
    ("等级", {"task": "classify"}),
    ("金额", {}),
    ("金额", {"algorithm": "cart", "max_depth": 2}),
    ("金额", {"algorithm": "chaid"}),
    ("次数", {"criterion": "poisson"}),
    ("次数", {"exposure": "月数"}),
]


@pytest.mark.parametrize("n_rows", [30, 900])
@pytest.mark.parametrize(("target", "options"), CASES, ids=range(len(CASES)))
def test_no_english_is_left(target, options, n_rows):
    rows = table(n_rows)
    options = options | {"columns": ["年龄", "城市", "学生"]}
    steps = gaintree.steps(rows, target, lang="zh", **options)
    model = gaintree.train(rows, target, **options)
    texts = [str(steps), steps.to_markdown(), words_of(model.to_svg(True, lang="zh"))]
    for test in (None, rows.head(200)):
        texts.append(model.to_text(True, test=test, lang="zh"))
        for simplify, plain in [(False, False), (False, True), (True, False)]:
            rules = model.rules(simplify, plain=plain, test=test, lang="zh")
            texts += [str(rules), rules.to_markdown()]
    with speaking("zh"):
        edited = model.edit(rows, node=0, split="学生 is 是", name="全部").fitted
        texts.append(model_text(edited, View(edited.tree, depth=1), Look(), ""))
    assert english_in("\n".join(texts)) == []


def test_the_commands_write_a_whole_handout(tmp_path):
    options = [
        BUYS,
        "--target",
        "买计算机",
        "--count",
        "计数",
        "--algorithm",
        "id3",
        "--lang",
        "zh",
    ]
    page = tmp_path / "steps.html"
    assert run("steps", *options, "-o", page).out == ""
    markup = page.read_text(encoding="utf-8")
    assert '<html lang="zh">' in markup
    assert "信息增益(年龄)" in markup
    assert markup.count("<svg") > 3
    assert english_in(words_of(markup)) == []

    saved = tmp_path / "model.json"
    assert english_in(run("train", *options, "--no-estimate", "-o", saved).out) == []
    assert english_in(run("show", saved, "--lang", "zh").out) == []
    assert "如果 年龄 = 中 则 买计算机 = 买" in run("rules", saved, "--lang", "zh").out
    assert english_in(words_of(run("export", saved, "--to", "svg", "--lang", "zh").out)) == []


def test_other_outputs_stay_in_english():
    model = gaintree.train(table(900), "流失", columns=["年龄", "城市"])
    rules = model.rules(lang="zh")
    assert "如果" in str(rules)
    assert rules.to_dict() == model.rules().to_dict()
    assert "all rows" in str(model)
    with pytest.raises(GaintreeError, match="style=textbook"):
        model.to_svg(style="report", lang="zh")
    with pytest.raises(GaintreeError, match="choose from en, zh"):
        model.to_text(lang="fr")


def strings_in(node, assigned):
    """The messages that an argument of `tr` can be, short of those that are put together."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return {node.value}
    parts = []
    if isinstance(node, ast.IfExp):
        parts = [node.body, node.orelse]
    elif isinstance(node, ast.Dict):
        parts = node.values
    elif isinstance(node, ast.Tuple):
        parts = node.elts
    elif isinstance(node, ast.Subscript):
        parts = [node.value]
    elif isinstance(node, ast.Name):
        parts = assigned.pop(node.id, [])
    return {text for part in parts for text in strings_in(part, assigned)}


def messages_in_source():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        assigned = {}
        for node in nodes:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                assigned.setdefault(node.targets[0].id, []).append(node.value)
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("tr", "sheet.term"):
                found |= strings_in(node.args[0], dict(assigned))
    return {each for each in found if english_in(each)}


def fields_of(message):
    return {name for _, name, _, _ in string.Formatter().parse(message) if name}


def test_the_catalogue_is_complete_and_compiled():
    with CATALOGUE.open("rb") as file:
        catalogue = pofile.read_po(file)
    assert {each for each in messages_in_source() if each not in catalogue} == set()
    for message in list(catalogue)[1:]:
        english = message.id[0] if message.pluralizable else message.id
        chinese = message.string[0] if message.pluralizable else message.string
        assert fields_of(chinese) == fields_of(english), english

    compiled = io.BytesIO()
    mofile.write_mo(compiled, catalogue)
    compiled.seek(0)
    with CATALOGUE.with_suffix(".mo").open("rb") as file:
        shipped = gettext.GNUTranslations(file)._catalog
    assert shipped | {"": ""} == gettext.GNUTranslations(compiled)._catalog | {"": ""}
