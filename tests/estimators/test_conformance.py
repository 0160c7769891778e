import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gaintree import TreeClassifier, TreeRegressor

WEIGHTS_ARE_NOT_COPIES = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "A weight says how much a row matters. Copies of a row are more evidence; they are `count`.",
)


@parametrize_with_checks(
    [TreeClassifier(algorithm=name) for name in ("auto", "c45", "cart")]
    + [TreeRegressor(algorithm=name) for name in ("auto", "cart")]
    + [Tree(algorithm="cart", ccp_alpha=0) for Tree in (TreeClassifier, TreeRegressor)],
    expected_failed_checks=lambda tree: WEIGHTS_ARE_NOT_COPIES if tree.algorithm == "c45" else {},
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
