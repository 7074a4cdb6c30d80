"""What each row of a comparison is called for people, and what it means."""

from rankwh.selection.selection import Selection

# By the name of the metric, without its cutoff.
_NAMES = {
    "requests_per_user": ("Lists per user", "How many lists each user was shown."),
    "clicks_per_user": ("Clicks per user", "How many of the listed items each user clicked."),
    "purchases_per_user": ("Purchases from these lists", "How many of the listed items each user bought."),
    "revenue_per_user": ("Revenue from these lists", "What each user spent on items that these lists had shown."),
    "total_purchases_per_user": ("Purchases per user", "All that each user bought, anywhere, since entering the test."),
    "total_revenue_per_user": ("Revenue per user", "All that each user spent, anywhere, since entering the test."),
    "dcg_per_user": ("Good results per user", "How much each user found, counting more what stood near the top."),
    "ndcg": ("Ranking quality", "How near the top the best items stood, from 0 to 1."),
    "ctr": ("Click rate", "The share of the shown items that were clicked."),
    "retention": ("Users who came back", "The share who came back in the last week of so many days after their first."),
    "grade": ("Preference", "The grades that a ranker's items earned, in all."),
}


def plain_name(metric: str) -> str | None:
    return (_known(metric) or [None])[0]


def describe(selection: Selection, metric: str) -> tuple[str, str]:
    """A name and a sentence. A metric with no plainer name keeps its own."""
    texts = {each.name: each.text for each in selection.measures}
    return _known(metric) or (metric, texts.get(metric) or texts.get(metric.removesuffix("_per_user"), ""))


def _known(metric: str) -> tuple[str, str] | None:
    if metric.startswith("capped_") and (whole := _known(metric.removeprefix("capped_"))):
        return f"{whole[0]}, capped", f"{whole[1]} The largest spenders count as ordinary large ones."
    family, _, cutoff = metric.partition("@")
    return _NAMES.get(family + cutoff.lstrip("0123456789"))
