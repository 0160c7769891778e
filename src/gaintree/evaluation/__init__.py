"""Folds, metrics, cross-validation, baselines and drift."""
