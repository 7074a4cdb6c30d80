"""Seeded, simulated inputs. Each is written once, into a folder named after all that decides its content."""

import hashlib
import json
import logging
import math
import shutil
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal

import duckdb

from rankwh.onboarding import demo_files, shop

log = logging.getLogger(__name__)

SEED = 1
LAST_DAY = date(2023, 7, 15)
PART_REQUESTS = 250_000
_HERE = Path(__file__).parent


def literal(path: Path) -> str:
    return str(duckdb.ConstantExpression(str(path)))


@dataclass(frozen=True)
class Input(ABC):
    @property
    def sources(self) -> list[Path]:
        return [Path(__file__), *sorted(_HERE.glob("*.sql"))]

    def folder(self, parent: Path) -> Path:
        """Where its files are; the first call writes them."""
        sources = [file.read_text(encoding="utf-8") for file in self.sources]
        digest = hashlib.sha256(repr((self, sources)).encode()).hexdigest()[:8]
        folder = parent / f"{type(self).__name__.lower()}-{digest}"
        if not folder.exists():
            log.info("Simulating %s", self)
            shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
            draft.mkdir(parents=True)
            self.write(draft)
            draft.rename(folder)
        return folder

    @abstractmethod
    def write(self, folder: Path) -> None: ...

    def _simulate(self, script: str, **more: Any) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect()
        connection.execute("set enable_progress_bar = false")
        for name, value in (asdict(self) | more | {"seed": SEED}).items():
            connection.execute(f'set variable "{name}" = ?', [value])
        for name in ("chance", script):
            connection.execute((_HERE / f"{name}.sql").read_text(encoding="utf-8"))
        return connection


@dataclass(frozen=True)
class Runs(Input):
    """A ranked list for each query, and judgments: Parquet with integer ids, or TREC text."""

    queries: int
    length: int
    relevant_share: float
    trec: bool = False

    @property
    def files(self) -> tuple[str, str]:
        return ("qrels.txt", "run.txt") if self.trec else ("judgments.parquet", "run.parquet")

    def write(self, folder: Path) -> None:
        prefix, options = ("trec_", "format csv, header false, delimiter ' '") if self.trec else ("", "format parquet")
        with self._simulate("runs") as connection:
            for view, file in zip(("judgments", "run"), self.files, strict=True):
                connection.execute(f"copy {prefix}{view} to {literal(folder / file)} ({options})")


@dataclass(frozen=True)
class Logs(Input):
    """Impressions and events, with truth.json: the figures that they must give."""

    requests: int  # a day
    days: int = 1
    last_day: date = LAST_DAY
    layout: Literal["parquet", "folder a day", "csv"] = "parquet"
    late_share: float = 0.0  # of the events before the last day; in a folder a day, they have files named late_*
    event_request_ids: bool = True
    longest_list: int = 20
    all_relevant: bool = False
    heavy_user_share: float = 0.0
    devices: bool = False  # each user has one, and a third of the requests have no user

    @property
    def first_day(self) -> date:
        return self.last_day - timedelta(days=self.days - 1)

    def pattern(self, name: str) -> str:
        """The `path` setting of the impressions or the events."""
        return name + {"parquet": "/*.parquet", "folder a day": "/date={date}/*.parquet", "csv": ".csv"}[self.layout]

    def write(self, folder: Path) -> None:
        numbers = range(total := self.requests * self.days)
        size = PART_REQUESTS if self.layout == "parquet" else total
        with ThreadPoolExecutor(max_workers=4) as pool:
            sums = list(pool.map(partial(self._write_part, folder), (numbers[n : n + size] for n in numbers[::size])))
        ndcg, ap, revenue = (math.fsum(column) / total for column in zip(*sums, strict=True))
        # Without a request id, an event may rightly go to a later list with the same item. Only totals hold then.
        ranking = {"ndcg@10": ndcg, "ap": ap} if self.event_request_ids else {}
        (folder / "truth.json").write_text(json.dumps({"requests": total, "revenue": revenue} | ranking))

    def _write_part(self, folder: Path, part: range) -> tuple[float, ...]:
        users = math.ceil(self.requests / 4)
        with self._simulate("logs", first=part.start, stop=part.stop, first_day=self.first_day, users=users) as world:
            for name in ("impressions", "events"):
                world.execute(self._copy(name, folder, part.start))
            return tuple(world.execute("from truth").fetchall()[0])

    def _copy(self, name: str, folder: Path, number: int) -> str:
        if self.layout == "csv":
            return f"copy {name} to {literal(folder / self.pattern(name))}"
        (target := folder / name).mkdir(exist_ok=True)
        if self.layout == "parquet":
            return f"copy {name} to {literal(target / f'{number:09}.parquet')}"
        is_late = f"ts < '{self.last_day}' and hash(ts, item_id) % 1000 < 1000 * {self.late_share}"
        parts = {"data": f"not ({is_late})", "late": is_late} if name == "events" else {"data": "true"}
        return ";".join(
            f"copy (select *, ts::date as date from {name} where {condition}) to {literal(target)} "
            f"(format parquet, partition_by date, overwrite_or_ignore, filename_pattern '{file}_{{i}}')"
            for file, condition in parts.items()
        )


@dataclass(frozen=True)
class Shop(Input):
    """The demo shop, which has the queries, the test and the shuffled lists that the reading commands need."""

    requests: int  # a day
    days: int

    @property
    def sources(self) -> list[Path]:
        return [Path(module) for module in (__file__, shop.__file__, demo_files.__file__)]

    def write(self, folder: Path) -> None:
        demo_files.demo(folder, days=self.days, requests=self.requests, last_day=LAST_DAY)
        # Two raters, who grade as many pairs as a day has requests.
        with duckdb.connect() as connection:
            connection.sql(f"""
                select n // 20 as query_id, n as item_id, rater, (hash(n) + (hash(n, rater) % 5 = 0)::int) % 4 as grade
                from range({self.requests}) as pairs (n), range(2) as raters (rater)
            """).to_parquet(str(folder / "raters.parquet"))
