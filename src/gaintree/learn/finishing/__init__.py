"""From pruned nodes to a Tree with its outputs."""
