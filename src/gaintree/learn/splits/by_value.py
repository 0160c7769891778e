"""A kind of split: a branch for each category, or for each fixed interval of a number."""

from gaintree.jit.arrays import FloatMatrix, UInt32s
from gaintree.jit.kernels import helper
from gaintree.learn.parameters import LEARN, Setup
from gaintree.learn.splits.penalties import multiway_search_bits
from gaintree.learn.splits.workspace import WHOLE, Workspace

KIND = 2


@helper
def propose(
    histogram: FloatMatrix,
    occupied: UInt32s,
    column: int,
    most_loss: float,
    setup: Setup,
    work: Workspace,
) -> None:
    split = work.splits[column]
    known = occupied[int(split.has_missing) :]
    first_known_bin = setup.bins.start[column] + 1
    n_codes = setup.bins.start[column + 1] - first_known_bin
    split.has_every_value = n_codes <= setup.rules.most_empty_branches
    split.leaves_gaps = setup.rules.missing_policy != LEARN
    if split.has_every_value:
        split.n_branches = n_codes
        for place in range(len(known)):
            work.branch_of[known[place]] = known[place] - first_known_bin
    else:
        split.n_branches = len(known)
        for place in range(len(known)):
            work.branch_of[known[place]] = place
    split.search_bits = multiway_search_bits(split, len(known), work.vectors[WHOLE], setup.target)
