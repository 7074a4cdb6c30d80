"""The cases: what each one runs, and what it aims for."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import rankwh
from benchmarks import processes
from benchmarks.bench import RANKWH, Bench, build, failed, read_metrics, remove_warehouse
from benchmarks.peers import IR_MEASURES, NUMBA, PEERS, POLARS, PYTREC_EVAL, RANX, Peer
from benchmarks.results import Outcome, Timing, faster, memory, quick, within
from benchmarks.simulation import LAST_DAY, Logs, Runs

log = logging.getLogger(__name__)

# Peers, and how many times as fast as each rankwh aims to be.
Goals = Sequence[tuple[Peer, float]]


def _race(bench: Bench, title: str, runs: Runs, peers: Sequence[Peer], goals: Goals = ()) -> Outcome:
    """rankwh and its peers on one run. pytrec_eval, which is trec_eval's own code, says what is right."""
    if not bench.with_peers:
        return Outcome(title, [bench.evaluate(runs).checked({})])
    expected = bench.peer(PYTREC_EVAL, runs).figures
    ours = bench.evaluate(runs).checked(expected)
    theirs = {peer.name: bench.peer(peer, runs).checked(expected, peer.conventions) for peer in peers}
    return Outcome(title, [ours, *theirs.values()], [faster(ours, theirs[peer.name], times) for peer, times in goals])


def lists(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(1_000_000), 20, relevant_share=0.06)
    title = f"`eval`, NDCG@10 and AP@10: {runs.queries:,} lists of 20, from Parquet"
    goals = [(PYTREC_EVAL, 20), (NUMBA, 1), (POLARS, 1)]
    join = bench.join(runs)
    race = _race(bench, title, runs, PEERS, goals)
    ours = race.timings[0]
    return Outcome(title, [*race.timings, join], [*race.targets, within(ours, 3, join), memory(ours, 0.6)])


def trec_run(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(7_000), 1_000, relevant_share=0.001, trec=True)
    title = f"`eval`, NDCG@10 and AP: a TREC run of {runs.queries:,} × 1,000 lines"
    race, read = _race(bench, title, runs, [PYTREC_EVAL, IR_MEASURES, RANX], [(IR_MEASURES, 6)]), bench.read(runs)
    return Outcome(title, [*race.timings, read], [*race.targets, within(race.timings[0], 1.7, read)])


def small_run(bench: Bench) -> Outcome:
    runs = Runs(50, 1_000, relevant_share=0.1, trec=True)
    title = "`eval`: a small TREC run, of 50 × 1,000 lines"
    return _race(bench, title, runs, [PYTREC_EVAL, IR_MEASURES], [(IR_MEASURES, 1)])


def long_run(bench: Bench) -> Outcome:
    runs = Runs(1, bench.scaled(100_000, least=20), relevant_share=0.5, trec=True)
    return _race(bench, f"`eval`: one query with {runs.length:,} items, half of them relevant", runs, [PYTREC_EVAL])


def relevant_run(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(1_000), 1_000, relevant_share=1, trec=True)
    return _race(bench, f"`eval`: {runs.queries:,} × 1,000 lines, every item relevant", runs, [PYTREC_EVAL])


def _day(bench: Bench, requests: int = 1_000_000) -> Logs:
    return Logs(bench.scaled(requests, least=20))


def day(bench: Bench) -> Outcome:
    logs = _day(bench)
    ours, scan = bench.metrics("rankwh", logs), bench.scan(logs)
    title = f"`metrics`, verification included: a day of {logs.requests:,} requests × 20"
    return Outcome(title, [ours, scan], [within(ours, 12, scan), memory(ours, 1.5)])


def day_by_user(bench: Bench) -> Outcome:
    usual = bench.metrics("the day with request ids", _day(bench))
    ours = bench.metrics("rankwh", replace(_day(bench), event_request_ids=False))
    return Outcome("`metrics`: that day with no request ids on events", [ours, usual], [within(ours, 2, usual)])


def day_with_surfaces(bench: Bench) -> Outcome:
    usual = bench.metrics("the day without", _day(bench))
    ours = bench.metrics("rankwh", replace(_day(bench), surfaces=True))
    return Outcome("`metrics`: that day on three surfaces", [ours, usual], [within(ours, 1.05, usual)])


def day_with_devices(bench: Bench) -> Outcome:
    usual = bench.metrics("the day without", _day(bench))
    ours = bench.metrics("rankwh", replace(_day(bench), devices=True))
    return Outcome("`metrics`: that day with devices and sessions", [ours, usual], [within(ours, 1.33, usual)])


def day_among_others(bench: Bench) -> Outcome:
    usual = bench.metrics("that day alone", _day(bench))
    ours = bench.metrics("rankwh", replace(_day(bench), neighbours=2))
    title = "`metrics`: such a day, with the logs of two more on each side"
    return Outcome(title, [ours, usual], [within(ours, 1.25, usual)])


def day_from_csv(bench: Bench) -> Outcome:
    usual = bench.metrics("the day from Parquet", _day(bench))
    ours = bench.metrics("rankwh", replace(_day(bench), layout="csv"))
    return Outcome("`metrics`: that day from CSV", [ours, usual], [within(ours, 1.8, usual), memory(ours, 1.5)])


def day_from_s3(bench: Bench) -> Outcome:
    usual = bench.metrics("the day from local files", _day(bench))
    return Outcome("`metrics`: that day from S3, simulated by moto", [bench.metrics_from_s3(_day(bench)), usual])


def replay(bench: Bench) -> Outcome:
    built = bench.metrics("building the day", _day(bench))
    return Outcome("`replay`: a new order for every list of that day", [bench.replay(_day(bench)), built])


def pages(bench: Bench) -> Outcome:
    bench.metrics("building the day", _day(bench))
    timings = bench.pages(bench.config(_day(bench)))
    return Outcome("`serve`: the slowest page of that day, on first load", timings, [quick(timings[0], 3)])


def demo_pages(bench: Bench) -> Outcome:
    config = bench.work / "demo-shop" / "rankwh.toml"
    shutil.rmtree(config.parent, ignore_errors=True)
    rankwh.demo(config.parent)
    processes.run(build(config, 45))
    timings = bench.pages(config)
    return Outcome("`serve`: the slowest page of the demo, on first load", timings, [quick(timings[0], 1)])


def _large_day(bench: Bench, times: int, memory_limit: str) -> Outcome:
    logs = _day(bench, times * 1_000_000)
    usual = bench.metrics(f"a day of 1/{times} the size", _day(bench))
    ours = bench.metrics("rankwh", logs, memory_limit)
    title = f'`metrics`: a day of {logs.requests:,} requests, with `memory_limit = "{memory_limit}"`'
    return Outcome(title, [ours, usual], [within(ours, 1.3 * times, usual)])


def backfill(bench: Bench) -> Outcome:
    """Start-up weighs on a small day and flatters the backfill, so it also meets a day as large as itself."""
    logs = replace(_day(bench, 20_000), days=30, layout="csv")
    ours = bench.metrics("rankwh", logs)
    small = bench.metrics("one such day", replace(logs, days=1))
    large = bench.metrics("one day with as many rows", replace(logs, days=1, requests=30 * logs.requests))
    title = f"`metrics`: a backfill of 30 days of {logs.requests:,} requests, from one CSV file per input"
    return Outcome(title, [ours, small, large], [within(ours, 1.5, small, rows=30), within(ours, 1.5, large)])


def history(bench: Bench) -> Outcome:
    logs = Logs(bench.scaled(500, least=100), days=bench.scaled(730, least=31), layout="folder a day")
    title = f"One day's commands with {logs.days:,} days in the warehouse, of {logs.requests:,} requests each"
    try:
        short, long = (_last_day_commands(bench, logs, days) for days in (30, logs.days))
    except processes.Failed as failure:
        return Outcome(title, [failed("filling the warehouse", failure)])
    long[0] = long[0].checked(short[0].figures)
    return Outcome(title, long + short, [within(years, 2, month) for years, month in zip(long, short, strict=True)])


def _last_day_commands(bench: Bench, logs: Logs, days: int) -> list[Timing]:
    config = bench.config(logs, f"{days}-days")
    log.info("Building %d days", days)
    remove_warehouse(config)
    processes.run(build(config, days))
    return [
        bench.time(f"`metrics` with {days} days", build(config, 1), read_metrics),
        bench.time(f"`prometheus` with {days} days", [*RANKWH, "prometheus", "--config", config]),
        bench.time(
            f"`drilldown` with {days} days", [*RANKWH, "drilldown", "--date", str(LAST_DAY), "--config", config]
        ),
    ]


def _hurt(bench: Bench, title: str, logs: Logs) -> Outcome:
    usual = Logs(logs.requests, event_request_ids=logs.event_request_ids)
    timings = [bench.metrics("rankwh", logs), bench.metrics("an ordinary day of that size", usual)]
    return Outcome(f"`metrics`: {logs.requests:,} requests, {title}", timings)


def long_list(bench: Bench) -> Outcome:
    logs = replace(_day(bench, 100_000), longest_list=min(100_000, bench.scaled(100_000, least=20)))
    return _hurt(bench, f"one of them with {logs.longest_list:,} items", logs)


def all_relevant(bench: Bench) -> Outcome:
    return _hurt(bench, "every item relevant", replace(_day(bench, 100_000), all_relevant=True))


def heavy_user(bench: Bench) -> Outcome:
    logs = replace(_day(bench), event_request_ids=False, heavy_user_share=0.05)
    return _hurt(bench, "5% of them from one user, and no request ids on events", logs)


CASES: dict[str, Callable[[Bench], Outcome]] = {
    "eval": lists,
    "eval-trec": trec_run,
    "eval-small": small_run,
    "metrics": day,
    "metrics-by-user": day_by_user,
    "metrics-surfaces": day_with_surfaces,
    "metrics-devices": day_with_devices,
    "metrics-among-others": day_among_others,
    "metrics-csv": day_from_csv,
    "metrics-s3": day_from_s3,
    "metrics-ten-times": partial(_large_day, times=10, memory_limit="2GB"),
    "metrics-billion": partial(_large_day, times=50, memory_limit="4GB"),
    "backfill": backfill,
    "history": history,
    "replay": replay,
    "pages": pages,
    "pages-demo": demo_pages,
    "eval-long-list": long_run,
    "eval-all-relevant": relevant_run,
    "metrics-long-list": long_list,
    "metrics-all-relevant": all_relevant,
    "metrics-heavy-user": heavy_user,
}
# This case takes longer than all the others together, so it runs only when it is named.
ON_REQUEST = ("metrics-billion",)
