"""How often the health checks refuse a sound day, or keep it provisional. The product's own checks judge each shop."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.error_rates import Rate, Row
from rankwh.daily import health
from rankwh.daily.logs import open_logs
from rankwh.daily.models import run_models
from rankwh.package.days import Span
from rankwh.settings import load_settings
from rankwh.warehouse import Warehouse

log = logging.getLogger(__name__)

TRIALS = 200  # days of each shop
FIRST_DAY, LENGTH, HOUR = date(2021, 1, 4), 5, 3600
ALL_DAY = tuple(1.1 + np.sin((np.arange(24) - 10) * np.pi / 12))
OFFICE = tuple(1.0 if 9 <= hour < 17 else 0.002 for hour in range(24))
# Each platform's share of the people, and how much they click beside those of the first.
# The last one's clicks are then scaled by the shop's `seldom`.
PLATFORMS = {0.6: 1, 0.25: 1 / 15, 0.1: 0.5, 0.05: 1}


@dataclass(frozen=True)
class Shop:
    requests: int  # on an average day
    hours: tuple[float, ...] = ALL_DAY
    clicks: float = 0.15  # for each impression; at night, half of that
    items: int = 2_000
    visit: float = 3  # requests in one sitting
    click_seconds: float = 20
    organic: float = 0.2  # the share of the purchases that follow no list
    names_requests: bool = True
    weekend: float = 1.0
    robot: int = 0  # requests of one user within two hours, who never clicks
    has_cuts: bool = False  # two arms, a small third model, and platforms of which the smaller ones click less
    seldom: float = 1 / 15  # how much the smallest platform clicks, beside the first
    rebuys: float = 0  # the share of the purchases that are made again minutes later


SHOPS = {
    "5 requests a day": Shop(5),
    "30 requests a day": Shop(30),
    "150 requests a day": Shop(150),
    "1,000 requests a day": Shop(1_000),
    "office hours, and closed at weekends": Shop(400, OFFICE, weekend=0.01),
    "1 click in 100 impressions": Shop(600, clicks=0.01),
    "90% of purchases follow no list": Shop(400, organic=0.9),
    "a catalogue of 20 items, and events by user": Shop(300, items=20, organic=0.7, names_requests=False),
    "sittings of 30 requests": Shop(600, visit=30),
    "e-mail, clicked hours later": Shop(400, OFFICE, visit=1, click_seconds=3 * HOUR),
    "a robot as busy as everyone else": Shop(300, robot=300),
    "arms and platforms, 100 requests a day": Shop(100, has_cuts=True),
    "arms and platforms, and 1 purchase in 5 made twice": Shop(1_000, has_cuts=True, rebuys=0.2),
    "arms and platforms, a robot, and events by user": Shop(
        500, has_cuts=True, robot=200, items=50, names_requests=False
    ),
    # The others often click twice in a list, so this platform has a click in about a fiftieth as many lists.
    "a small platform that hardly clicks": Shop(2_500, visit=1, clicks=0.3, has_cuts=True, seldom=1 / 150),
}


def simulate(shop: Shop, days: int, seed: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The impressions and the events. People differ in how much they click, and days in how many come."""
    random = np.random.default_rng(seed)
    traffic = random.lognormal(0, 0.3, days) * np.where(np.arange(days) % 7 >= 5, shop.weekend, 1)
    day = np.repeat(np.arange(days), random.poisson(traffic * shop.requests / shop.visit))
    hour = random.choice(24, len(day), p=np.divide(shop.hours, sum(shop.hours)))
    keenness = random.gamma(2, 0.5, len(day)) * np.where(hour < 6, 0.5, 1)
    people = random.integers(1, 5 * shop.requests, len(day))
    sitting = np.repeat(np.arange(len(day)), random.geometric(1 / shop.visit, len(day)))
    start = (24 * day + hour + random.random(len(day))) * HOUR
    ts, user, keen = (
        start[sitting] + random.exponential(60 * shop.visit, len(sitting)),
        people[sitting],
        keenness[sitting],
    )
    robot = np.repeat(24 * np.arange(days) + random.uniform(0, 22, days), shop.robot)
    ts = np.append(ts, (robot + random.uniform(0, 2, len(robot))) * HOUR)
    user, keen = np.append(user, np.full(len(robot), 10**9)), np.append(keen, np.zeros(len(robot)))
    platform = np.searchsorted(np.cumsum(list(PLATFORMS)), user // 2 % 100 / 100, side="right") * shop.has_cuts
    model = np.where(user % 37 == 0, 2, user % 2)
    keen = (
        keen * np.array(list(PLATFORMS.values()))[platform] * np.where(platform == len(PLATFORMS) - 1, shop.seldom, 1)
    )

    request, position = np.divmod(np.arange(len(ts) * LENGTH), LENGTH)
    item = (random.integers(shop.items, size=len(ts))[request] + position) % shop.items
    shown = {
        "request_id": request,
        "user_id": user[request],
        "item_id": item,
        "position": position + 1,
        "at": ts[request],
    } | ({"model": model[request], "platform": platform[request]} if shop.has_cuts else {})
    clicked = np.flatnonzero(random.random(len(item)) < shop.clicks * keen[request])
    clicked_at = shown["at"][clicked] + 1 + random.exponential(shop.click_seconds, len(clicked))
    buys = random.random(len(clicked)) < 0.15
    others = random.poisson(buys.sum() * shop.organic / (1 - shop.organic))
    events = {
        "request_id": np.append(
            request[clicked] if shop.names_requests else np.full(len(clicked), -1), np.full(buys.sum() + others, -1)
        ),
        "user_id": np.concatenate(
            [shown["user_id"][clicked], shown["user_id"][clicked][buys], random.integers(1, 10 * shop.requests, others)]
        ),
        "item_id": np.concatenate([item[clicked], item[clicked][buys], random.integers(shop.items, size=others)]),
        "is_click": np.arange(len(clicked) + buys.sum() + others) < len(clicked),
        "at": np.concatenate(
            [
                clicked_at,
                clicked_at[buys] + random.lognormal(7.5, 2, buys.sum()),
                random.uniform(0, days * 24 * HOUR, others),
            ]
        ),
    }
    again = np.flatnonzero(~events["is_click"] & (random.random(len(events["at"])) < shop.rebuys))
    events = {name: np.append(column, column[again] + 300 * (name == "at")) for name, column in events.items()}
    return shown, events


def judge(shop: Shop, days: int, seed: int, folder: Path) -> list[set[str]]:
    """The statuses that the checks gave each day. A week on either side is only logged."""
    shown, events = simulate(shop, days + 14, seed)
    ts = f"timestamp '{FIRST_DAY}' + to_milliseconds((1000 * \"at\")::bigint) as ts"
    with duckdb.connect() as connection:
        connection.register("shown", shown).register("events", events)
        connection.sql(f'select * exclude ("at"), {ts} from shown').to_parquet(str(folder / "impressions.parquet"))
        kinds = "nullif(request_id, -1) as request_id, if(is_click, 'click', 'purchase') as event_type"
        kinds += ", if(is_click, null, 5 + item_id % 40) as value"
        connection.sql(f"select user_id, item_id, {kinds}, {ts} from events").to_parquet(str(folder / "events.parquet"))
    (folder / "rankwh.toml").write_text(
        'dimensions = ["platform"]\n' * shop.has_cuts
        + '[impressions]\npath = "impressions.parquet"\n[events]\npath = "events.parquet"'
    )
    settings = load_settings(folder / "rankwh.toml")
    span = Span(FIRST_DAY + timedelta(days=7), FIRST_DAY + timedelta(days=6 + days))
    with open_logs(settings, span, folder) as opened:
        logs = health.with_facts(opened, span, [])
        for name in run_models(logs.engine, logs.package.plan("daily_health"), settings):
            if name == "daily_quality_reasons":
                health.add_runner_findings(logs, Warehouse(settings), logs.engine.rows(f"from {name}"))
        checks = logs.engine.rows("from daily_health")
    statuses: dict[date, set[str]] = {}
    for check in checks:
        statuses.setdefault(check["dt"], set()).add(check["status"])
        if check["status"] != "ok":
            log.warning("Shop %d, %s: %s", seed, check["dt"], check["detail"])
    return list(statuses.values())


def rows(trials: int) -> Iterator[Row]:
    days = []
    for seed, shop in enumerate(SHOPS.values()):
        with tempfile.TemporaryDirectory() as folder:
            days += judge(shop, trials, seed, Path(folder))
    statuses = {"Refused": "refused", "Kept provisional": "open"}
    yield Row("All shops", {name: Rate.of([status in day for day in days]) for name, status in statuses.items()})
