"""How sure a rate is."""

from gaintree.explain.figures import wilson_interval

__all__ = ["wilson_interval"]
