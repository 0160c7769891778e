"""The figures, scores and words of each kind of target."""
