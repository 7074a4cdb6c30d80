"""The simulated shop tells the story that the docs tell of it."""

import rankwh

DAYS = ("2023-06-01", "2023-07-15")


def test_the_model_with_the_higher_click_rate_is_the_worse_one(demo):
    rows = rankwh.compare("v1", "v2", *DAYS, config=demo.config)
    found = {row["metric"]: row for row in rows}
    assert 0.02 < found["ctr"]["relative"] < 0.04
    results = [found[metric]["result"] for metric in ("ctr", "ndcg@10", "revenue", "retention@30")]
    assert results == ["better", "worse", "worse", "worse"]
    # Who was served, then the verdict: there is no caution.
    assert len(rows.notes) == 2


def test_the_tests_last_week_tells_the_same_story(demo):
    rows = rankwh.compare("v1", "v2", "2023-07-09", DAYS[1], config=demo.config)
    assert rows.verdicts["v2"].result == "worse"


def test_ndcg_predicts_revenue_and_retention(demo):
    rows = rankwh.correlate(*DAYS, config=demo.config)
    assert [row["change_low"] > 0 for row in rows] == [True] * 6
