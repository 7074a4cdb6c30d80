"""From findings to a verdict: which of them decide, what they add up to, and how to say it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rankwh.decisions.findings import BETTER, INVALID, THIN, UNCLEAR, WORSE, Finding, correct
from rankwh.decisions.metrics import CAPPED, CLICKS, REQUESTS, REVENUE, SPENDING, Roles
from rankwh.results import wording
from rankwh.results.errors import listed
from rankwh.results.rows import Row
from rankwh.statistics.significance import LEVEL

TRADE_OFF, NOT_WORSE = "trade-off", "not worse"
# An arm's findings, by metric.
Findings = Mapping[str, Finding]
# These metrics shape the verdict's words. Like those that decide, they are corrected only among themselves, so that
# adding a measure to the settings cannot change a verdict.
_WORDING = ("ctr", CLICKS, REQUESTS)
_ADVICE = {
    BETTER: "Ship {b}.",
    WORSE: "Keep {a}.",
    TRADE_OFF: "Ship {b} only if the gain is worth the loss.",
    NOT_WORSE: "You can ship {b}.",
    UNCLEAR: "Keep the test running, or keep {a}.",
}


@dataclass(frozen=True)
class Verdict:
    result: str
    headline: str
    advice: str  # whether to ship
    remarks: list[str]  # sentences that explain it
    rows: list[Row] = field(default_factory=list)  # those that it rests on
    figures: str = ""  # the rows in words
    certainty: str = ""  # how sure it is

    def __str__(self) -> str:
        return " ".join(filter(None, [self.headline, self.figures, *self.remarks]))


@dataclass(frozen=True)
class Comparison:
    """One arm, b, against the first."""

    a: str
    b: str
    rows: list[Row]
    traffic: str
    cautions: list[str]
    users_named: list[str]  # notes that hold user ids, which a report must not
    verdict: Verdict


def bears_on_verdict(metric: str, roles: Roles) -> bool:
    return metric in (roles.ndcg, roles.gain, *roles.chosen, *_WORDING, *SPENDING, "revenue")


def weigh(arms: Sequence[Findings], roles: Roles) -> None:
    """Mark the findings that decide, and correct them over all the arms together, apart from the others."""
    for findings in arms:
        for name in deciding(findings, roles):
            findings[name].decides = True
    everything = [each for findings in arms for each in findings.values()]
    correct(each for each in everything if each.decides)
    correct(each for each in everything if not each.decides and each.metric in _WORDING)
    correct(each for each in everything if not each.decides and each.metric not in _WORDING)
    for findings in arms:
        if not roles.chosen and _misleads(findings[roles.ndcg], findings[roles.gain], findings[REQUESTS]):
            findings[roles.ndcg].decides = False
        for capped in _hiding_large_spenders(findings):
            capped.decides = False


def deciding(findings: Findings, roles: Roles) -> list[str]:
    known = [name for name, each in findings.items() if each.has_data]
    spending = [name for name in SPENDING if name in known][:1]
    names = list(roles.chosen) or [
        name for name in (roles.ndcg, roles.gain, *spending, roles.retention) if name in known
    ]
    return [*names, *(CAPPED[name] for name in names if CAPPED.get(name) in findings)]


def _misleads(ndcg: Finding, gain: Finding, requests: Finding) -> bool:
    """NDCG is a mean per request, so it moves with how much people browse. It also rises when a list loses all but
    its top click. At a sign of either, it counts only if DCG per user bears it out."""
    is_opposed = gain.seems_to_differ and gain.change * ndcg.change < 0
    return ndcg.is_clear and gain.result != ndcg.result and (is_opposed or requests.seems_to_differ)


def _hiding_large_spenders(findings: Findings) -> list[Finding]:
    """A model may raise the small orders and lose the large ones, of which a capped row sees only the first."""
    capped = [findings[name] for whole, name in CAPPED.items() if name in findings and findings[whole].decides]
    return [each for each in capped if each.is_clear and each.difference.is_opposed]


def outcome(findings: Findings, margin: float | None = None) -> str:
    decisive = [each for each in findings.values() if each.decides]
    if clear := {each.result for each in decisive if each.is_clear}:
        return TRADE_OFF if len(clear) > 1 else clear.pop()
    return NOT_WORSE if margin and decisive and all(each.rules_out(margin) for each in decisive) else UNCLEAR


def judge(
    a: str, b: str, findings: Findings, roles: Roles, fault: str | None = None, margin: float | None = None
) -> Verdict:
    """`fault` says why the arms may not have had the same kind of traffic."""
    verdict = conclude(a, b, findings, fault, margin)
    if not verdict.rows:
        return verdict
    clicks = [each.row for each in findings.values() if each.metric in ("ctr", CLICKS) and not each.decides]
    return replace(
        verdict,
        headline=_despite_clicks(a, b, verdict.result, findings) or verdict.headline,
        remarks=[*verdict.remarks, *_disagreements(b, findings, roles)],
        figures=against(a, [*verdict.rows, *(row for row in clicks if row["result"] in (BETTER, WORSE))]),
    )


def conclude(a: str, b: str, findings: Findings, fault: str | None, margin: float | None) -> Verdict:
    """What follows from the deciding findings of any kind of test."""
    if fault:
        headline = f"The test of {b} against {a} is invalid: their traffic may not be comparable."
        return Verdict(INVALID, headline, "Do not act on its figures.", [fault])
    if not (rows := grounds(findings)):
        more = "Compare more days, or wait for more users."
        return Verdict(UNCLEAR, "Too little data for a verdict.", _ADVICE[UNCLEAR].format(a=a), [more])
    result, loss = outcome(findings, margin), f"{(margin or 0) * 100:.3g}%"
    headlines = {
        TRADE_OFF: f"{b} is a trade-off: better in one way, worse in another.",
        NOT_WORSE: f"{b} is not worse than {a} by {loss} or more.",
        UNCLEAR: f"No clear difference between {a} and {b}.",
    }
    certainties = {
        NOT_WORSE: f"The 95% range of each deciding metric rules out a loss of {loss}.",
        UNCLEAR: "Chance can explain what was seen, though the two may still differ.",
    }
    open_to_loss = [each.metric for each in findings.values() if each.decides and margin and not each.rules_out(margin)]
    return Verdict(
        result,
        headlines.get(result, f"{b} is {result} than {a}."),
        _ADVICE[result].format(a=a, b=b),
        [f"A loss of {loss} is not ruled out in {listed(open_to_loss)}."] if margin and result == UNCLEAR else [],
        rows,
        against(a, rows),
        certainties.get(result) or _odds(rows),
    )


def _odds(rows: Sequence[Row]) -> str:
    """A trade-off is as sure as the less sure of its two sides."""
    sides = ([row["p_adjusted"] for row in rows if row["result"] == way] for way in (BETTER, WORSE))
    p_value = max(min(side) for side in sides if side)
    tests = next(each for each in (10_000, 1_000, 100, round(1 / LEVEL)) if p_value < 1 / each)
    return f"If the two were equal, chance would give so clear a result in fewer than 1 test in {tests:,}."


def grounds(findings: Findings) -> list[Row]:
    return [each.row for each in findings.values() if each.decides and each.result != THIN]


def against(a: str, rows: Sequence[Row]) -> str:
    """Each difference or, if it is unclear, the range that is still open."""

    def told(row: Row) -> str:
        if row["result"] != UNCLEAR:
            return f"{row['metric']} {change(row, 'difference')}"
        # The result is corrected for testing several things at once, and the range is not.
        caveat = ", before the correction for several tests" if row["ci_low"] * row["ci_high"] > 0 else ""
        return f"{row['metric']} unclear ({change(row, 'ci_low')} to {change(row, 'ci_high')}{caveat})"

    return f"Against {a}: {'; '.join(map(told, rows))}."


def by_segment(dimension: str, findings: Sequence[Finding], quality: str) -> str:
    """Where quality differs, which need not be the same way everywhere."""
    places = [
        f"{result} in {listed(segments)}"
        for result in (BETTER, WORSE)
        if (segments := [each.segment for each in findings if (each.metric, each.result) == (quality, result)])
    ]
    return f"By {dimension}, {quality} is {'; '.join(places) or 'not clearly different in any segment'}."


def _despite_clicks(a: str, b: str, result: str, findings: Findings) -> str | None:
    if result in (TRADE_OFF, NOT_WORSE):
        return None
    # "More clicks" is said of clicks per user. A click rate also rises when lists get shorter.
    wordings = {
        (CLICKS, BETTER): "wins more clicks",
        (CLICKS, WORSE): "gets fewer clicks",
        ("ctr", BETTER): "has a higher click rate",
        ("ctr", WORSE): "has a lower click rate",
    }
    for (name, way), words in wordings.items():
        if name in findings and findings[name].result == way != result:
            if result == UNCLEAR:
                return f"No clear difference between {a} and {b} in the metrics that decide, though {b} {words}."
            return f"{b} {words}, but it is the {result} model."
    return None


def _disagreements(b: str, findings: Findings, roles: Roles) -> Iterator[str]:
    """Where a mean per request tells another story than its figure per user, or capped revenue than all, and why."""

    def moves(name: str) -> str:
        return f"{name} {change(findings[name].row, 'difference')}"

    ndcg, requests = findings[roles.ndcg], findings[REQUESTS]
    twins = {roles.ndcg: roles.gain, "revenue": REVENUE, "ctr": CLICKS}
    is_set_aside = ndcg.is_clear and not ndcg.decides and not roles.chosen
    if opposed := [
        f"{moves(mean)} but {moves(total)}"
        for mean, total in twins.items()
        if mean in findings and _are_opposed(findings[mean], findings[total])
    ]:
        yield f"Means per request disagree with the figures per user: {'; '.join(opposed)}."
    if (opposed or is_set_aside) and requests.seems_to_differ:
        yield (
            f"The users of {b} make {'more' if requests.change > 0 else 'fewer'} requests ({moves(REQUESTS)}), "
            "which moves a mean per request even if no list changes."
        )
    elif is_set_aside:
        yield "NDCG scores only the order of what people chose, and not how much they found."
    if is_set_aside:
        yield f"So {roles.ndcg} is set aside."
    for capped in _hiding_large_spenders(findings):
        yield f"The large spenders point the other way from the rest, so {moves(capped.metric)} is set aside."


def _are_opposed(mean: Finding, total: Finding) -> bool:
    is_sure = mean.estimate is not None and mean.estimate.p_value < LEVEL
    return is_sure and total.seems_to_differ and mean.change * total.change < 0


def change(row: Row, column: str) -> str:
    """A difference, or an end of its interval, as a share of arm a's value if that is not 0."""
    return wording.change(row[column], row["a"])
