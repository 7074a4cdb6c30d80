"""A comparison in plain words. It rests on NDCG for quality, then on clicks, revenue and retention."""

from collections.abc import Sequence
from dataclasses import dataclass

from rankwh.errors import listed
from rankwh.results import Row

BETTER, WORSE, UNCLEAR, THIN = "better", "worse", "unclear", "too little data"


@dataclass(frozen=True)
class Verdict:
    result: str
    headline: str
    reasons: str
    rows: list[Row]  # those that it rests on

    def __str__(self) -> str:
        return f"{self.headline} {self.reasons}"


def judge(a: str, b: str, rows: Sequence[Row], ndcg: str, *, is_suspect: bool = False) -> Verdict:
    """`is_suspect` says that the models may not have had the same kind of traffic."""
    clicks = [row for row in rows if row["metric"] == "ctr"]
    quality = [row for row in rows if row["metric"] == ndcg]
    business = [row for row in rows if row["metric"].partition("@")[0] in ("revenue", "retention")]
    grounds = [row for row in clicks + quality + business if row["result"] != THIN]
    if not grounds:
        return Verdict(THIN, "Too little data for a verdict.", "Compare more days, or wait for more users.", [])

    on_clicks, on_quality, on_business = ({row["result"] for row in part} for part in (clicks, quality, business))
    result, headline = _headline(a, b, on_clicks, on_quality, on_business)
    reasons = f"Against {a}: {'; '.join(map(_finding, grounds))}."
    if on_clicks | on_quality >= {BETTER, WORSE}:
        reasons = f"Clicks and quality disagree. {reasons}"
    if is_suspect:
        return Verdict(
            UNCLEAR, f"The models' traffic may not be comparable. As it stands: {headline}", reasons, grounds
        )
    return Verdict(result, headline, reasons, grounds)


def by_segment(dimension: str, rows: Sequence[Row], ndcg: str) -> str:
    """Where quality differs, which need not be the same way everywhere."""
    findings = [
        f"{result} in {listed(segments)}"
        for result in (BETTER, WORSE)
        if (segments := [row["segment"] for row in rows if (row["metric"], row["result"]) == (ndcg, result)])
    ]
    return f"By {dimension}, {ndcg} is {'; '.join(findings) or 'not clearly different in any segment'}."


def _headline(a: str, b: str, clicks: set[str], quality: set[str], business: set[str]) -> tuple[str, str]:
    """Clicks alone never make a model the better one."""
    if quality | business >= {BETTER, WORSE}:
        return UNCLEAR, f"{b} is a trade-off: better in one way, worse in another."
    if WORSE in quality | business:
        return (
            WORSE,
            f"{b} wins more clicks, but it is the worse model." if BETTER in clicks else f"{b} is worse than {a}.",
        )
    if BETTER in quality | business:
        return (
            BETTER,
            f"{b} gets fewer clicks, but it is the better model." if WORSE in clicks else f"{b} is better than {a}.",
        )
    if clicks & {BETTER, WORSE}:
        return UNCLEAR, f"{b} gets {'more' if BETTER in clicks else 'fewer'} clicks, with no clear change in quality."
    return UNCLEAR, f"No clear difference between {a} and {b}."


def _finding(row: Row) -> str:
    """A difference or, if it is unclear, the range that is still open."""
    if row["result"] == UNCLEAR:
        return f"{row['metric']} unclear ({change(row, 'ci_low')} to {change(row, 'ci_high')})"
    return f"{row['metric']} {change(row, 'difference')}"


def change(row: Row, column: str) -> str:
    """A difference, or an end of its interval, as a share of model a's value if that is not 0."""
    return f"{row[column] / abs(row['a']):+.1%}" if row["a"] else f"{row[column]:+.3g}"
