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

PEOPLE = ("user_id", "device_id", "session_id")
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
_LIKE_A_SIGHTING = r"(is|was)?(seen|visible|viewable|viewed|inview(port)?)"
_FEW = 30  # values, of a dimension or a surface
_USUAL_DIMENSIONS = ("category", "page", "placement", "platform", "device", "devicetype", "country", "site")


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
    surfaces: list[str] = field(default_factory=list)  # the one that commands should read goes first
    has_sessions: bool = False  # of searches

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


def guess_as(sample: Sample, name: str) -> Guess:
    columns: dict[str, str] = {}
    fields = fields_of(name, Settings(impressions=Impressions(path="log")))
    for each in fields:
        if each.name != "page_of" and (found := sample.find(each.name)) and found not in columns.values():
            columns[each.name] = _in_seconds(found) if each.name in ("dwell", "watch") else found
    if name == "impressions":
        _drop_unlikely(columns)
    keys = _look_at_elements(sample, columns, name) if "items" in columns else []
    listed_as = ("item_id", "position") if "items" in columns else ()
    missing = [each.name for each in fields if each.required and each.name not in (*columns, *listed_as)]
    if name == "events" and not {"request_id", "user_id", "device_id"} & set(columns):
        missing.append("request_id")

    guessed = Guess(name, sample, columns, missing)
    _look_at_times(guessed)
    if name == "impressions":
        _look_at_objects(guessed, keys)
        _look_for_outcomes(guessed)
        _look_at_lists(guessed)
    elif name == "events":
        _look_at_events(guessed)
    return guessed


def input_of(sample: Sample) -> str:
    def has(*names: str) -> bool:
        return any(sample.find(name) for name in names)

    types = sample.find("event_type")
    # Events often carry the position that was clicked; then only their types tell them from impressions.
    if types and has("ts") and (not has("position", "items") or any(map(signal_of, sample.values(types)))):
        return "events"
    if has("query") and has("grade") and not has("ts"):
        return "judgments"
    is_a_log = has("position", "items", "request_id", "user_id", "device_id")
    return "items" if has("item_id") and not is_a_log else "impressions"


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


def _look_at_elements(sample: Sample, columns: dict[str, str], name: str) -> list[str]:
    """A list may be text such as a|b, or hold objects, whose keys are returned. In events, items may be a count."""
    items = columns["items"]
    texts = sample.values(f"cast({items} as text)")
    has_brackets = any(text.startswith("[") for text in texts)
    separators = [each for each in ("|", ";", ", ", ",", " ") if any(each in text for text in texts)]
    if name == "events" and not has_brackets and "item_id" in columns:
        del columns["items"]
    elif objects := [text for text in texts if re.match(r"\[\s*\{", text)]:
        keys = list(dict.fromkeys(re.findall(r"""[{,]\s*["']?(\w+)["']\s*:""", " ".join(objects))))
        if key := first_of(names_of("item_id", "id", may_guess=True), keys):
            own, element = columns.get("item_id"), _element(key)
            columns["item_id"] = f"coalesce(cast({element} as text), cast({own} as text))" if own else element
            return keys
    elif separators and not has_brackets:
        columns["items"] = f"string_split({items}, '{separators[0]}')"
    return []


def _element(key: str) -> str:
    return f"element.{identifier(key) if key[0].isdigit() else key}"


def _look_at_objects(guessed: Guess, keys: list[str]) -> None:
    """Each object of a list may have its own position and outcomes."""
    for name in ("position", *_OUTCOMES):
        if name != "grade" and (key := first_of(names_of(name, may_guess=True), keys)):
            guessed.columns[name] = _in_seconds(_element(key))
    for key in keys:
        if re.fullmatch(_LIKE_A_SIGHTING, column_key(key)):
            guessed.unmapped[_element(key)] = "whether the item came into view, for `where`"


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
        if _is_read(sample.columns[name], columns):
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
    if "position" in columns and _has_position_zero(sample, columns):
        guessed.options["first_position"] = (0, "guessed: the log has position 0")
    guessed.has_sessions = "query" in columns and not columns.keys().isdisjoint(PEOPLE)
    if "request_id" in columns:
        _look_for_surfaces(guessed)
        guessed.dimensions = sorted(_dimensions(guessed), key=lambda name: column_key(name) not in _USUAL_DIMENSIONS)


def _has_position_zero(sample: Sample, columns: dict[str, str]) -> bool:
    wanted = {Field("position", "whole"): columns["position"]}
    if columns["position"].startswith("element."):
        wanted |= {Field("items", "list"): columns["items"], Field("item_id", "name"): columns["item_id"]}
    return bool(sample.engine.value(f"select 1 from ({sample.typed(wanted)}) where position = 0 limit 1"))


def _look_for_surfaces(guessed: Guess) -> None:
    """A column of another name must also look the part: a few values, one for each request."""
    sample, columns = guessed.sample, guessed.columns
    column = sample.find("surface") or columns.get("list_name")
    if not column:
        return
    wanted = {"request_id": columns["request_id"], "surface": column, "query": columns.get("query", "null")}
    typed = sample.typed({Field(name, "name"): expression for name, expression in wanted.items()})
    names = surfaces_in(sample, typed, "surface")
    is_mixed = sample.engine.value(f"select 1 from ({typed}) group by request_id having min(surface) <> max(surface)")
    if names and (column_key(column) == "surface" or (len(names) > 1 and not is_mixed)):
        guessed.surfaces = names
        if column != columns.get("list_name"):
            columns["surface"] = column


def surfaces_in(sample: Sample, typed: str, column: str) -> list[str]:
    """Its values, if they are few. Those with queries go first, and then the largest."""
    counted = f"select {column} from ({typed}) where {column} is not null group by 1"
    rows = sample.engine.execute(f"{counted} order by count(query) desc, count(distinct request_id) desc, 1")
    return [name for (name,) in rows] if len(rows) <= _FEW else []


def _dimensions(guessed: Guess) -> Iterator[str]:
    """The unused columns that have few values, and one for each request."""
    sample, columns = guessed.sample, guessed.columns
    names = [name for name in sample.attributes if not _is_read(sample.columns[name], columns)]
    names = [name for name in names if name not in guessed.unmapped]
    fields = {name: Field(f"value_of_{nth}", "name") for nth, name in enumerate(names)}
    expressions = {each: sample.columns[name] for name, each in fields.items()}
    typed = sample.typed({Field("request_id", "id"): columns["request_id"], **expressions})
    requests = sample.engine.value(f"select count(distinct request_id) from ({typed})")
    for name, each in fields.items():
        counts = f"select count(distinct {each.name}), count(distinct (request_id, {each.name})) from ({typed})"
        [(values, pairs)] = sample.engine.execute(counts)
        if 2 <= values <= _FEW and values < requests == pairs and is_allowed(dimensions=[name]):
            yield name


def _is_read(column: str, columns: dict[str, str]) -> bool:
    return any(column in re.findall(r'"[^"]*"|\w+', each) for each in columns.values())


def is_allowed(**settings: Any) -> bool:
    """The settings and the daily job each refuse some names."""
    try:
        daily_package(Settings(impressions=Impressions(path="log"), **settings), datetime.now(UTC))
    except ValueError:
        return False
    return True
