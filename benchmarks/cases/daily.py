"""The daily job. No run finds its work already done, but for the one whose name says so."""

import json
import math
import shutil
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from benchmarks.bench import CONTENDERS, RANKWH, Bench, as_it_is, lay, read_lines
from benchmarks.peers import POLARS
from benchmarks.processes import Command
from benchmarks.results import Figures, Outcome, Timing
from benchmarks.simulation import Logs
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package

OURS = "`rankwh metrics`"
LOGS = ("impressions", "events")
LATE_SHARE = 0.03
_SESSION_MEASURES = ["session_success_rate", "reformulation_rate", "requests_per_session"]


def day(bench: Bench) -> Outcome:
    logs = Logs(bench.scaled(1_000_000))
    timings = [_alone(bench, OURS, logs)]
    if bench.with_peers:
        files = [bench.folder(logs) / logs.pattern(name) for name in LOGS]
        command = [bench.python(POLARS), CONTENDERS / "day_with_polars.py", *files]
        timings.append(bench.time(POLARS.name, command, read_lines).checked(_truth(bench.folder(logs))))
    return Outcome(f"A day of {20 * logs.requests:,} impressions", timings)


def ten_times(bench: Bench) -> Outcome:
    logs, limit = Logs(bench.scaled(10_000_000)), 'memory_limit = "2GB"'
    return Outcome(f"A day of {20 * logs.requests:,} impressions, with `{limit}`", [_alone(bench, OURS, logs, limit)])


def small_day(bench: Bench) -> Outcome:
    return Outcome("A day of 2,000 requests", [_alone(bench, OURS, Logs(2_000))])


def variants(bench: Bench) -> Outcome:

    logs, usual = Logs(bench.scaled(1_000_000)), [measure.name for measure in daily_measures(Package())]
    by_user = replace(logs, event_request_ids=False)
    timings = [
        _alone(bench, "read from CSV", replace(logs, layout="csv")),
        _alone(
            bench, "with devices and sessions", replace(logs, devices=True), f"measures = {usual + _SESSION_MEASURES}"
        ),
        _alone(bench, "events without request ids", by_user),
        _alone(bench, "the same, 5% from one user", replace(by_user, heavy_user_share=0.05)),
    ]
    return Outcome(f"Other days of {20 * logs.requests:,} impressions", timings)


def awkward(bench: Bench) -> Outcome:
    logs = Logs(bench.scaled(100_000))
    timings = [
        _alone(bench, "ordinary", logs),
        _alone(bench, f"one list of {logs.requests:,}", replace(logs, longest_list=logs.requests)),
        _alone(bench, "every item relevant", replace(logs, all_relevant=True)),
    ]
    return Outcome(f"Days of {20 * logs.requests:,} impressions", timings)


def night(bench: Bench) -> Outcome:
    """The clock decides what is provisional, so these logs end yesterday, and are simulated anew on another day."""
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    logs = Logs(bench.scaled(400_000, least=500), 2, yesterday, "folder a day", LATE_SHARE)
    if not (parent := bench.work / "nights" / str(yesterday)).exists():
        shutil.rmtree(parent.parent, ignore_errors=True)
    source, config = logs.folder(parent), _settings(bench.site("night"), logs)

    lay(source, config.parent, "late_*", f"date={yesterday}", f"date={yesterday + timedelta(days=1)}")
    bench.run(build(config, logs.first_day))
    restore = as_it_is(config.with_name("warehouse"))
    lay(source, config.parent)

    def published(_: str) -> Figures:
        """Both days as they now stand. They equal the truth only if the late events were credited."""
        output = bench.run([*RANKWH, "query", "select * from daily_metrics", "--config", config, "--format", "json"])
        provisional = {row["dt"] for row in json.loads(output) if not row["is_final"]}
        return _read_metrics(output) | {"provisional days": len(provisional)}

    timings = [
        bench.time(OURS, build(config, yesterday), published, restore),
        bench.time("again, with nothing new", build(config, yesterday), published),
    ]
    truth = _truth(source) | {"provisional days": 2}
    title = f"A night: a new day of {20 * logs.requests:,} impressions, and a refresh of the day before"
    return Outcome(title, [timing.checked(truth) for timing in timings])


def build(config: Path, first: date, last: date | None = None) -> Command:
    days = ["--date", str(first), *(["--to", str(last)] if last else [])]
    return [*RANKWH, "metrics", *days, "--config", config, "--format", "json"]


def _alone(bench: Bench, name: str, logs: Logs, *settings: str) -> Timing:
    """A day, into an empty warehouse."""
    source = bench.folder(logs)
    config = _settings(bench.site(source.name), logs, *settings)
    lay(source, config.parent)
    empty = as_it_is(config.with_name("warehouse"))
    timing = bench.time(name, build(config, logs.last_day), _read_metrics, empty)
    empty()
    return timing.checked(_truth(source))


def _settings(site: Path, logs: Logs, *more: str) -> Path:
    """All that they leave out is the default."""
    paths = [f'[{name}]\npath = "{logs.pattern(name)}"' for name in LOGS]
    lines = ["simulated = true", 'dimensions = ["category"]', *more, *paths]
    (file := site / "rankwh.toml").write_text("\n".join(lines))
    return file


def _read_metrics(output: str) -> Figures:
    """Rolled up over days and models."""
    rows = json.loads(output)

    def total(metric: str, column: str) -> float:
        return math.fsum(row[column] for row in rows if row["metric"] == metric)

    means = {name: total(name, "numerator") / total(name, "denominator") for name in ("ndcg@10", "ap", "revenue")}
    return means | {"requests": total("ndcg@10", "requests")}


def _truth(source: Path) -> Figures:
    return json.loads((source / "truth.json").read_text())
