"""What the runner tells the health checks of sql/models/health, and how it words their verdict."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from rankwh.daily import provenance
from rankwh.daily.logs import Logs
from rankwh.daily.missing_events import missing_events
from rankwh.daily.rejections import with_first_row
from rankwh.inputs.dated_paths import names_days
from rankwh.inputs.files import find_entries
from rankwh.package.days import Span, spans_of
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.settings import Settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs

# The checks that need files or a warehouse, and so do not run under dbt.
RUNNER_CHECKS = ["files", "missing_events", "lost_rows"]
_LONGEST_CLOSURE_DAYS = 31


class _Tally(NamedTuple):
    """Some rows of a published day, counted now and when it was built; and the words for their loss."""

    day: date
    now: int
    then: int
    was_final: bool
    loss: str


def with_facts(logs: Logs, span: Span, forced: Iterable[date]) -> Logs:
    """The logs, with what the runner can tell the models about them."""
    facts: dict[str, object] = {"runner_checks": RUNNER_CHECKS, "forced_days": list(forced)}
    macros = logs.package.macros
    if macros.has_column("impressions", "user_id"):
        # The users of the days around matter only to events.
        days = macros.is_nearby() if logs.settings.events else macros.is_logged(after=1)
        anonymous = f"select 1 from source_impressions where {days} and {macros.is_anonymous('user_id')} limit 1"
        facts["impressions_have_anonymous_users"] = bool(logs.engine.rows(anonymous))
    if events := logs.settings.events:
        facts["events_resume"] = events_resume(logs.settings, logs.package, span)
        present = " ".join(events.columns.get("item_id", "item_id").split())
        if "'" in present and not events.preset:  # A team's own quoted text may be a salt.
            present = "YOUR_PRESENT_EXPRESSION"
        facts["item_mapping"] = json.dumps(present, ensure_ascii=False)[1:-1]
    return logs.using(**facts)


def events_resume(settings: Settings, package: Package, span: Span) -> bool:
    """A shop that closes for the weekend has no events in Friday's window, and Monday's folder is not read."""
    if not (settings.events and names_days(path := settings.events.path or "")):
        return False
    after = span.last + timedelta(days=package.macros.reach()["after"] + 1)
    later = Span(after, after).widened(after=_LONGEST_CLOSURE_DAYS)
    return any(find_entries(path, settings.folder, [day]) for day in later)


def forced_days(warehouse: Warehouse, days: Iterable[date]) -> list[date]:
    checked = [day for day in days if warehouse.has("daily_health", day)]
    sql = "select distinct dt from daily_health where status = 'forced'"
    return [row["dt"] for row in warehouse.facts("daily_health", sql, checked)]


def add_runner_findings(logs: Logs, warehouse: Warehouse, counts: Rows) -> None:
    """Make the relation that daily_health reads them from. `counts` are the rows of daily_quality_reasons."""
    days = sorted({row["dt"] for row in counts if row["input"] == "impressions"})
    by_day = {day: [row for row in counts if row["dt"] == day] for day in days}
    findings = [(day, "files", "refused", text) for day, text in logs.faults.items()]
    findings += [(day, "files", "open", text) for day, text in logs.unfinished.items() if day not in logs.faults]
    findings += [
        (day, "missing_events", "refused", text) for day in days if (text := missing_events(logs, day, by_day[day]))
    ]
    runs = current_runs(warehouse, by_day.keys() & warehouse.days)
    published = warehouse.facts("daily_quality", "select * from daily_quality", runs)
    tallies = [
        tally
        for day, run in runs.items()
        for tally in _tallies(logs, run, by_day[day], [row for row in published if row["dt"] == day])
        if tally.now < tally.then
    ]
    sql = logs.package.query("checks/runner_findings", findings=findings, tallies=tallies)
    logs.engine.view("runner_findings", sql)


def _tallies(logs: Logs, run: Row, counts: list[Row], published: list[Row]) -> Iterator[_Tally]:
    """The counts that cannot have fallen unless a log has been rotated away in part."""

    def total(rows: list[Row], name: str, outcome: str) -> int:
        return sum(row["row_count"] for row in rows if (row["input"], row["outcome"]) == (name, outcome))

    day, settings = run["dt"], logs.settings
    for name in logs.inventory:
        now, then = provenance.rows_now(logs, name, day), provenance.rows_read(run, name)
        if now < then and provenance.has_same_inputs(run, settings, [name]):
            loss = f"the {name} now have {count_of(now, 'row')} of {day}, and it was built from {then:,}."
            now, then = now - total(counts, name, "repeated"), then - total(published, name, "repeated")
            yield _Tally(day, now, then, run["is_final"], loss)
    if provenance.has_lost_later_events(run, logs) and provenance.has_same_inputs(run, settings):
        now, then = total(counts, "events", "used"), total(published, "events", "used")
        loss = f"{now:,} events now credit {day} where {then:,} did, so the days after it have lost some."
        yield _Tally(day, now, then, False, loss)


def refusals(logs: Logs, health: Rows) -> dict[date, str]:
    """Each refused day, with the whole of the finding that daily_status gives as its cause."""
    causes = [row for row in health if row["status"] == "refused" and row["detail"].startswith(row["cause"])]
    in_full = partial(with_first_row, logs.engine, logs.package, logs.settings)
    return {row["dt"]: in_full(row) if row["check"] == "rejected_rows" else row["detail"] for row in causes}


def refusal(refused: Mapping[date, str], published: Iterable[date]) -> InputError:
    days = sorted(refused)
    lines = [f"{day} is refused: {refused[day]}" for day in days[:3]]
    if days[3:]:
        lines.append(f"Also refused: {listed(days[3:], most=20)}. daily_status says why.")
    lines.append("If the logs are right as they are, --force publishes the day, marked as forced.")
    if spans := spans_of(published):
        lines.append(f"Published: {listed(spans, most=20)}.")
    return InputError("\n".join(lines))
