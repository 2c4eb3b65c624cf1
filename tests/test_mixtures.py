"""Mixed tables and near repeats: valid for any subject, the same each time, and varied."""

from itertools import pairwise, product

import pytest
from numpy.random import RandomState

from conformance.protocol import CRITERIA, FEATURES, check_request, features_of
from conformance.requests.edits import changed, make_request, priors_like
from conformance.requests.mixtures import mixtures
from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.mixtures.series import SERIES
from conformance.requests.neighbours import one_change_at_a_time
from conformance.requests.scales import extreme_scale
from conformance.requests.sizes import size_of
from conformance.triage import simpler

EVERYTHING = {"features": FEATURES, "conventions": {}}


@pytest.mark.parametrize("series", SERIES, ids=lambda series: series.name)
@pytest.mark.parametrize("offered", [FEATURES, ("entropy", "least_squares", "weights", "nodes")])
def test_a_mixed_table_keeps_the_protocol_and_its_scale(series, offered):
    offered = {*offered, *series.needs}
    requests = list(mixtures({"features": offered, "conventions": {}}, series, deal=len(offered)))
    for request in requests:
        check_request(request)
        assert set(series.needs) - {"sequence"} <= features_of(request) <= offered
    assert {extreme_scale(request) for request in requests} - {None} == {series.clause} - {None}


@pytest.mark.parametrize("amounts", [[1] * 25 + [300] * 10, [1] * 40 + [300] * 30, [1, 2, 3]])
def test_priors_are_positive_however_many_are_tiny(amounts):
    priors = priors_like(amounts)
    assert min(priors) > 0
    assert sum(priors) == 1


def test_a_deal_is_the_same_each_time_and_unlike_the_next():
    first, again, other = (list(mixtures(EVERYTHING, SERIES[-1], deal)) for deal in (0, 0, 1))
    assert first == again != other


def test_each_criterion_meets_each_feature_on_a_long_table():
    features = ("categorical", "missing", "weights", "surrogates", "min_leaf", "max_depth")
    met = {
        (request["settings"]["criterion"], feature)
        for request in mixtures(EVERYTHING, SERIES[0], 0)
        for feature in features_of(request)
        if len(request["y"]) > 16
    }
    assert set(product(CRITERIA, features)) <= met


def test_a_deck_is_dealt_out_before_any_card_comes_again():
    dealer = Dealer(RandomState(0))
    cards = [dealer.deal("letters", "abcdefg") for _ in range(14)]
    assert sorted(cards[:7]) == sorted(cards[7:]) == list("abcdefg")


def test_each_near_repeat_changes_one_part():
    request = make_request(
        "gini", [[0, 1, 2, 3, 4]], [0, 0, 1, 1, 1], priors=[0.25, 0.75], min_leaf=2, alpha=0.1
    )
    request = changed(request, weights=[1, 2, 3, 4, 5])
    parts = [{**each, **each["settings"], "settings": 0} for each in one_change_at_a_time(request)]
    changes = [
        [key for key in before if before[key] != after[key] and key != "queries"]
        for before, after in pairwise(parts)
    ]
    assert changes == [["y"], ["weights"], ["x"], ["x"], ["priors"], ["alpha"], ["min_leaf"]]


def test_a_slice_of_a_table_takes_its_share_of_the_limits():
    request = make_request("gini", [range(400)], [0, 1] * 200, min_leaf=150)
    first = next(simpler.slices(request))
    assert (len(first["y"]), first["settings"]["min_leaf"]) == (8, 3)
    assert first["settings"]["min_split"] == 2


def test_shrinking_can_keep_one_level_that_only_a_query_has():
    request = changed(make_request("gini", [[40, 7]], [0, 1], [70]), queries=[[55]])
    *_, smaller = simpler.fewer_labels(request)
    assert (size_of(smaller), smaller["x"], smaller["queries"]) == ((), [[2], [1]], [[0]])
