import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gaintree import TreeClassifier


@parametrize_with_checks([TreeClassifier(), TreeClassifier(algorithm="c45")])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
