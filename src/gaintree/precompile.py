"""`python -m gaintree.precompile` fills the cache of kernels, as when building an image."""

from importlib import import_module

from gaintree.jit.kernels import compile_together

# Between them, these import every kernel.
_MODULES = (
    "gaintree.schema.columns",
    "gaintree.learn.editing.edit",
    "gaintree.explain.concordance",
)


def precompile() -> None:
    for name in _MODULES:
        import_module(name)
    compile_together()


if __name__ == "__main__":
    precompile()
