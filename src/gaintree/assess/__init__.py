"""Folds, metrics and gains."""
