"""What a file probably is, and which of its columns are which, from their names and a few rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from rankwh.definitions import daily_package
from rankwh.engines.duck import literal
from rankwh.errors import InputError
from rankwh.inputs.layout import column_key
from rankwh.inputs.sources import fields_of
from rankwh.inputs.table import Field
from rankwh.onboarding.sample import Sample
from rankwh.rendering import Package
from rankwh.settings import Impressions, Settings
from rankwh.signals import outcomes_of, signals_of

_OUTCOMES = list(outcomes_of(Package()))
_SIGNALS = [signal.name for signal in signals_of(Package())]
# Other names for each type of event.
_TYPES = {
    "click": "clicked clicks tap item_click product_click select_item open",
    "dwell": "dwell_time stay read_time",
    "watch": "watch_time play play_time",
    "favorite": "fav favourite like wishlist add_to_wishlist collect save bookmark",
    "cart": "add_to_cart add_cart atc basket add_to_basket",
    "purchase": "buy bought order transaction booking book conversion pay",
}
_USUAL_DIMENSIONS = ("category", "surface", "page", "placement", "platform", "device", "devicetype", "country", "site")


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
        return any(name in self.columns for name in _OUTCOMES)

    def need(self, name: str) -> None:
        """Add a field that another input calls for."""
        if found := self.sample.find(name):
            self.columns[name] = found
        else:
            self.missing.append(name)


def guess(sample: Sample) -> Guess:
    name = _input(sample)
    columns: dict[str, str] = {}
    fields = fields_of(name, Settings(impressions=Impressions(path="log")))
    for each in fields:
        if (found := sample.find(each.name)) and found not in columns.values():
            columns[each.name] = _in_seconds(found) if each.name in ("dwell", "watch") else found
    if name == "impressions":
        _drop_unlikely(columns)
    listed_as = ("item_id", "position") if "items" in columns else ()
    missing = [each.name for each in fields if each.required and each.name not in (*columns, *listed_as)]
    if name == "events" and not {"request_id", "user_id"} & set(columns):
        missing.append("request_id")

    guessed = Guess(name, sample, columns, missing)
    _look_at_times(guessed)
    if name == "impressions":
        _look_at_lists(guessed)
    elif name == "events":
        _look_at_events(guessed)
    return guessed


def _input(sample: Sample) -> str:
    def has(*names: str) -> bool:
        return any(sample.find(name) for name in names)

    types = sample.find("event_type")
    # Events often carry the position that was clicked; then only their types tell them from impressions.
    if types and has("ts") and not has("items") and (not has("position") or any(map(_type, sample.values(types)))):
        return "events"
    if has("query") and has("grade") and not has("ts"):
        return "judgments"
    return "items" if has("item_id") and not has("position", "items", "request_id", "user_id") else "impressions"


def _in_seconds(column: str) -> str:
    return f"{column} / 1000" if column_key(column).endswith("ms") else column


def _drop_unlikely(columns: dict[str, str]) -> None:
    """Beside a list, an outcome is the whole request's. A rating is as likely the product's stars as a grade."""
    unlikely = ["item_id", *_OUTCOMES] if "items" in columns and "position" not in columns else ["items"]
    if column_key(columns.get("grade", "")) != "grade" and (
        "click" in columns or "rating" in columns.get("grade", "").lower()
    ):
        unlikely.append("grade")
    for name in unlikely:
        columns.pop(name, None)


def _look_at_events(guessed: Guess) -> None:
    sample, columns = guessed.sample, guessed.columns
    values = sample.values(columns["event_type"])
    guessed.types = {value: _type(value) for value in values if value.lower() not in _SIGNALS}
    if "value" in columns:
        return
    # Seconds and money in columns of their own must each go to the right events.
    seconds = sample.find("dwell") or sample.find("watch") or sample.find("seconds")
    sources = {"dwell": seconds, "watch": sample.find("watch") or seconds, "purchase": sample.find("money")}
    branches = [
        f"when {literal(value)} then ({source if ours == 'purchase' else _in_seconds(source)})::text"
        for value in values
        if (source := sources.get((ours := _type(value)) or ""))
    ]
    if branches:
        columns["value"] = f"case {columns['event_type']} {' '.join(branches)} end"


def _type(value: str) -> str | None:
    key = column_key(value)
    return next((ours for ours, names in _TYPES.items() if key in map(column_key, [ours, *names.split()])), None)


def _look_at_times(guessed: Guess) -> None:
    sample, times = guessed.sample, guessed.columns.get("ts")
    if not times or not sample.values(times):
        return
    try:
        typed = sample.typed({Field("ts", "time"): times})
        guessed.day = sample.engine.value(f"select mode(ts::date) from ({typed})")
        how = "NOT KNOWN: the times cannot be read without it"
    except InputError:
        how = "NOT KNOWN: the dates may have the day or the month first"
    if guessed.day is None:
        guessed.options["timestamp_format"] = ("%d/%m/%Y %H:%M:%S", how)


def _look_at_lists(guessed: Guess) -> None:
    sample, columns = guessed.sample, guessed.columns
    if "position" in columns and 0 in sample.values(columns["position"], "whole"):
        guessed.options["first_position"] = (0, "guessed: the log has position 0")
    if "request_id" in columns:
        guessed.dimensions = sorted(_dimensions(guessed), key=lambda name: column_key(name) not in _USUAL_DIMENSIONS)


def _dimensions(guessed: Guess) -> Iterator[str]:
    """The unused columns that have few values, and one for each request."""
    sample, columns = guessed.sample, guessed.columns
    names = [name for name in sample.attributes if sample.columns[name] not in columns.values()]
    fields = {name: Field(f"value_of_{nth}", "name") for nth, name in enumerate(names)}
    expressions = {each: sample.columns[name] for name, each in fields.items()}
    typed = sample.typed({Field("request_id", "id"): columns["request_id"], **expressions})
    requests = sample.engine.value(f"select count(distinct request_id) from ({typed})")
    for name, each in fields.items():
        counts = f"select count(distinct {each.name}), count(distinct (request_id, {each.name})) from ({typed})"
        [(values, pairs)] = sample.engine.execute(counts)
        if 2 <= values <= 30 and values < requests == pairs and _may_name_a_dimension(name):
            yield name


def _may_name_a_dimension(name: str) -> bool:
    """The settings and the daily job each refuse some names."""
    try:
        daily_package(Settings(impressions=Impressions(path="log"), dimensions=[name]), datetime.now(UTC))
    except ValueError:
        return False
    return True
