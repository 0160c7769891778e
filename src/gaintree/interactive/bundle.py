"""The front end as one JavaScript module, which a page and a notebook can both load."""

import json
from functools import cache
from importlib import resources

_PARTS = ("dom.js", "chart.js", "split_editor.js", "bench.js")


def asset(name: str, package: str = "gaintree.interactive") -> str:
    return (resources.files(package) / "assets" / name).read_text(encoding="utf-8")


@cache
def module_for(door: str) -> str:
    """A notebook loads a module from text, where it can import no other, so they are joined."""
    style = asset("page.css", "gaintree.page") + asset("bench.css")
    markup = f"<style>{style}</style>{asset('bench.html')}"
    parts = [asset("picture.js", "gaintree.page"), *map(asset, _PARTS), asset(f"{door}.js")]
    return "\n".join([f"const MARKUP = {json.dumps(markup)};", *parts])
