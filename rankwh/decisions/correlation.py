"""`rankwh correlate`: whether users who get better lists go on to spend more and to stay."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rankwh.decisions.window import Window
from rankwh.package.days import Day, Span, spans_of
from rankwh.package.measures import Measure
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.results.wording import joined
from rankwh.selection.selection import VISITS, Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config
from rankwh.statistics.significance import FEWEST_EVENTS, FEWEST_USERS, LEVEL, Estimate, holm

log = logging.getLogger(__name__)

STEP = 0.1
OUTCOMES = ("revenue", "retention")
COLUMNS = (
    *("outcome", "metric", "correlation", "correlation_low", "correlation_high"),
    *("change", "change_low", "change_high", "p_value", "users", "among_best"),
)


@dataclass(frozen=True)
class Association:
    rows: list[Row]
    notes: list[str]
    # Retention by band of NDCG at k.
    bands: list[Row] = field(default_factory=list)


def correlate(
    date: Day,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    measures: str | Sequence[str] = (),
    retention_days: int | None = None,
    baseline_days: int = 1,
    config: Config = "rankwh.toml",
) -> Rows:
    """Relate users' measures on their first days in the range to their revenue and retention afterwards.

    `measures` defaults to NDCG at each published cutoff. `change` is per +0.1 of the measure.
    `where` chooses the requests that are measured. Whatever their users did afterwards counts.
    """
    selection = Selection.open(config).meeting(where).asked_for(Span.parse(date, to), SOUND).on(surface)
    window = Window.of(selection, retention_days, baseline_days)
    selection.asked_for(selection.span.widened(after=window.end))
    chosen = selection.measures_named([measures] if isinstance(measures, str) else measures) if measures else []
    selection.require("metric", [each.name for each in chosen], window.baseline_days)
    association = associate(selection, chosen or cutoffs(selection), window)
    return Rows(association.rows, COLUMNS, [*association.notes, *selection.notes, *selection.users.notes()])


def cutoffs(selection: Selection) -> list[Measure]:
    plain = [each for each in selection.measures if each.family == "ndcg" and set(each.arguments) == {"k"}]
    return sorted(plain, key=lambda each: each.arguments["k"])


def associate(selection: Selection, measures: list[Measure], window: Window) -> Association:
    """A measure that users' first days lack is left out, with a note."""
    with selection.connect("recommendation_metrics") as engine:
        if not engine.execute("select 1 from recommendation_metrics where user_id is not null limit 1"):
            remedy = "Widen --where." if selection.where else "Map one, and build again."
            return Association([], [f"Nothing to relate: the requests have no {selection.unit}. {remedy}"])
    if not window.first_days:
        advice = " Or start on an earlier day." if selection.warehouse.days[0] < selection.days[0] else ""
        return Association([], [f"Nothing to relate yet: {window.why_open}{advice}"])
    lacking = selection.lacking("metric", [each.name for each in measures], window.baseline_days)
    found = _associate(selection, [each for each in measures if each.name not in lacking], window)
    return replace(found, notes=[*found.notes, selection.not_built(lacking)]) if lacking else found


def _associate(selection: Selection, measures: list[Measure], window: Window) -> Association:
    log.info("Following users")
    query, nths = selection.package.query, range(1, len(measures) + 1)
    with selection.connect("recommendation_metrics", VISITS, days=[*selection.days, *window.days]) as engine:
        users_sql = query("decisions/followed_users", measures=measures, window=window, selection=selection)
        engine.spool("followed_users", users_sql)
        counts = engine.rows(query("decisions/followed_counts"))[0]
        users, freedom = counts["users"], counts["users"] - counts["peer_groups"] - 1
        if freedom < FEWEST_USERS:
            return Association([], [_too_few(users, users + FEWEST_USERS - freedom, measures)])
        rows: list[Row] = []
        notes = [_method(window, users)]
        pairs = list(itertools.combinations_with_replacement(nths, 2))
        for outcome in OUTCOMES:
            if counts[f"{outcome}_events"] < FEWEST_EVENTS:
                notes.append(f"Too little data on later {outcome}: under {FEWEST_EVENTS} users differ from the rest.")
                continue
            sums = engine.rows(query("decisions/association", nths=nths, pairs=pairs, outcome=outcome))[0]
            fit = _Fit(outcome, dict(zip(nths, measures, strict=True)), sums, users, freedom)
            rows += fit.rows()
            notes.append(fit.summary())
        nth = next((nth for nth in nths if measures[nth - 1].name == selection.ndcg), 1)
        bands = engine.rows(query("decisions/retention_bands", nth=nth))
    notes.append("These are associations, not effects: only an experiment shows what a better ranking causes.")
    return Association(rows, notes, bands)


def _too_few(users: int, needed: int, measures: list[Measure]) -> str:
    return (
        f"Too little data: {count_of(users, 'user')} can be followed, and it takes {needed:,} or more. A user counts "
        f"only with a value of {joined([each.name for each in measures])}, and a peer who started on the same day."
    )


def _method(window: Window, users: int) -> str:
    first = "first day" if window.baseline == 1 else f"first {window.baseline} days"
    return (
        f"{count_of(users, 'user')} first seen on {listed(spans_of(window.first_days))}, measured on their {first} "
        f"and followed for {count_of(window.length, 'day')} more. Each is set against users who started on the "
        "same day and were as active."
    )


class _Fit:
    """One outcome against each measure that varies."""

    def __init__(self, outcome: str, measures: dict[int, Measure], sums: Row, users: int, freedom: int) -> None:
        self.outcome, self.sums, self.users, self.freedom = outcome, sums, users, freedom
        self.names = {nth: measure.name for nth, measure in measures.items()}
        self.fitted = [nth for nth in measures if sums[f"r_{nth}"] is not None]
        self.best = max(self.fitted, key=lambda nth: abs(sums[f"r_{nth}"]), default=0)
        is_related = any(p < LEVEL for p in holm(self._change(nth).p_value for nth in self.fitted))
        self.leaders = self._leaders() if is_related else []

    def rows(self) -> Iterator[Row]:
        for nth, name in self.names.items():
            row = dict.fromkeys(COLUMNS) | {"outcome": self.outcome, "metric": name, "users": self.users}
            if nth in self.fitted:
                change = self._change(nth)
                row |= {"correlation": self.sums[f"r_{nth}"], "change": change.value, "p_value": change.p_value}
                row["correlation_low"], row["correlation_high"] = self._correlation_interval(nth)
                row["change_low"], row["change_high"] = change.interval
                row["among_best"] = nth in self.leaders if self.leaders else None
            yield row

    def summary(self) -> str:
        if not self.leaders:
            return f"Later {self.outcome} shows no clear association with {joined(list(self.names.values()))}."
        change = self._change(self.best)
        scale, unit = (100, "points of retention") if self.outcome == "retention" else (1, "in later revenue per user")
        value, low, high = (f"{scale * each:+,.2f}" for each in (change.value, *change.interval))
        text = f"+{STEP} {self.names[self.best]} goes with {value} {unit} ({low} to {high})."
        if len(self.leaders) > 1:
            text += f" As predictors, {joined([self.names[nth] for nth in self.leaders])} cannot be told apart."
        if weaker := [self.names[nth] for nth in self.fitted if nth not in self.leaders]:
            text += f" Clearly weaker: {joined(weaker)}."
        return text

    def _estimate(self, value: float, variance: float) -> Estimate:
        """The peer groups' means use up degrees of freedom, which leaves the residuals too small."""
        return Estimate(value, max(0.0, variance) * self.users / self.freedom, self.freedom)

    def _change(self, nth: int) -> Estimate:
        return self._estimate(STEP * self.sums[f"slope_{nth}"], STEP**2 * self.sums[f"slope_variance_{nth}"])

    def _covariance(self, one: int, other: int) -> float:
        return float(self.sums[f"r_covariance_{min(one, other)}_{max(one, other)}"])

    def _correlation_interval(self, nth: int) -> tuple[float, float]:
        """On Fisher's scale, so that it stays within -1 and 1."""
        r = self.sums[f"r_{nth}"]
        if abs(r) >= 1:
            return r, r
        low, high = self._estimate(math.atanh(r), self._covariance(nth, nth) / (1 - r * r) ** 2).interval
        return math.tanh(low), math.tanh(high)

    def _leaders(self) -> list[int]:
        """The strongest measure, and those not clearly weaker. The data picked it, so we correct for every pair."""
        pairs = list(itertools.combinations(self.fitted, 2))
        gaps = zip(pairs, holm(self._gap(*pair).p_value for pair in pairs), strict=True)
        beaten = {nth for pair, p in gaps if self.best in pair and p < LEVEL for nth in pair} - {self.best}
        return [nth for nth in self.fitted if nth not in beaten]

    def _gap(self, one: int, other: int) -> Estimate:
        """In strength, whatever the signs. Both correlations come from the same users, so they covary."""
        r, s = self.sums[f"r_{one}"], self.sums[f"r_{other}"]
        shared = math.copysign(2, r * s) * self._covariance(one, other)
        variance = self._covariance(one, one) + self._covariance(other, other) - shared
        # Cutoffs beyond every list's length give the same figures, up to rounding.
        return self._estimate(round(abs(r) - abs(s), 9), variance)
