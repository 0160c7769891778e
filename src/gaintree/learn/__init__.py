"""Bins, histograms, splits, growth and pruning: from a Dataset to a Tree."""
