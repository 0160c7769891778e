"""From a node's histogram to its split, which is a map from bins to branches."""
