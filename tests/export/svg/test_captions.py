import pytest

import gaintree
from gaintree.export.svg.captions import NO_COLOUR, Captions, outcome_names
from gaintree.export.svg.typography import text_width, wrap
from gaintree.schema.schema import Label, Schema


@pytest.mark.parametrize(
    ("label", "classes", "expected"),
    [
        ("churn", ("No", "Yes"), ["not churn", "churn"]),
        ("churn", (0, 1), ["not churn", "churn"]),
        ("churn", (0.0, 1.0), ["not churn", "churn"]),
        ("churn", (False, True), ["not churn", "churn"]),
        ("target", (0, 1), ["target = 0", "target = 1"]),
        ("grade", (0, 1, 2), ["grade 0", "grade 1", "grade 2"]),
        ("group", ("A", "B"), ["group A", "group B"]),
        ("sex", ("F", "M"), ["sex F", "sex M"]),
        ("income", ("<=50K", ">50K"), ["<=50K", ">50K"]),
        ("买计算机", ("不买", "买"), ["不买", "买"]),
    ],
)
def test_a_class_reads_well_after_a_percentage(label, classes, expected):
    assert outcome_names(Schema((), Label(label, classes))) == expected


def test_a_leaf_gives_its_real_rate_rows_and_lift():
    table = {
        "plan": ["monthly", "monthly", "yearly", "yearly"],
        "churn": [1, 0, 1, 0],
        "n": [715, 321, 215, 2249],
    }
    captions = Captions(gaintree.train(table, "churn", count="n", algorithm="id3").fitted)
    assert (captions.headline(1), captions.support(1)) == (
        "69% churn",
        "715 of 1,036 rows, 2.6x average",
    )
    assert (captions.headline(2), captions.verdict(2)) == ("8.7% churn", "Rule 2: 0")


def test_only_the_nine_commonest_classes_have_colours_of_their_own():
    labels = [f"class {size:02}" for size in range(1, 20) for _ in range(size + 4)]
    colours = Captions(gaintree.train({"x": [1] * len(labels), "y": labels}, "y").fitted).colours
    assert colours[:10] == [NO_COLOUR] * 10
    assert len(set(colours[10:]) - {NO_COLOUR}) == 9


def test_names_wrap_between_their_words():
    assert wrap("customer_service_calls", 10, 60, 3) == ["customer_", "service_", "calls"]
    assert wrap("PaperlessBilling", 10, 70, 3) == ["Paperless", "Billing"]


@pytest.mark.parametrize("text", ["年龄" * 40, "W" * 80, "a few words " * 20, "😀" * 50])
def test_text_that_cannot_fit_ends_in_an_ellipsis(text):
    lines = wrap(text, 14, 120, 3)
    assert len(lines) == 3 and lines[-1].endswith("…")
    assert max(text_width(line, 14) for line in lines) <= 120
