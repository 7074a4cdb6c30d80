"""One file that holds both the lists and the events: which rows are which."""

import re
from dataclasses import dataclass

from rankwh.engines.duck import literal
from rankwh.inputs.fields import Field
from rankwh.inputs.layout import column_key
from rankwh.onboarding.guesses import Guess, guess_as, input_of, signal_of
from rankwh.onboarding.sample import Sample

# The types of the rows that say what was shown, likeliest first.
_SHOWN = "impression impressions exposure expose shown show served display ranking list_view results search view"
_LIKE_A_BASKET = r"checkout|cart|basket|order|refund|wish|purchas|pay"
_NO_ITEM = ("request_id", "user_id", "device_id", "session_id", "ts", "event_type", "position")
_HOW = "guessed: one stream has lists and events"


@dataclass(frozen=True)
class _Picks:
    """A column whose values are among the items of another's lists."""

    lists: str
    column: str
    in_row: int  # rows whose own list has the value
    later: int  # rows without a list, whose value some list has


def guess(sample: Sample) -> list[Guess]:
    """One input, or the two that share a stream."""
    lists = None if sample.find("position") else sample.find("items")
    if not (types := sample.find("event_type")):
        both = by_lists(sample) if lists else []
        return both if len(both) > 1 else [guess_as(sample, input_of(sample))]
    values = sample.values(types)
    for value in (value for name in _SHOWN.split() for value in values if column_key(value) == column_key(name)):
        conditions = f"{types} = {literal(value)}", f"{types} <> {literal(value)}"
        shown = sample.where(conditions[0])
        # A view or a search with a position may be a visit to an item; then a list has many rows, and it does not.
        if len(values) > 1 and (shown.find("items") or (shown.find("position") and _has_lists(shown))):
            both = [guess_as(shown, "impressions"), guess_as(sample.where(conditions[1]), "events")]
            for guessed, condition in zip(both, conditions, strict=True):
                guessed.options["where"] = (condition, _HOW)
            return (by_lists(sample) if "item_id" in both[1].missing else []) or both
    name = input_of(sample)
    # Rows of a type that never has a list are no lists that showed nothing.
    is_mixed = name == "impressions" and lists and set(values) - set(_types_with(sample, lists))
    return (by_lists(sample) if is_mixed else []) or [guess_as(sample, name)]


def by_lists(sample: Sample) -> list[Guess]:
    """Going by the cells alone: some rows hold a list, and another column names one of its items."""
    if not (picks := _picks(sample)):
        return []
    types, lists, item = sample.find("event_type"), sample.columns[picks.lists], sample.columns[picks.column]
    conditions = f"{lists} is not null or {item} is null", f"{lists} is null and {item} is not null"
    if types:
        listing = _types_with(sample, lists)
        listing = [each for each in listing if not re.search(_LIKE_A_BASKET, each.lower())]
        listing = [each for each in listing if not signal_of(each)] or (listing if picks.in_row else [])
        if not listing:
            return []
        listed = ", ".join(map(literal, listing))
        conditions = f"{types} in ({listed})", f"{types} not in ({listed})"

    rows = sample.where(conditions[0]).knowing(items=lists, position=None)
    has_ids = rows.find("request_id") not in (None, rows.find("session_id"))
    # Without an id for each list, its events are matched by who it was.
    ids: dict[str, str | None] = {} if has_ids else {"request_id": None}
    if not (has_ids or sample.find("user_id") or sample.find("device_id")):
        ids["device_id"] = sample.find("session_id")
    own_ids = ids and ids | {"request_id": "filename || ':' || line"}
    both = [guess_as(rows.knowing(**own_ids), "impressions")]
    if picks.in_row and picks.column in rows.columns:
        # Beside a list, item_id is each of its items, so the file's own column needs another spelling.
        own = "itemId" if item == "item_id" else item
        both[0].columns.setdefault("click", f"cast(item_id as text) = cast({own} as text)")
        both[0].unmapped.pop(picks.column, None)
    others = sample.where(conditions[1])
    has_events = picks.later and picks.column in others.columns
    if has_events and (not both[0].has_outcomes or not types or any(map(signal_of, others.values(types)))):
        both.append(guess_as(others.knowing(item_id=item, items=None, event_type=types or "'click'", **ids), "events"))
    for guessed, condition in zip(both, conditions, strict=False):
        guessed.options["where"] = (condition, _HOW)
    return both


def _types_with(sample: Sample, column: str) -> list[str]:
    return sample.values(f"case when {column} is not null then {sample.find('event_type')} end")


def _picks(sample: Sample) -> _Picks | None:
    cells = sample.cells()
    taken = set(map(sample.find, _NO_ITEM))
    names = [name for name in cells if sample.columns[name] not in taken]
    candidates = [name for name in names if sample.columns[name] == sample.find("items")] or [
        name for name in names if 2 * sum("|" in (cell or "") for cell in cells[name]) > sum(map(bool, cells[name]))
    ]
    found = []
    for name in candidates:
        lists = [set(re.findall(r"""[^\s|;,[\]'"]+""", cell or "")) for cell in cells[name]]
        shown = set().union(*lists)
        for other in (each for each in names if each not in candidates):
            pairs = [(value, items) for value, items in zip(cells[other], lists, strict=True) if value]
            in_row = _if_most([value in items for value, items in pairs if items])
            later = _if_most([value in shown for value, items in pairs if not items])
            found.append(_Picks(name, other, in_row, later))
    return max((each for each in found if each.in_row + each.later), key=lambda p: p.in_row + p.later, default=None)


def _if_most(are_listed: list[bool]) -> int:
    return sum(are_listed) if 2 * sum(are_listed) > len(are_listed) else 0


def _has_lists(sample: Sample) -> bool:
    """Whether most requests have several positions."""
    if not (request_id := sample.find("request_id")):
        return False
    typed = sample.typed({Field("request_id", "id"): request_id, Field("at", "name"): sample.find("position") or ""})
    sizes = f'select count(distinct "at") as size from ({typed}) group by request_id'
    return bool(sample.engine.value(f"select median(size) > 1 from ({sizes})"))
