"""Like with like: earlier days as they stood when they were as old as an unfinished one."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from rankwh.engines import DuckDB
from rankwh.package.days import spans_of
from rankwh.package.measures import Measure
from rankwh.package.signals import signals_of
from rankwh.results.errors import listed
from rankwh.results.rows import Row
from rankwh.selection.selection import Selection
from rankwh.selection.series import Figures, batches, by_day, summed
from rankwh.settings import Settings
from rankwh.warehouse.columns import columns_in, common_type, types_of
from rankwh.warehouse.rules import seen_until

IMPRESSION = "impression"
_TABLES = ("recommendation_metrics", "credited_events")
# Up to this share of a day's rows may lie on the wrong side of a cutoff by chance.
_MATERIAL_SHARE = 0.05
_BATCH_REQUESTS = 2_000_000
# These follow their impression at once, so only a late export puts them behind, and only by so much.
# RankingEventsStalled in docs/monitoring/rules.yml has the same types and hours.
_PROMPT_KINDS = ("click", "dwell", "watch")
_LAG_HOURS = 6


def reach(settings: Settings, day: date, latest_impression: datetime) -> datetime:
    """How far into the day its impressions reach."""
    return min(latest_impression, settings.start_of(day + timedelta(days=1)))


class SameAge:
    """One day's run, and the runs of the earlier days that it is compared with."""

    def __init__(self, selection: Selection, run: Row, earlier: Mapping[date, Row]) -> None:
        self.selection, self.run = selection, run
        # A provisional day that was last built younger than this one cannot be brought to its age.
        self.earlier = {day: each for day, each in earlier.items() if self._age(each) >= self._age(run)}
        self._too_young = earlier.keys() - self.earlier.keys()
        self.day: date = run["dt"]
        self.start = selection.settings.start_of(self.day)
        # An outcome that no event log has held comes in the impressions' rows, and is never late.
        kinds = {kind for each in earlier.values() for kind in seen_until(each)}
        kinds &= {IMPRESSION, *(signal.name for signal in signals_of(selection.package))}  # One may have been removed.
        # A type of event that this run never saw is taken to have last arrived before the day began.
        self.seen = dict.fromkeys(sorted(kinds), self.start - timedelta(days=1))
        self.seen |= seen_until(run)
        if any(ts >= run["built_at"] for ts in self.seen.values()):
            self.seen |= self._ahead_of_the_clock()
        # An outage that silences events must not be copied into the baseline.
        self._silent = [kind for kind in _PROMPT_KINDS if self._is_silent(kind)]
        for kind in self._silent:
            self.seen[kind] = self.seen[IMPRESSION] + timedelta(hours=_LAG_HOURS)

    def _is_silent(self, kind: str) -> bool:
        if kind not in self.seen:
            return False
        lag = reach(self.selection.settings, self.day, self.seen[IMPRESSION]) - max(self.seen[kind], self.start)
        return lag > timedelta(hours=_LAG_HOURS)

    def _ahead_of_the_clock(self) -> dict[str, datetime]:
        """How far each kind of row reaches, where the log runs past the time of the build.

        A run records no later time than that of its build, so that a few wrong clocks do not make a day look finished.
        But if many rows lie in the future, as in a simulated log, the day does reach that far.
        """
        with self.selection.warehouse.connect(_TABLES, [self.day]) as engine:
            self._cut(engine, [self.day], list(self.seen), surface=None)
            rows = engine.rows(self.selection.package.query("selection/ahead", share=_MATERIAL_SHARE))
        return {row["kind"]: row["latest"] for row in rows}

    def _age(self, run: Row) -> timedelta:
        return timedelta.max if run["is_final"] else run["built_at"] - self.selection.settings.start_of(run["dt"])

    @cached_property
    def is_needed(self) -> bool:
        return bool(self.earlier) and (not self.run["is_final"] or self._is_partial())

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._too_young:
            notes.append(f"Left out, as last built before their events were in: {listed(spans_of(self._too_young))}.")
        if self.is_needed:
            notes.append(f"{self.day} is unfinished, so earlier days are taken as they stood at the same age.")
            if awaited := [kind for kind, ts in self.seen.items() if ts < self.start]:
                notes.append(f"No {' or '.join(awaited)} event has arrived since {self.day} began.")
            if self._silent:
                notes.append(
                    f"No {' or '.join(self._silent)} event came in the last {_LAG_HOURS} hours of impressions on "
                    f"{self.day}, so they count as lost, not late. Check the lists, the tracking and the export."
                )
        return notes

    def _is_partial(self) -> bool:
        """Whether the log ends at a time of day when the day before was far from over."""
        if self.seen[IMPRESSION] >= self.selection.settings.start_of(self.day + timedelta(days=1)):
            return False
        before = max(self.earlier)
        with self.selection.warehouse.connect(["recommendation_metrics"], [before]) as engine:
            self._cut(engine, [before], [IMPRESSION], surface=None)
            by_then = engine.value("select count(*) from requests_by_then")
        return bool(by_then < (1 - _MATERIAL_SHARE) * self.earlier[before]["requests"])

    def can_compare(self, measure: Measure) -> bool:
        """The warehouse keeps events, but not the catalogue, the judgments or the items that nobody touched."""
        settings = self.selection.settings
        if measure.logs_only or not self._moves_with_events(measure):
            return True
        return not (measure.is_judged or measure.whole_list or (settings.items and "ts" in measure.reads))

    def _moves_with_events(self, measure: Measure) -> bool:
        if self.seen.keys() == {IMPRESSION}:
            return False
        return not measure.is_judged or bool(measure.reads)

    def figures(self, measures: Sequence[Measure], least: int) -> Figures:
        """The earlier days, with only the requests and events that they had by then."""
        moving = [measure for measure in measures if self._moves_with_events(measure) and self.can_compare(measure)]
        fixed = [measure for measure in measures if measure not in moving]
        rows: list[Row] = []
        selection = self.selection
        for days in batches(self.earlier, _BATCH_REQUESTS):
            # A session may hold requests that are not chosen, so the choice comes last.
            with selection.blamed(), selection.warehouse.connect(self.tables, days) as engine:
                self._cut(engine, days, list(self.seen), surface=selection.surface)
                for alike in filter(None, (fixed, moving)):
                    chosen = f"(select * from {self._as_it_stood(engine, alike)} where {selection.condition})"
                    rows += summed(selection, engine, chosen, alike, least)
        return by_day(rows)

    @property
    def tables(self) -> Sequence[str]:
        """Those that it takes to bring a day to this age."""
        return [*_TABLES, "request_items"] if self._attributes else _TABLES

    def requests(self, engine: DuckDB, measure: Measure) -> str:
        """Make a view of the earlier days' requests as they stood, and return its name."""
        self._cut(engine, list(self.earlier), list(self.seen), surface=self.selection.surface)
        return self._as_it_stood(engine, [measure])

    def _as_it_stood(self, engine: DuckDB, measures: Sequence[Measure]) -> str:
        """The view that has these measures. Each step is taken only if one of them needs it."""
        selection, view = self.selection, "requests_by_then"
        if any(self._moves_with_events(each) and self.can_compare(each) for each in measures):
            self._rescore(engine)
            view = "as_it_stood"
        of_sessions = [each for each in selection.measures if "sessions" in each.reads]
        if of_sessions and any(each in of_sessions or each.family == "team" for each in measures):
            columns = [name.lower() for name in selection.columns]
            sql = selection.package.query("selection/sessions", requests=view, columns=columns, measures=of_sessions)
            engine.view(view := "in_sessions", sql)
        return view

    def _cut(self, engine: DuckDB, days: Sequence[date], kinds: Sequence[str], *, surface: str | None) -> None:
        cutoffs = [(day, kind, self._moved(self.seen[kind], day)) for day in days for kind in kinds]
        engine.table("cutoffs", self.selection.package.query("selection/cutoffs", cutoffs=cutoffs))
        engine.view("requests_by_then", self.selection.package.query("selection/requests_by_then", surface=surface))

    def _moved(self, instant: datetime, day: date) -> datetime:
        """The same time on the clock, counted from another day; both in UTC."""
        local = instant.replace(tzinfo=UTC).astimezone(self.selection.settings.zone)
        return (local + (day - self.day)).astimezone(UTC).replace(tzinfo=None)

    @property
    def _attributes(self) -> list[str]:
        """Those that grading needs. Days that were built under a formula have them in request_items."""
        settings = self.selection.settings
        built = self.selection.warehouse.columns("request_items")
        return [name for name in settings.attributes if name in built] if settings.grades.formula else []

    def _rescore(self, engine: DuckDB) -> None:
        """Grade the requests again that had events still to come. A team's metric may read any other measure."""
        selection = self.selection
        measures = [each for each in selection.measures if self._moves_with_events(each) and self.can_compare(each)]
        has_grades = engine.value("select count(*) from credited_events where event_type = 'grade'")
        package = selection.package.using(impressions_columns=["grade"] if has_grades else [], events_columns=["value"])
        built = selection.warehouse.columns("recommendation_metrics")
        # The table has an attribute as text if any day has, such as one from before the formula read it as a number.
        files = selection.warehouse.files("request_items", self.earlier) if self._attributes else []
        types = columns_in({"items": files})["items"] if files else {}
        attributes = {name: common_type(types_of(name, types)) for name in self._attributes}
        sql = package.query("selection/as_it_stood", measures=measures, attributes=attributes, built=built)
        engine.view("as_it_stood", sql)
