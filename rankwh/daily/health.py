"""Whether a day's logs can be believed. Most checks are the models of sql/models/health; these need the runner."""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

import rankwh
from rankwh.daily import provenance
from rankwh.daily.logs import Logs
from rankwh.daily.missing_events import missing_events
from rankwh.daily.rejections import rejection_faults
from rankwh.inputs.files import find_entries
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs, seen_until

RUNNER_CHECKS = ["files", "rejected_rows", "missing_events", "lost_rows"]
# A log has clearly fewer rows if it lost more than this share, and at least so many.
_LOST_SHARE, _LOST_ROWS = 0.03, 10
_LONGEST_CLOSURE_DAYS = 31


def with_facts(logs: Logs, span: Span, forced: Sequence[date]) -> Package:
    """The logs' package, with what the runner can tell the models about them."""
    facts: dict[str, object] = {"runner_checks": RUNNER_CHECKS, "forced_days": forced}
    macros = logs.package.macros
    if macros.has_column("impressions", "user_id"):
        # The users of the days around matter only to events that are matched by user.
        days = macros.is_nearby() if macros.has_events_by("user_id") else macros.is_logged(after=1)
        anonymous = f"select 1 from source_impressions where {days} and {macros.is_anonymous('user_id')} limit 1"
        facts["impressions_have_anonymous_users"] = bool(logs.engine.rows(anonymous))
    # A shop that closes for the weekend has no events in Friday's window, and Monday's folder is not read.
    if logs.settings.events and "{date}" in (path := logs.settings.events.path or ""):
        after = span.last + timedelta(days=macros.reach()["after"] + 1)
        later = Span(after, after).widened(after=_LONGEST_CLOSURE_DAYS)
        facts["events_resume"] = bool(find_entries(path, logs.settings.folder, later))
    return logs.package.using(**facts)


def add_runner_findings(logs: Logs, package: Package, warehouse: Warehouse, counts: Rows) -> None:
    """Make the relation that daily_health reads them from. `counts` are the rows of daily_quality_reasons."""
    rejections = rejection_faults(logs.engine, package, logs.settings, counts, logs.undated)
    findings = [(day, "files", "open", text) for day, text in logs.unfinished.items() if day not in logs.faults]
    for day in sorted({row["dt"] for row in counts if row["input"] == "impressions"}):
        own = [row for row in counts if row["dt"] == day]
        faults = {
            "files": logs.faults.get(day),
            "rejected_rows": rejections.get(day),
            "lost_rows": next(_lost_rows(logs, warehouse, day, own), None),
            "missing_events": missing_events(logs, package, day, own),
        }
        findings += [(day, check, "refused", text) for check, text in faults.items() if text]
    logs.engine.view("runner_findings", package.query("checks/runner_findings", findings=findings))


def _lost_rows(logs: Logs, warehouse: Warehouse, day: date, counts: list[Row]) -> Iterator[str]:
    """A log that has been rotated away in part must not replace the day that was built from all of it."""
    if day not in warehouse.days:
        return
    run = current_runs(warehouse, [day])[day]
    with warehouse.connect(["daily_quality"], [day]) as engine:
        published = engine.rows("select * from daily_quality")

    def total(rows: list[Row], name: str, outcome: str) -> int:
        return sum(row["row_count"] for row in rows if (row["input"], row["outcome"]) == (name, outcome))

    def is_clearly_fewer(now: int, then: int) -> bool:
        return then - now >= max(_LOST_ROWS, _LOST_SHARE * then)

    remedy = "The published day stays as it is. To rebuild it, restore the logs."
    for name in logs.inventory:
        then = provenance.rows_read(run, name)
        now = provenance.rows_now(logs, name, day)
        is_fewer = is_clearly_fewer(now - total(counts, name, "repeated"), then - total(published, name, "repeated"))
        if is_fewer and provenance.has_same_inputs(run, logs.settings, [name]):
            yield f"the {name} now have {count_of(now, 'row')} of {day}, and it was built from {then:,}.\n{remedy}"
    # The following days' events credit this day too. A provisional day may rightly lose some to later impressions,
    # and so may a day of another release, or one whose users were told apart in another way.
    ended = max((ts for kind, ts in seen_until(run).items() if kind != "impression"), default=datetime.min)
    ends = max((row["latest"] for row in logs.inventory.get("events", [])), default=datetime.min)
    had_same_users = json.loads(run["settings"]).get("anonymous_users") == logs.settings.anonymous_users
    was_settled = run["is_final"] and run["version"] == rankwh.__version__ and had_same_users
    is_alike = run["rules"] == logs.settings.fingerprint and provenance.has_same_inputs(run, logs.settings)
    then, now = total(published, "events", "used"), total(counts, "events", "used")
    if is_clearly_fewer(now, then) and is_alike and (was_settled or ends < ended):
        yield f"{now:,} events now credit {day} where {then:,} did, so the days after it have lost some.\n{remedy}"


def forced_days(warehouse: Warehouse, days: Sequence[date]) -> list[date]:
    checked = [day for day in days if warehouse.has("daily_health", day)]
    sql = "select distinct dt from daily_health where status = 'forced'"
    return [row["dt"] for row in warehouse.facts("daily_health", sql, checked)]


def refusals(statuses: Rows, health: Rows) -> dict[date, str]:
    """Each refused day of daily_status, with the whole finding of daily_health that its detail is the start of."""
    causes = {row["dt"]: row["detail"] for row in statuses if row["status"] == "refused"}
    failed = (row for row in health if row["status"] == "refused")
    return {row["dt"]: row["detail"] for row in failed if row["detail"].startswith(causes[row["dt"]])}


def refusal(refused: dict[date, str], published: str) -> InputError:
    days = sorted(refused)
    lines = [f"{day} is refused: {refused[day]}" for day in days[:3]]
    if days[3:]:
        lines.append(f"Also refused: {listed(days[3:], most=20)}. Build one alone to see why.")
    lines.append("If the logs are right as they are, --force publishes the day, marked as forced.")
    return InputError("\n".join([*lines, *([f"Published: {published}."] if published else [])]))


def health_notes(health: list[Row], last_final_day: date) -> list[str]:
    """Of the published days' rows of daily_health, what the clock alone does not explain."""
    notes = []
    if forced := [row for row in health if row["status"] == "forced"]:
        days = listed(sorted({row["dt"] for row in forced}))
        checks = listed(dict.fromkeys(row["check"] for row in forced))
        notes.append(f"Forced past {checks}, and so left out of baselines and verdicts: {days}. See daily_health.")
    unusual = [row for row in health if row["check"] != "window" or row["dt"] <= last_final_day]
    notes += [f"{row['dt']} is provisional: {row['detail']}" for row in unusual if row["status"] == "open"][:3]
    return notes
