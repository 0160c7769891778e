"""The kinds of target: what is summed of a row, and the loss, noise and output of such sums."""
