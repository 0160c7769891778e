"""The names of the columns that a prediction adds, in a frame, a file or a query."""

from collections.abc import Iterable

from gaintree.explain.targets.kinds import kind_of
from gaintree.schema.schema import Schema
from gaintree.tree.wording import class_names


def output_names(schema: Schema) -> list[str]:
    return ["prediction", *(f"p_{name}" for name in class_names(schema)), "rule", "reason"]


def workbook_headings(schema: Schema, is_weighted: bool = False) -> dict[str, tuple[str, str]]:
    """The title and style in a workbook of each column of predictions or of rules."""
    rate = kind_of(schema.label).WORDS.workbook_style
    plain = ("rule", "segment", "name", "reason", "conditions", "rows", "groups", "stale")
    headings = {name: (name.capitalize(), "") for name in plain}
    headings |= {name: (name.capitalize(), rate) for name in ("rate", "mean", "median")}
    if is_weighted:
        headings |= {name: (f"Weighted {name}", rate) for name in ("rate", "mean", "median")}
    for name in class_names(schema):
        headings[f"p_{name}"] = f"Probability of {name}", "percent"
        headings[f"n_{name}"] = f"Weight of {name}" if is_weighted else f"Rows of {name}", ""
    whole = "the weight" if is_weighted else "rows"
    if schema.label.has_exposure:
        headings["mean"] = "Rate", rate
        whole = "the exposure"
    return headings | {
        "prediction": ("Prediction", ""),
        "expected": ("Expected", "decimal"),
        "amount": ("Total", "decimal"),
        "exposure": ("Exposure", "decimal"),
        "events": ("Events", ""),
        "chance": ("Chance by the horizon", rate),
        "median_time": ("Median time", ""),
        "expected_value": ("Expected value", "decimal"),
        "share": (f"Share of {whole}", "percent"),
        "rate_class": ("Rate of", ""),
        "low": ("95% interval, low", rate),
        "high": ("95% interval, high", rate),
        "lift": ("Hazard ratio" if schema.label.outcomes else "Times the average", "decimal"),
        "lower": ("Lower quartile", rate),
        "upper": ("Upper quartile", rate),
    }


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The names, with _2, _3... after any that is in use. Case is ignored, as SQL ignores it."""
    in_use = {name.lower() for name in taken}
    names = []
    for name in wanted:
        free = name
        copy = 1
        while free.lower() in in_use:
            copy += 1
            free = f"{name}_{copy}"
        in_use.add(free.lower())
        names.append(free)
    return names
