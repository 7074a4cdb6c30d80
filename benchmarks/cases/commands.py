"""Every other command, on the demo shop. They are only timed here; the tests check what they say."""

import json
import shutil
import sys
from dataclasses import replace
from datetime import timedelta

from benchmarks.bench import CONTENDERS, RANKWH, Bench, as_it_is, lay, read_lines
from benchmarks.cases.daily import build
from benchmarks.results import Figures, Outcome
from benchmarks.simulation import LAST_DAY, Shop

DAYS = 30
BUDGET_SECONDS = 4


def every_command(bench: Bench, requests: int) -> Outcome:
    shop, site = Shop(bench.scaled(requests, least=500), DAYS), bench.site(f"shop-{requests}")
    lay(bench.folder(shop), site)
    config, warehouse, first = site / "rankwh.toml", site / "warehouse", LAST_DAY - timedelta(days=DAYS - 1)
    bench = replace(bench, budget=BUDGET_SECONDS)
    timings = [bench.time("`metrics`, all days", build(config, first, LAST_DAY), before=as_it_is(warehouse))]
    restore = as_it_is(warehouse)

    here = ["--config", config]
    day, month = [*here, "--date", str(LAST_DAY)], [*here, "--date", str(first), "--to", str(LAST_DAY)]
    ask = f"select request_id, user_id from recommendation_metrics where dt = '{LAST_DAY}' order by user_id, 1 limit 1"
    [one] = json.loads(bench.run([*RANKWH, "query", ask, *here, "--format", "json"]))
    commands = {
        "`compare`": ["v1", "v2", *month],
        "`plan`": ["--detect", "0.1", *month],
        "`correlate`": ["--retention-days", "7", *month],
        "`bias`": month,
        "`replay`": ["--score", "rating - ln(position) / 3", *month],
        "`judgments`": ["--out", site / "judgments.parquet", *month],
        "`opportunities`": month,
        "`pool`": ["--queries", "100", *month],
        "`report`": ["--out", site / "report.html", *month],
        "`query`": ["select model, avg(ndcg) from recommendation_metrics group by model", *here],
        "`prometheus`": here,
        "`forget`": [one["user_id"], *here],
        "`prune`": ["--before", str(first + timedelta(days=7)), *here],
        "`repair`": here,
        "`sql`": here,
        "`drilldown`, one day": day,
        "`lists`, one day": day,
        "`explain`, one day": [one["request_id"], *day],
        "`verify`, one day": day,
        "`agreement`": [site / "raters.parquet"],
    }
    for name, arguments in commands.items():
        timings.append(bench.time(name, [*RANKWH, name.split("`")[1], *arguments], before=restore))
    restore()

    def count(output: str) -> Figures:
        return {"rows": len(json.loads(output))}

    # The last day has an incident, so `alerts` exits with 1. So would a crash, but that prints no JSON.
    timings.append(bench.time("`alerts`, one day", [*RANKWH, "alerts", *day, "--format", "json"], count, exits=1))
    logs = [file for name in ("impressions", "events") for file in (site / "logs" / name / str(LAST_DAY)).iterdir()]
    drafts = site / "drafts"
    init = [*RANKWH, "init", *logs, "--config", drafts / "rankwh.toml"]
    timings.append(bench.time("`init`, one day", init, before=lambda: (shutil.rmtree(drafts, True), drafts.mkdir())))
    pages = [sys.executable, CONTENDERS / "served_pages.py", config]
    timings.append(bench.time("`serve`, the slowest page", pages, read_lines))
    return Outcome(f"{shop.requests:,} requests a day", timings)
