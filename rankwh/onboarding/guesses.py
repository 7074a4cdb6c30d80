"""What a file probably is, and which of its columns are which, from their names and a few rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

from rankwh.compiler.definitions import daily_package
from rankwh.engines.duck import identifier, literal
from rankwh.inputs.fields import Field
from rankwh.inputs.layout import column_key
from rankwh.inputs.names import first_of, names_of
from rankwh.inputs.sources import fields_of
from rankwh.onboarding.sample import Sample
from rankwh.package.rendering import Package
from rankwh.package.signals import outcomes_of, signals_of
from rankwh.results.errors import InputError
from rankwh.settings import Impressions, Settings

_OUTCOMES = list(outcomes_of(Package()))
_SIGNALS = [signal.name for signal in signals_of(Package())]
# Other names for each type of event.
_TYPES = {
    "click": "clicked clicks tap item_click product_click select_item open",
    "dwell": "dwell_time stay read_time",
    "watch": "watch_time play play_time",
    "favorite": "fav favourite like liked wishlist add_to_wishlist collect save bookmark",
    "cart": "add_to_cart add_cart atc basket add_to_basket",
    "purchase": "buy bought purchased order ordered transaction booking book booked conversion pay",
}
# In one stream of everything, the types of the rows that say what was shown, likeliest first.
_SHOWN = "impression impressions exposure expose shown show served display ranking list_view results search view"
# What the name of a column of such items holds, beside a list of those shown.
_LISTED = {
    "click": "click",
    "favorite": "favou?rite|like",
    "cart": "cart",
    "purchase": "purchase|bought|booked|ordered",
}
_LIKE_AN_OUTCOME = (
    r"click|book(ed|ing(bool)?$)|purchas|bought|conver|cart|liked?$|favou?r|relevan|label|reward|revenue|dwell"
)
_LIKE_A_TIME = r"dwell|watch|play|listen|read|view|time|progress"
_LIKE_AN_ARM = r"random|variant|^arm|arm$|bucket|experiment|treatment|^ab|group|policy|model|ranker|algo|strategy"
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
    implied: list[str] = field(default_factory=list)  # the fields that a preset maps
    unmapped: dict[str, str] = field(default_factory=dict)  # columns that may matter, each with what it looks like

    @property
    def is_known(self) -> bool:
        return bool(self.columns or self.implied)

    @property
    def has_outcomes(self) -> bool:
        return any(name in self.columns or name in self.implied for name in _OUTCOMES)

    def need(self, name: str) -> None:
        """Add a field that another input calls for."""
        if name in self.implied:
            return
        if found := self.sample.find(name):
            self.columns[name] = found
        else:
            self.missing.append(name)


def guess(sample: Sample) -> list[Guess]:
    """One input, or the two that share a stream."""
    if not (types := sample.find("event_type")) or len(values := sample.values(types)) < 2:
        return [_guess(sample, _input(sample))]
    for value in (value for name in _SHOWN.split() for value in values if column_key(value) == column_key(name)):
        conditions = {"impressions": f"{types} = {literal(value)}", "events": f"{types} <> {literal(value)}"}
        shown = sample.where(conditions["impressions"])
        # A view or a search with a position may be a visit to an item; then a list has many rows, and it does not.
        if shown.find("items") or (shown.find("position") and _has_lists(shown)):
            both = [_guess(shown, "impressions"), _guess(sample.where(conditions["events"]), "events")]
            for guessed in both:
                guessed.options["where"] = (conditions[guessed.input], "guessed: one stream has lists and events")
            return both
    return [_guess(sample, _input(sample))]


def _has_lists(sample: Sample) -> bool:
    """Whether most requests have several positions."""
    if not (request_id := sample.find("request_id")):
        return False
    typed = sample.typed({Field("request_id", "id"): request_id, Field("at", "name"): sample.find("position") or ""})
    sizes = f'select count(distinct "at") as size from ({typed}) group by request_id'
    return bool(sample.engine.value(f"select median(size) > 1 from ({sizes})"))


def _guess(sample: Sample, name: str) -> Guess:
    columns: dict[str, str] = {}
    fields = fields_of(name, Settings(impressions=Impressions(path="log")))
    for each in fields:
        if (found := sample.find(each.name)) and found not in columns.values():
            columns[each.name] = _in_seconds(found) if each.name in ("dwell", "watch") else found
    if name == "impressions":
        _drop_unlikely(columns)
    if "items" in columns:
        _look_at_elements(sample, columns, name)
    listed_as = ("item_id", "position") if "items" in columns else ()
    missing = [each.name for each in fields if each.required and each.name not in (*columns, *listed_as)]
    if name == "events" and not {"request_id", "user_id"} & set(columns):
        missing.append("request_id")

    guessed = Guess(name, sample, columns, missing)
    _look_at_times(guessed)
    if name == "impressions":
        _look_for_outcomes(guessed)
        _look_at_lists(guessed)
    elif name == "events":
        _look_at_events(guessed)
    return guessed


def _input(sample: Sample) -> str:
    def has(*names: str) -> bool:
        return any(sample.find(name) for name in names)

    types = sample.find("event_type")
    # Events often carry the position that was clicked; then only their types tell them from impressions.
    if types and has("ts") and (not has("position", "items") or any(map(signal_of, sample.values(types)))):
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


def _look_at_elements(sample: Sample, columns: dict[str, str], name: str) -> None:
    """A list may be text such as a|b, or hold objects. In events, a column named items may be just a count."""
    items = columns["items"]
    texts = sample.values(f"cast({items} as text)")
    has_brackets = any(text.startswith("[") for text in texts)
    separators = [each for each in ("|", ";", ", ", ",", " ") if any(each in text for text in texts)]
    if name == "events" and not has_brackets and "item_id" in columns:
        del columns["items"]
    elif objects := [text for text in texts if re.match(r"\[\s*\{", text)]:
        keys = re.findall(r"""[{,]\s*["'](\w+)["']\s*:""", objects[0])
        if key := first_of(names_of("item_id", "id", may_guess=True), keys):
            own = columns.get("item_id")
            element = f"element.{identifier(key) if key[0].isdigit() else key}"
            columns["item_id"] = f"coalesce(cast({element} as text), cast({own} as text))" if own else element
    elif separators and not has_brackets:
        columns["items"] = f"string_split({items}, '{separators[0]}')"


def _look_for_outcomes(guessed: Guess) -> None:
    """Beside a list, in lists of the items that were clicked or bought; otherwise in words, such as 'booked'."""
    sample, columns = guessed.sample, guessed.columns
    unused = [name for name in sample.columns if "." not in name and sample.columns[name] not in columns.values()]
    for name in unused:
        column, key = sample.columns[name], column_key(name)
        if "items" in columns:
            outcome = next((each for each, words in _LISTED.items() if re.search(words, key)), None)
            if outcome and sample.is_list(name):
                columns.setdefault(outcome, f"list_contains({column}, item_id)")
            elif outcome and re.search("(item|id|sku)s?$", key):
                ids = f"string_split_regex(cast({column} as text), '[|;, ]+')"
                columns.setdefault(outcome, f"list_contains({ids}, cast(item_id as text))")
        elif re.search(f"{_LIKE_AN_OUTCOME}|outcome|action|feedback|result", key):
            for value in sample.few_values(name):
                if (outcome := signal_of(value)) in _LISTED:
                    columns.setdefault(str(outcome), f"{column} = {literal(value)}")
    for name in unused:
        if any(sample.columns[name] in re.findall(r'"[^"]*"|\w+', each) for each in columns.values()):
            continue
        if re.search(_LIKE_AN_OUTCOME, column_key(name)):
            guessed.unmapped[name] = "an outcome"
        elif re.search(_LIKE_AN_ARM, column_key(name)) and sample.few_values(name):
            guessed.unmapped[name] = "the arm of a test"


def _look_at_events(guessed: Guess) -> None:
    sample, columns = guessed.sample, guessed.columns
    # An order that is sent again gets a new event id, but keeps its own.
    if order := sample.find("order_id"):
        own = columns.get("event_id")
        columns["event_id"] = f"coalesce(cast({order} as text), cast({own} as text))" if own else order
    values = sample.values(columns["event_type"])
    guessed.types = types_of(values)
    if "value" not in columns and (value := _value_by_type(sample, columns["event_type"], values)):
        columns["value"] = value


def _value_by_type(sample: Sample, event_type: str, types: Iterable[str]) -> str | None:
    """Seconds and money in columns of their own must each go to the right events, of types that are mapped later too.

    Money goes to every type that is not timed, as a refund may be rare or have a name of its own.
    """
    money, seconds = sample.find("money"), sample.find("dwell") or sample.find("watch") or sample.find("seconds")
    if not (money or seconds):
        return None
    timed = {"dwell": seconds, "watch": sample.find("watch") or seconds}

    def types_with(column: str | None) -> list[str]:
        is_filled = f"regexp_matches(({column})::text, '[1-9]')"
        return sample.values(f"case when {is_filled} then {event_type} end") if column else []

    with_seconds, with_money = types_with(seconds), types_with(money)
    sources = dict(timed)  # These may first come up after the sample.
    for name in types:
        if (ours := signal_of(name)) in timed:
            sources[name.lower()] = timed[ours]
        elif not ours and (name in with_seconds or re.search(_LIKE_A_TIME, column_key(name))):
            sources[name.lower()] = seconds if name in with_seconds and name not in with_money else None
    branches = [
        f"when {literal(name)} then " + (f"({_in_seconds(source)})::text" if source else "null")
        for name, source in sources.items()
    ]
    otherwise = f" else ({money})::text" if money else ""
    return f"case lower(({event_type})::text) {' '.join(branches)}{otherwise} end"


def types_of(values: Iterable[str]) -> dict[str, str | None]:
    """The types of event that are not ours by name, each with the signal that it seems to be."""
    return {value: signal_of(value) for value in values if value.lower() not in _SIGNALS}


def signal_of(value: str) -> str | None:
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
    names = [name for name in names if name not in guessed.unmapped]
    fields = {name: Field(f"value_of_{nth}", "name") for nth, name in enumerate(names)}
    expressions = {each: sample.columns[name] for name, each in fields.items()}
    typed = sample.typed({Field("request_id", "id"): columns["request_id"], **expressions})
    requests = sample.engine.value(f"select count(distinct request_id) from ({typed})")
    for name, each in fields.items():
        counts = f"select count(distinct {each.name}), count(distinct (request_id, {each.name})) from ({typed})"
        [(values, pairs)] = sample.engine.execute(counts)
        if 2 <= values <= 30 and values < requests == pairs and is_allowed(dimensions=[name]):
            yield name


def is_allowed(**settings: Any) -> bool:
    """The settings and the daily job each refuse some names."""
    try:
        daily_package(Settings(impressions=Impressions(path="log"), **settings), datetime.now(UTC))
    except ValueError:
        return False
    return True
