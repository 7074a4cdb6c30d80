"""`rankwh demo`: the simulated shop's logs and settings, as a real shop would have them."""

import logging
import tempfile
from datetime import date
from os import PathLike
from pathlib import Path

from rankwh.days import Day, Span, parse_day
from rankwh.engines import DuckDB
from rankwh.errors import InputError
from rankwh.onboarding.shop import CATEGORIES, EVENT_TYPES, INCIDENT_DAY, Columns, Shop

log = logging.getLogger(__name__)

DAYS, REQUESTS = 45, 5_000
_TITLE = "# The demo shop. Its logs are simulated."
_SETTINGS = f"""{_TITLE}
simulated = true
dimensions = ["category"]

[impressions]
path = "logs/impressions/{{date}}/*.parquet"

[events]
path = "logs/events/{{date}}/*.parquet"

[items]
path = "catalogue.parquet"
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
        _write(engine, f"select 'item-' || range as item_id from range({len(shop.price)})", root / "catalogue.parquet")
        for day in span:
            log.info("Simulating %s", day)
            _write_day(engine, shop, day, root / "logs")
    return settings


def is_demo(folder: Path) -> bool:
    settings = folder / "rankwh.toml"
    return settings.is_file() and settings.read_bytes().startswith(_TITLE.encode())


def _write_day(engine: DuckDB, shop: Shop, day: date, logs: Path) -> None:
    """Events are filed under the day on which they happen. Checkout logs no request id."""
    for old in logs.glob(f"*/*/from-{day}-*.parquet"):
        old.unlink()
    request_id = f"'r{day:%y%m%d}-' || request"
    ts = f"timestamp '{day}' + to_milliseconds((second * 1000)::bigint)"
    impressions = f"""
        select {request_id} as request_id, 'user-' || id as user_id, if(on_v2, 'v2', 'v1') as model,
            {list(CATEGORIES)}[category + 1] as category, {ts} as ts, 'item-' || item as item_id, position
        from simulated"""
    events = f"""
        select {ts} as ts, if(event_type = 'purchase', null, {request_id}) as request_id, 'user-' || id as user_id,
            'item-' || item as item_id, event_type, if(isnan(value), null, value) as value
        from (select *, {list(EVENT_TYPES)}[type + 1] as event_type from simulated)"""
    for part, traffic in enumerate(shop.traffic(day)):
        name = f"from-{day}-{part}.parquet"
        _offer(engine, traffic.impressions)
        _write(engine, impressions, logs / "impressions" / str(day) / name)
        _offer(engine, traffic.events)
        for when in Span(day, day).widened(after=1):
            _write(
                engine, f"from ({events}) where ts::date = '{when}' order by all", logs / "events" / str(when) / name
            )


def _offer(engine: DuckDB, columns: Columns) -> None:
    engine.connection.register("simulated", columns)


def _write(engine: DuckDB, sql: str, file: Path) -> None:
    draft = engine.scratch_file(".parquet")
    engine.copy(sql, draft)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(file)
