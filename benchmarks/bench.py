"""How a contender is started, timed and read."""

import logging
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from benchmarks import processes
from benchmarks.peers import Peer
from benchmarks.processes import ROOT, Command
from benchmarks.results import Figures, Timing
from benchmarks.simulation import Input

log = logging.getLogger(__name__)

CONTENDERS = Path(__file__).parent / "contenders"
RANKWH = (sys.executable, "-m", "rankwh")


def _versions() -> dict[str, str]:
    return {"Python": platform.python_version(), "DuckDB": metadata.version("duckdb")}


def read_lines(output: str) -> Figures:
    """A name and its value on each line."""
    return {name.lower(): float(value) for name, value in map(str.split, output.splitlines())}


@dataclass
class Bench:
    work: Path
    scale: float = 1
    most_runs: int = 3
    with_peers: bool = True
    checkout: Path = ROOT
    budget: float = 30  # Another run is made only if all would end within so many seconds.
    versions: dict[str, str] = field(default_factory=_versions)

    def scaled(self, count: int, least: int = 20) -> int:
        return max(least, round(count * self.scale))

    def folder(self, simulated: Input) -> Path:
        return simulated.folder(self.work / "inputs")

    def site(self, name: str) -> Path:
        """An empty folder, which stays until the next run, so that a printed command can be run again."""
        shutil.rmtree(folder := self.work / "sites" / name, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def run(self, command: Command) -> str:
        """Untimed."""
        return processes.run(command, self.checkout).output

    def time(
        self,
        name: str,
        command: Command,
        read: Callable[[str], Figures] = lambda output: {},
        before: Callable[[], object] = lambda: None,
        exits: int = 0,
    ) -> Timing:
        """The best of a few runs, each after an untimed `before`. One that times itself gives a figure `seconds`."""
        log.info("%s: %s", name, shlex.join(map(str, command)))
        runs: list[tuple[processes.Finished, Figures]] = []
        try:
            for _ in range(self.most_runs):
                before()
                finished = processes.run(command, self.checkout, exits=exits)
                runs.append((finished, read(finished.output)))
                if sum(run.seconds for run, _ in runs) + finished.seconds > self.budget:
                    break
        except Exception as failure:
            return failed(name, failure)
        timed = [(figures.pop("seconds", run.seconds), figures) for run, figures in runs]
        seconds, figures = min(timed, key=lambda each: each[0])
        return Timing(name, seconds, max(run.peak_bytes for run, _ in runs) / 1e9, len(runs), figures)

    def python(self, peer: Peer) -> Path:
        python = peer.python(self.work / "environments")
        self.versions |= peer.versions(self.work / "environments")
        return python


def failed(name: str, failure: Exception) -> Timing:
    log.warning("%s failed: %s", name, failure, exc_info=not isinstance(failure, processes.Failed))
    return Timing(name, verdict=f"failed: {(str(failure) or repr(failure)).splitlines()[0]}")


def lay(source: Path, target: Path, *without: str) -> None:
    """Add the files that the target lacks. Nothing changes a log or a Parquet file in place, so those are linked."""

    def add(file: str, new: str) -> None:
        if not Path(new).exists():
            (os.link if file.endswith((".parquet", ".csv")) else shutil.copy2)(file, new)

    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*without), copy_function=add, dirs_exist_ok=True)


def as_it_is(warehouse: Path) -> Callable[[], None]:
    """A function that puts the warehouse back as it is now, or removes it if there is none yet."""
    kept = warehouse.with_name("kept")
    shutil.rmtree(kept, ignore_errors=True)
    if warehouse.exists():
        lay(warehouse, kept)

    def restore() -> None:
        shutil.rmtree(warehouse, ignore_errors=True)
        if kept.exists():
            lay(kept, warehouse)

    return restore
