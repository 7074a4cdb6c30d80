"""What a file probably is, and which of its columns are which, from their names and a few rows."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, get_args

from rankwh.engines import DuckDB
from rankwh.engines.duck import identifier, literal
from rankwh.errors import InputError
from rankwh.inputs.expressions import Expression
from rankwh.inputs.files import shown_path
from rankwh.inputs.layout import File, column_key, find_layout
from rankwh.inputs.scan import Part, scan_files
from rankwh.inputs.sources import FIELDS
from rankwh.inputs.table import Field, FieldType, Reading, read_table
from rankwh.rendering import Package
from rankwh.settings import OUTCOMES, EventType

_SAMPLE_ROWS = 20_000

# Other names for each field, the likeliest first.
_NAMES = {
    "request_id": "req_id search_id srch_id impression_id query_id list_id slate_id rec_id recommendation_id "
    "serp_id request qid session_id",
    "item_id": "product_id prop_id doc_id document_id article_id sku sku_id goods_id video_id content_id listing_id "
    "object_id asin item product doc docno",
    "position": "pos rank slot ordinal rank_position display_position index",
    "items": "item_ids product_ids article_ids_inview results result_ids recommendations shown_items item_list "
    "query_response_hit_ids",
    "ts": "date_time event_time impression_time request_time timestamp event_timestamp event_ts time created_at "
    "logged_at shown_at date",
    "user_id": "uid user customer_id visitor_id member_id client_id device_id anonymous_id",
    "model": "model_name model_id model_version variant arm ranker algorithm algo policy treatment ab_group bucket",
    "click": "clicked is_click is_clicked click_bool clicks was_clicked binary_relevance",
    "favorite": "favorited favourite is_favorite liked is_like wishlisted",
    "cart": "carted add_to_cart added_to_cart is_cart",
    "purchase": "purchased is_purchase bought booked booking_bool converted conversion ordered",
    "dwell": "dwell_time dwell_seconds dwell_s dwell_ms dwell_time_ms",
    "watch": "watch_time watch_seconds play_time watch_ms watch_time_ms play_time_ms",
    "revenue": "gmv gross_bookings_usd order_value",
    "grade": "relevance relevance_grade judgment rating label",
    "event_type": "event event_name action action_name action_type behavior behavior_type type",
    "event_id": "uuid message_id",
    "value": "event_value",
    "seconds": "duration duration_seconds duration_ms",
    "money": "revenue amount order_value price",
    "published_at": "published published_time publish_time publish_date release_date created_at",
    "query": "query_text search_query user_query keyword search_term query_id qid",
}
_TYPES = {
    "click": "clicked clicks tap item_click product_click select_item open",
    "dwell": "dwell_time stay read_time",
    "watch": "watch_time play play_time",
    "favorite": "fav favourite like wishlist add_to_wishlist collect save bookmark",
    "cart": "add_to_cart add_cart atc basket add_to_basket",
    "purchase": "buy bought order transaction booking book conversion pay",
}
_USUAL_DIMENSIONS = ("category", "surface", "page", "placement", "platform", "device", "devicetype", "country", "site")


@dataclass(frozen=True)
class Sample:
    part: Part
    columns: dict[str, str]  # each column or nested field by its name, as a SQL expression


@dataclass
class Guess:
    input: str
    sample: Sample
    columns: dict[str, str]
    missing: list[str] = field(default_factory=list)
    options: dict[str, tuple[object, str]] = field(default_factory=dict)  # each with how it was chosen
    types: dict[str, str | None] = field(default_factory=dict)
    dimensions: list[str] = field(default_factory=list)
    day: date | None = None

    @property
    def has_outcomes(self) -> bool:
        return any(name in self.columns for name in OUTCOMES)

    def need(self, name: str) -> None:
        """Add a field that another input calls for."""
        if found := _find(self.sample, name):
            self.columns[name] = found
        else:
            self.missing.append(name)


def sample(engine: DuckDB, path: Path, encoding: str) -> Sample:
    file = File(path, shown_path(path, Path.cwd()), encoding)
    known = {column_key(name) for field_name, names in _NAMES.items() for name in [field_name, *names.split()]}
    layout = find_layout(file, known)
    wanted = layout.columns or [name for field_name, names in _NAMES.items() for name in [field_name, *names.split()]]
    [whole] = scan_files(engine, [file], wanted)
    table = f"sample_{engine.scratch_file('').name}"
    engine.table(table, f"select * from ({whole.sql}) order by rankwh_line limit {_SAMPLE_ROWS}")

    columns = {name: _spelled(name) for name in whole.kinds}
    for name in whole.kinds:
        for (value,) in engine.execute(f"select {identifier(name)} from {table} limit 100"):
            columns |= {".".join(path): ".".join(map(_spelled, path)) for path in _fields([name], value)}
    return Sample(Part(f"select * from {table}", whole.kinds, whole.origin, whole.offered), columns)


def _fields(path: list[str], value: object) -> list[list[str]]:
    if isinstance(value, str) and value.startswith('{"'):
        try:
            value = json.loads(value)
        except ValueError:
            return []
    if not isinstance(value, dict):
        return [path]
    return [leaf for key, inner in value.items() for leaf in _fields([*path, str(key)], inner)]


def _spelled(name: str) -> str:
    reserved = ("user", "order", "group", "select", "from", "to", "end", "when", "table", "default", "like", "in")
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) and name.lower() not in reserved else identifier(name)


def guess(engine: DuckDB, sample: Sample) -> Guess:
    name = _input(engine, sample)
    columns: dict[str, str] = {}
    for each in FIELDS[name]:
        if (found := _find(sample, each.name)) and found not in columns.values():
            columns[each.name] = _in_seconds(found) if each.name in ("dwell", "watch") else found
    if name == "impressions":
        _drop_unlikely(columns)
    listed_as = ("item_id", "position") if "items" in columns else ()
    missing = [each.name for each in FIELDS[name] if each.required and each.name not in (*columns, *listed_as)]
    if name == "events" and not {"request_id", "user_id"} & set(columns):
        missing.append("request_id")

    guessed = Guess(name, sample, columns, missing)
    _look_at_times(engine, guessed)
    if name == "impressions":
        _look_at_lists(engine, guessed)
    elif name == "events":
        _look_at_events(engine, guessed)
    return guessed


def _input(engine: DuckDB, sample: Sample) -> str:
    def has(*names: str) -> bool:
        return any(_find(sample, name) for name in names)

    if has("event_type") and has("ts") and not has("items") and (not has("position") or _names_events(engine, sample)):
        return "events"
    if has("query") and has("grade") and not has("ts"):
        return "judgments"
    return "items" if has("item_id") and not has("position", "items", "request_id", "user_id") else "impressions"


def _in_seconds(column: str) -> str:
    return f"{column} / 1000" if column.lower().endswith("ms") else column


def _drop_unlikely(columns: dict[str, str]) -> None:
    """Beside a list, an outcome is the whole request's. A rating is as likely the product's stars as a grade."""
    unlikely = ["item_id", *OUTCOMES] if "items" in columns and "position" not in columns else ["items"]
    if column_key(columns.get("grade", "")) != "grade" and (
        "click" in columns or "rating" in columns.get("grade", "").lower()
    ):
        unlikely.append("grade")
    for name in unlikely:
        columns.pop(name, None)


def _look_at_events(engine: DuckDB, guessed: Guess) -> None:
    sample, columns = guessed.sample, guessed.columns
    values = _values(engine, sample, columns["event_type"], "name")
    guessed.types = {value: _type(value) for value in values if value.lower() not in get_args(EventType)}
    if "value" in columns:
        return
    # Seconds and money in columns of their own must each go to the right events.
    seconds = _find(sample, "dwell") or _find(sample, "watch") or _find(sample, "seconds")
    sources = {"dwell": seconds, "watch": _find(sample, "watch") or seconds, "purchase": _find(sample, "money")}
    branches = [
        f"when {literal(value)} then ({source if ours == 'purchase' else _in_seconds(source)})::text"
        for value in values
        if (source := sources.get((ours := _type(value)) or ""))
    ]
    if branches:
        columns["value"] = f"case {columns['event_type']} {' '.join(branches)} end"


def _find(sample: Sample, field_name: str) -> str | None:
    """A top-level column goes before a nested field; item.id passes for item_id."""
    for wanted in [field_name, *_NAMES[field_name].split()]:
        for depth in (None, -2, -1):
            for name, expression in sample.columns.items():
                is_leaf = not any(other.startswith(f"{name}.") for other in sample.columns)
                if is_leaf and column_key("".join(name.split(".")[depth:])) == column_key(wanted):
                    return expression
    return None


def _type(value: str) -> str | None:
    key = column_key(value)
    return next((ours for ours, names in _TYPES.items() if key in map(column_key, [ours, *names.split()])), None)


def _names_events(engine: DuckDB, sample: Sample) -> bool:
    """Events often carry the position that was clicked; then only their types tell them from impressions."""
    return any(map(_type, _values(engine, sample, _find(sample, "event_type") or "", "name")))


def _typed(engine: DuckDB, sample: Sample, fields: dict[Field, str]) -> str:
    """The sample as the daily job would read it."""
    mapping = {each.name: Expression(expression, each.name) for each, expression in fields.items()}
    return read_table(engine, Package(), [sample.part], Reading("guess", list(fields), mapping)).sql


def _values(engine: DuckDB, sample: Sample, expression: str, type_: FieldType) -> list[Any]:
    typed = _typed(engine, sample, {Field("value", type_): expression})
    counted = f"select value from ({typed}) where value is not null group by value order by count(*) desc, value"
    return [value for (value,) in engine.execute(f"{counted} limit 40")]


def _look_at_times(engine: DuckDB, guessed: Guess) -> None:
    if "ts" not in guessed.columns:
        return
    try:
        typed = _typed(engine, guessed.sample, {Field("ts", "time"): guessed.columns["ts"]})
        guessed.day = engine.value(f"select mode(ts::date) from ({typed})")
        how = "NOT KNOWN: the times cannot be read without it"
    except InputError:
        how = "NOT KNOWN: the dates may have the day or the month first"
    if guessed.day is None:
        guessed.options["timestamp_format"] = ("%d/%m/%Y %H:%M:%S", how)


def _look_at_lists(engine: DuckDB, guessed: Guess) -> None:
    sample, columns = guessed.sample, guessed.columns
    if "position" in columns and 0 in _values(engine, sample, columns["position"], "whole"):
        guessed.options["first_position"] = (0, "guessed: the log has position 0")
    if "request_id" not in columns:
        return
    taken = {each.name for each in FIELDS["impressions"]} | {*columns.values(), "day", "file", "line", "dt"}
    names = [name for name in sample.part.kinds if sample.columns[name] == name and name.lower() not in taken]
    attributes = {Field(f"value_of_{nth}", "name"): name for nth, name in enumerate(names)}
    typed = _typed(engine, sample, {Field("request_id", "id"): columns["request_id"], **attributes})
    requests = engine.value(f"select count(distinct request_id) from ({typed})")
    for each, name in attributes.items():
        counts = f"select count(distinct {each.name}), count(distinct (request_id, {each.name})) from ({typed})"
        [(values, pairs)] = engine.execute(counts)
        if 2 <= values <= 30 and values < requests == pairs:
            guessed.dimensions.append(name)
    guessed.dimensions.sort(key=lambda name: column_key(name) not in _USUAL_DIMENSIONS)
