"""`rankwh demo`: the simulated shop's logs and settings, as a real shop would have them."""

import logging
import tempfile
from collections.abc import Iterable
from datetime import date
from os import PathLike
from pathlib import Path

import numpy as np

from rankwh.engines import DuckDB
from rankwh.onboarding.shop import (
    BRANDS,
    CATEGORIES,
    EVENT_TYPES,
    GOODS,
    INCIDENT_DAY,
    MODELS,
    NONE,
    QUERIES,
    Columns,
    Shop,
)
from rankwh.package.days import Day, Span, parse_day
from rankwh.results.errors import InputError

log = logging.getLogger(__name__)

DAYS, REQUESTS = 45, 5_000
_TITLE = "# The demo shop. Its logs are simulated."
_SETTINGS = f"""{_TITLE}
simulated = true
dimensions = ["category"]
attributes = ["brand", "rating"]
default_surface = "search"

[impressions]
path = "logs/impressions/{{date}}/*.parquet"

[events]
path = "logs/events/{{date}}/*.parquet"

[items]
path = "catalogue.parquet"

[experiment]
shares = {{ v1 = 50, v2 = 50 }}

[bias]
shuffled = "random"  # A few guests get their lists in random order.

[surfaces.search]

[surfaces.similar]  # A widget on the product page.
k = 4
"""


def demo(
    folder: str | PathLike[str], *, days: int = DAYS, requests: int = REQUESTS, last_day: Day = INCIDENT_DAY
) -> Path:
    """Write `days` of logs that end on `last_day`, and return the path of their settings."""
    if days < 1 or not 1 <= requests <= 20_000_000:
        raise InputError("a demo has 1 day or more, and from 1 to 20,000,000 requests a day.")
    last = parse_day(last_day)
    span = Span.parse(date.fromordinal(max(1, last.toordinal() - days + 1)), last)
    root = Path(folder)
    settings = root / "rankwh.toml"
    if not is_demo(root) and any((root / name).exists() for name in ("rankwh.toml", "logs", "catalogue.parquet")):
        raise InputError(f"{root} has settings or logs of its own. Name a new folder for the demo.")
    root.mkdir(parents=True, exist_ok=True)
    if not settings.exists():
        settings.write_text(_SETTINGS, encoding="utf-8")

    shop = Shop(requests)
    with tempfile.TemporaryDirectory(dir=root, prefix=".draft-") as scratch, DuckDB(Path(scratch)) as engine:
        engine.execute("set preserve_insertion_order = true")
        _offer(engine, {"item": np.arange(len(shop.brand)), "brand": shop.brand, "rating": shop.rating})
        title = f"concat_ws(' ', name, {_texts(GOODS)}[item // {shop.shelf} + 1], item)"
        catalogue = f"""
            select 'item-' || item as item_id, {title} as title, name as brand, rating
            from (select *, {_texts(BRANDS)}[brand + 1] as name from simulated)"""
        _write(engine, catalogue, root / "catalogue.parquet")
        # The events of the day after close the last day's attribution window.
        for day in span.widened(after=1):
            log.info("Simulating %s", day)
            _write_day(engine, shop, day, root / "logs")
    return settings


def is_demo(folder: Path) -> bool:
    settings = folder / "rankwh.toml"
    return settings.is_file() and settings.read_bytes().startswith(_TITLE.encode())


def _write_day(engine: DuckDB, shop: Shop, day: date, logs: Path) -> None:
    """Events are filed under the day on which they happen.

    Each day, a third of the users stay signed out until they save an item. Checkout logs a user, but no device and no
    request id.
    """
    for old in logs.glob(f"*/*/from-{day}-*.parquet"):
        old.unlink()
    request_id = f"'r{day:%y%m%d}-' || request"
    ts = f"timestamp '{day}' + to_milliseconds((second * 1000)::bigint)"
    user_id, device_id = "if(id < 0, null, 'user-' || id)", "if(id < 0, 'guest-' || -id, 'device-' || id)"
    item_id, is_signed_in = f"'item-' || nullif(item, {NONE})", f"(id + {day.toordinal()}) % 3 > 0"
    is_checkout = "event_type = 'purchase' and id >= 0"
    queries = _texts(query for of_category in QUERIES for query in of_category)
    impressions = f"""
        select {request_id} as request_id, if({is_signed_in}, {user_id}, null) as user_id, {device_id} as device_id,
            if(query = {NONE}, 'similar', 'search') as surface, {_texts(MODELS)}[model + 1] as model,
            {queries}[category * {len(QUERIES[0])} + nullif(query, {NONE}) + 1] as query,
            {_texts(CATEGORIES)}[category + 1] as category, {ts} as ts,
            {item_id} as item_id, if(item = {NONE}, null, position) as position
        from simulated"""
    events = f"""
        select {ts} as ts, if({is_checkout}, null, {request_id}) as request_id,
            if({is_signed_in} or event_type in ('favorite', 'cart', 'purchase'), {user_id}, null) as user_id,
            if({is_checkout}, null, {device_id}) as device_id,
            {item_id} as item_id, event_type, if(isnan(value), null, value) as value
        from (select *, {_texts(EVENT_TYPES)}[type + 1] as event_type from simulated)"""
    for part, traffic in enumerate(shop.traffic(day)):
        name = f"from-{day}-{part}.parquet"
        _offer(engine, traffic.impressions)
        _write(engine, impressions, logs / "impressions" / str(day) / name)
        _offer(engine, traffic.events)
        for when in Span(day, day).widened(after=1):
            _write(
                engine, f"from ({events}) where ts::date = '{when}' order by all", logs / "events" / str(when) / name
            )


def _texts(texts: Iterable[str]) -> str:
    """As a list in SQL."""
    return f"[{', '.join(f'$${text}$$' for text in texts)}]"


def _offer(engine: DuckDB, columns: Columns) -> None:
    engine.connection.register("simulated", columns)


def _write(engine: DuckDB, sql: str, file: Path) -> None:
    draft = engine.scratch_file(".parquet")
    engine.copy(sql, draft)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(file)
