"""What the pages call a metric for a reader who does not know it, and what they say that it is."""

from typing import NamedTuple

from rankwh.selection.built import Built

# By a metric's name, without its cutoff.
_TERMS = {
    "ndcg": ("Ranking quality", "How near each list came to its best order, from 0 to 1."),
    "dcg_per_user": ("Good results found", "The relevant items that a user found, counting those at the top more."),
    "retention": ("Retention", "The share of users who came back."),
    "requests": ("Requests", "The lists that were asked for."),
    "ctr": ("Click rate", "Clicked items over items shown."),
    "conversion_rate": ("Conversion rate", "The share of requests with a purchase."),
    "revenue": ("Revenue per request", "The value of the purchases credited to a list."),
    "zero_result_rate": ("Empty lists", "The share of requests that showed nothing."),
    "session_success_rate": ("Successful sessions", "The share of sessions in which something relevant was found."),
    "requests_per_user": ("Requests per user", "The lists that a user asked for."),
    "clicks_per_user": ("Clicks per user", "The items that a user clicked."),
    "purchases_per_user": ("Credited purchases", "A user's purchases that were credited to these lists."),
    "revenue_per_user": ("Credited revenue", "What a user spent on purchases that were credited to these lists."),
    "capped_revenue_per_user": (
        "Credited revenue, capped",
        "The like, with the few largest spenders counted for less.",
    ),
    "total_purchases_per_user": ("Purchases per user", "All that a user bought after entering the test, anywhere."),
    "total_revenue_per_user": ("Revenue per user", "All that a user spent after entering the test, anywhere."),
    "capped_total_revenue_per_user": (
        "Revenue per user, capped",
        "The like, with the few largest spenders counted for less.",
    ),
}


class Term(NamedTuple):
    label: str
    meaning: str


def term(metric: str, built: Built) -> Term:
    """Any other measure keeps its name, and has the description that its definition gives."""
    family, _, rest = metric.partition("@")
    base = metric.removesuffix("_per_user")
    key = family + "_per_user" * rest.endswith("_per_user")
    if key in _TERMS and base not in built.settings.metrics and (family != "ndcg" or metric == built.ndcg):
        return Term(*_TERMS[key])
    text = next((each.text for each in built.measures if each.name == base), "")
    return Term(metric, text if base == metric else f"The sum of {base} for a user.")
