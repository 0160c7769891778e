"""Codes to count tables to splits to a grown tree to a pruned tree."""
