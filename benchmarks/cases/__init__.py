"""The cases, in the order of their figures in docs/performance.md."""

from collections.abc import Callable
from functools import partial

from benchmarks.bench import Bench
from benchmarks.cases import commands, daily, offline
from benchmarks.results import Outcome

CASES: dict[str, Callable[[Bench], Outcome]] = {
    "eval": offline.lists,
    "eval-trec": offline.trec_run,
    "eval-small": offline.small_run,
    "eval-all-relevant": offline.relevant_run,
    "dicts": partial(offline.dicts, queries=5_000, calls=3),
    "dicts-small": partial(offline.dicts, queries=50, calls=100),
    "day": daily.day,
    "day-ten-times": daily.ten_times,
    "day-small": daily.small_day,
    "night": daily.night,
    "day-variants": daily.variants,
    "day-awkward": daily.awkward,
    "commands-small": partial(commands.every_command, requests=2_000),
    "commands-large": partial(commands.every_command, requests=50_000),
}
