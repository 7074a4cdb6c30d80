"""How each contender is started, timed and read."""

import json
import logging
import math
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path

import duckdb

from benchmarks import bucket, processes
from benchmarks.peers import IR_MEASURES, Peer
from benchmarks.processes import Command, Failed
from benchmarks.results import Figures, Timing
from benchmarks.simulation import LAST_DAY, Logs, Runs
from rankwh.package.days import Span
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package

log = logging.getLogger(__name__)

CONTENDERS = Path(__file__).parent / "contenders"
RANKWH = (sys.executable, "-m", "rankwh")
# Another run is made only if it would end within this time, so slow contenders run once.
BUDGET_SECONDS = 30


@dataclass
class Bench:
    work: Path
    scale: float = 1
    most_runs: int = 5
    with_peers: bool = True
    versions: dict[str, str] = field(default_factory=lambda: {n: metadata.version(n) for n in ("rankwh", "duckdb")})
    _timed: dict[str, Timing] = field(default_factory=dict)

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def time(
        self,
        name: str,
        command: Command,
        read: Callable[[str], Figures] = lambda output: {},
        before: Callable[[], object] = lambda: None,
    ) -> Timing:
        """The best of a few runs, each after an untimed `before`. Cases that share a command share its timing."""
        line = shlex.join(map(str, command))
        if line not in self._timed:
            log.info("%s: %s", name, line)
            self._timed[line] = self._best(command, read, before)
        return replace(self._timed[line], name=name)

    def _best(self, command: Command, read: Callable[[str], Figures], before: Callable[[], object]) -> Timing:
        runs: list[processes.Finished] = []
        try:
            for _ in range(self.most_runs):
                before()
                runs.append(processes.run(command))
                if sum(run.seconds for run in runs) + runs[-1].seconds > BUDGET_SECONDS:
                    break
        except Failed as failure:
            return failed("", failure)
        best = min(runs, key=lambda run: run.seconds)
        return Timing("", best.seconds, max(run.peak_bytes for run in runs) / 1e9, len(runs), read(best.output))

    def evaluate(self, runs: Runs) -> Timing:
        options = [word for measure in _measures(runs) for word in ("-m", measure)]
        return self.time("rankwh", [*RANKWH, "eval", *self._files(runs), *options, "--format", "json"], _read_eval)

    def join(self, runs: Runs) -> Timing:
        return self.time("DuckDB's bare join", [sys.executable, CONTENDERS / "bare_join.py", *self._files(runs)])

    def read(self, runs: Runs) -> Timing:
        return self.time("one DuckDB read", [sys.executable, CONTENDERS / "one_read.py", self._files(runs)[1]])

    def peer(self, peer: Peer, runs: Runs) -> Timing:
        python = peer.python(self.work / "environments")
        self.versions |= peer.versions(self.work / "environments")
        script: Command = [python, CONTENDERS / f"{peer.script}.py"]
        command = [*script, *self._files(runs)]
        if peer is IR_MEASURES and runs.trec:
            command = [python.with_name("ir_measures"), *self._files(runs), "nDCG@10 AP", "--places", "15"]

        def fill_cache() -> None:
            if peer.compiles:
                processes.run([*script, *self._files(replace(runs, queries=20))])

        return self.time(peer.name, command, _read_lines, fill_cache)

    def scan(self, logs: Logs) -> Timing:
        patterns = [logs.folder(self.work / "inputs") / logs.pattern(name) for name in ("impressions", "events")]
        return self.time("one DuckDB scan", [sys.executable, CONTENDERS / "one_scan.py", *patterns])

    def metrics(self, name: str, logs: Logs, memory_limit: str | None = None) -> Timing:
        """All days of the logs, into an empty warehouse."""
        if memory_limit:
            return self._built(name, logs, self.config(logs, memory_limit, f'memory_limit = "{memory_limit}"'))
        return self._built(name, logs, self.config(logs))

    def metrics_from_s3(self, logs: Logs) -> Timing:
        config = self.config(logs, "s3", place=f"s3://{bucket.BUCKET}/")
        with bucket.serving(config.parent) as prefix:
            return self._built("rankwh", logs, config, prefix)

    def _built(self, name: str, logs: Logs, config: Path, prefix: Command = ()) -> Timing:
        command = [*prefix, *build(config, logs.days)]
        return self.time(name, command, read_metrics, lambda: remove_warehouse(config)).checked(_truth(config))

    def replay(self, logs: Logs) -> Timing:
        """A candidate that reverses every list, on a day that `metrics` has built."""
        config = self.config(logs)
        if not (candidate := config.with_name("reversed.parquet")).exists():
            shown = duckdb.connect().read_parquet(str(config.parent / logs.pattern("impressions")))
            shown.select("request_id, item_id, position as score").to_parquet(str(candidate))
        command = [*RANKWH, "replay", candidate, "--date", str(LAST_DAY), "--config", config, "--format", "json"]
        return self.time("rankwh", command, _read_replay).checked({"revenue": _truth(config)["revenue"]})

    def pages(self, config: Path) -> list[Timing]:
        """Each kind of page on first load, slowest first. The script times them, as the server's start is no part."""
        try:
            served = processes.run([sys.executable, CONTENDERS / "served_pages.py", config])
        except Failed as failure:
            return [failed("the server", failure)]
        seconds = sorted(json.loads(served.output).items(), key=lambda page: -page[1])
        return [Timing(f"the {page} page", time, served.peak_bytes / 1e9, 1) for page, time in seconds]

    def config(self, logs: Logs, variant: str = "usual", *more: str, place: str = "") -> Path:
        """Settings beside the logs, named after their warehouse. All that they leave out is the default."""
        lines = [f'warehouse = "warehouse-{variant}"', "simulated = true", 'dimensions = ["category"]', *more]
        if logs.devices:
            usual = [measure.name for measure in daily_measures(Package())]
            lines.append(f"measures = {[*usual, 'session_success_rate', 'reformulation_rate', 'requests_per_session']}")
        lines += ["[surfaces.search]", "[surfaces.similar]", "k = 5"] * logs.surfaces
        lines += [f'[{name}]\npath = "{place}{logs.pattern(name)}"' for name in ("impressions", "events")]
        file = logs.folder(self.work / "inputs") / f"warehouse-{variant}.toml"
        # The simulated users look at a position in proportion to the inverse of its square root.
        file.write_text("\n".join([*lines, "[bias]\nexponent = 0.5\n"]))
        return file

    def _files(self, runs: Runs) -> list[Path]:
        return [runs.folder(self.work / "inputs") / name for name in runs.files]


def failed(name: str, failure: Failed) -> Timing:
    log.warning("Failed: %s", failure)
    return Timing(name, verdict=f"failed: {str(failure).splitlines()[0]}")


def build(config: Path, days: int) -> Command:
    """`rankwh metrics` for the last so many days."""
    span = Span(LAST_DAY, LAST_DAY).widened(before=days - 1)
    return [*RANKWH, "metrics", *span.options.split(), "--config", config, "--format", "json"]


def remove_warehouse(config: Path) -> None:
    shutil.rmtree(config.with_suffix(""), ignore_errors=True)


def read_metrics(output: str) -> Figures:
    """Rolled up over days and models."""
    rows = json.loads(output)

    def total(metric: str, column: str) -> float:
        return math.fsum(row[column] for row in rows if row["metric"] == metric)

    means = {metric: total(metric, "numerator") / total(metric, "denominator") for metric in ("ndcg@10", "revenue")}
    return means | {"requests": total("ndcg@10", "requests")}


def _truth(config: Path) -> Figures:
    return json.loads(config.with_name("truth.json").read_text())


def _read_replay(output: str) -> Figures:
    return {row["metric"]: row["logged"] for row in json.loads(output)}


def _measures(runs: Runs) -> tuple[str, str]:
    """The contenders have the same pairs."""
    return "ndcg@10", "ap" if runs.trec else "ap@10"


def _read_eval(output: str) -> Figures:
    return {row["measure"]: row["value"] for row in json.loads(output)}


def _read_lines(output: str) -> Figures:
    """A measure and its value on each line."""
    return {name.lower(): float(value) for name, value in map(str.split, output.splitlines())}
