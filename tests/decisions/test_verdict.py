"""The rule that turns findings into a verdict."""

import pytest

from rankwh.decisions.findings import Finding
from rankwh.decisions.metrics import Roles
from rankwh.decisions.verdict import judge, weigh
from rankwh.statistics.estimator import Difference
from rankwh.statistics.significance import Estimate

ROLES = Roles("ndcg@10", "dcg@10_per_user", "retention@30")
NAMES = {
    "ndcg": "ndcg@10",
    "dcg": "dcg@10_per_user",
    "revenue": "revenue_per_user",
    "purchases": "purchases_per_user",
    "retention": "retention@30",
    "requests": "requests_per_user",
    "clicks": "clicks_per_user",
    "ctr": "ctr",
}


def verdict(roles=ROLES, margin=None, **moves):
    """Each metric moves by so many standard errors, of 0.001, from 0.5. None means that it has no data."""
    findings = {}
    for short, name in NAMES.items():
        z = moves.get(short, 0)
        moved = Difference() if z is None else Difference(0.5, 0.5 + z / 1000, Estimate(z / 1000, 1e-6, 1e9), False)
        findings[name] = Finding(name, moved, None)
    weigh([findings], roles)
    return judge("old", "new", findings, roles, margin=margin)


@pytest.mark.parametrize(
    ("moves", "result", "headline"),
    [
        ({"ndcg": 9}, "better", "new is better than old."),
        ({"retention": -9}, "worse", "new is worse than old."),
        ({"clicks": 9, "ctr": 9, "ndcg": -9}, "worse", "new wins more clicks, but it is the worse model."),
        ({"clicks": -9, "ctr": 9, "dcg": -9}, "worse", "new has a higher click rate, but it is the worse model."),
        ({"clicks": -9, "revenue": 9}, "better", "new gets fewer clicks, but it is the better model."),
        ({"ctr": 9}, "unclear", "in the metrics that decide, though new has a higher click rate."),
        ({"ndcg": 9, "revenue": -9}, "trade-off", "new is a trade-off: better in one way, worse in another."),
        ({}, "unclear", "No clear difference between old and new."),
        (dict.fromkeys(NAMES), "unclear", "Too little data for a verdict."),
        ({"purchases": 9}, "unclear", "No clear difference between old and new."),
        ({"purchases": 9, "revenue": None}, "better", "new is better than old."),
    ],
)
def test_headlines(moves, result, headline):
    found = verdict(**moves)
    assert found.result == result
    assert found.headline.endswith(headline)


@pytest.mark.parametrize(
    ("moves", "result", "is_set_aside"),
    [
        ({"ndcg": 9, "dcg": -9}, "worse", True),
        ({"ndcg": 9, "dcg": -2.1}, "unclear", True),
        ({"ndcg": 9, "requests": -2.1}, "unclear", True),
        ({"ndcg": 9, "dcg": 9, "requests": -9}, "better", False),
        ({"ndcg": 9, "dcg": -1}, "better", False),
    ],
)
def test_ndcg_in_doubt_counts_only_if_dcg_bears_it_out(moves, result, is_set_aside):
    found = verdict(**moves)
    assert found.result == result
    assert ("ndcg@10 is set aside" in str(found)) == is_set_aside
    assert ("ndcg@10" not in [row["metric"] for row in found.rows]) == is_set_aside


def test_the_teams_own_choice_is_never_set_aside():
    roles = Roles(ROLES.ndcg, ROLES.gain, ROLES.retention, chosen=("ndcg@10",))
    assert verdict(roles, ndcg=9, dcg=-9).result == "better"


def test_an_unclear_difference_is_given_as_the_range_still_open():
    # 1.96 standard errors of 0.001 are 0.4% of 0.5.
    found = verdict(dcg=10, revenue=None, purchases=None, retention=None)
    assert found.figures == "Against old: ndcg@10 unclear (-0.4% to +0.4%); dcg@10_per_user +2.0%."


def test_an_unclear_range_that_excludes_0_says_that_it_is_uncorrected():
    # 2.1 standard errors give p = 0.036, which Holm's correction over four metrics makes 0.14.
    assert "ndcg@10 unclear (+0.0% to +0.8%, before the correction for several tests);" in verdict(ndcg=2.1).figures


@pytest.mark.parametrize(
    ("margin", "moves", "result"),
    [
        # An interval reaches 1.96 standard errors, or 0.392% of 0.5, to either side.
        (0.004, {}, "not worse"),
        (0.0039, {}, "unclear"),
        (0.004, {"revenue": -1}, "unclear"),
        (0.006, {"revenue": -1}, "not worse"),
        (0.5, {"revenue": -9}, "worse"),
        (0.5, {"revenue": 9}, "better"),
    ],
)
def test_a_margin_must_be_cleared_by_every_deciding_metric(margin, moves, result):
    assert verdict(margin=margin, **moves).result == result


def test_a_chosen_metric_without_data_rules_out_no_loss():
    roles = Roles(ROLES.ndcg, ROLES.gain, ROLES.retention, chosen=(ROLES.ndcg, ROLES.retention))
    found = verdict(roles, margin=0.5, retention=None)
    assert (found.result, found.remarks) == ("unclear", ["A loss of 50% is not ruled out in retention@30."])


def test_where_lower_is_better_a_rise_is_the_loss():
    rise = Finding("bounce_rate", Difference(0.5, 0.501, Estimate(0.001, 1e-6, 1e9), False), None, lower_is_better=True)
    assert (rise.rules_out(0.005), rise.rules_out(0.006)) == (False, True)


@pytest.mark.parametrize(
    ("moves", "tests"), [({"ndcg": 2.6}, "20"), ({"ndcg": 9}, "10,000"), ({"ndcg": 9, "revenue": -3.1}, "100")]
)
def test_a_verdict_says_how_seldom_chance_would_give_it(moves, tests):
    # p is 0.0093 at 2.6 standard errors, and the first of four tests; it is 0.0019 at 3.1, and the first of three.
    assert verdict(**moves).certainty.endswith(f"fewer than 1 test in {tests}.")
