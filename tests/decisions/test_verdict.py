import pytest

from rankwh.decisions.verdict import judge

RESULTS = {"+": ("better", 0.01), "-": ("worse", -0.01), "?": ("unclear", 0.0), "_": ("too little data", 0.0)}


def verdict(signs):
    """One sign each for clicks, quality, revenue and retention."""
    rows = [
        {"metric": metric, "a": 0.5, "result": result, "difference": by, "ci_low": by - 0.005, "ci_high": by + 0.005}
        for metric, (result, by) in zip(
            ["ctr", "ndcg@10", "revenue", "retention@30"], map(RESULTS.get, signs), strict=True
        )
    ]
    return judge("old", "new", rows, "ndcg@10")


@pytest.mark.parametrize(
    ("signs", "headline", "disagree"),
    [
        ("+---", "new wins more clicks, but it is the worse model.", True),
        ("+?-_", "new wins more clicks, but it is the worse model.", False),
        ("-+??", "new gets fewer clicks, but it is the better model.", True),
        ("++?_", "new is better than old.", False),
        ("?-__", "new is worse than old.", False),
        ("+???", "new gets more clicks, with no clear change in quality.", False),
        ("++-?", "new is a trade-off: better in one way, worse in another.", False),
        ("????", "No clear difference between old and new.", False),
        ("____", "Too little data for a verdict.", False),
    ],
)
def test_headlines(signs, headline, disagree):
    assert verdict(signs).headline == headline
    assert ("Clicks and quality disagree" in verdict(signs).reasons) == disagree


def test_an_unclear_difference_is_given_as_the_range_still_open():
    assert verdict("+?__").reasons == "Against old: ctr +2.0%; ndcg@10 unclear (-1.0% to +1.0%)."
