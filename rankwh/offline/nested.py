"""Queries that hold their items: {query: {item: value}} or {query: [item, …]}, in Python or as ranx saves JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from rankwh.errors import InputError
from rankwh.inputs.layout import File
from rankwh.offline.columns import known_columns
from rankwh.offline.loading import Loaded, Role, Session, number


class Pairs(list[tuple[Any, Any]]):
    """A JSON object with all of its keys: a dict would silently keep the last of two."""


def nested_json(file: File) -> Pairs | None:
    """The file's queries, or None if it is not one JSON object of objects or lists."""
    encoding = "utf-8-sig" if file.is_utf8 else file.encoding
    with file.open() as stream:
        start = stream.read(2**16)
        if not re.match(r'\s*{\s*(}|"(\\.|[^"\\])*"\s*:\s*[{\[])', start.decode(encoding, "ignore")):
            return None
        content = start + stream.read()
    try:
        return Pairs(json.loads(content.decode(encoding), object_pairs_hook=Pairs))
    except UnicodeError:
        raise InputError(file.encoding_advice) from None
    except RecursionError:
        raise InputError(f"{file.name} is nested too deeply. It should read {{query: {{item: number}}}}.") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise InputError(
            f"{file.name}, line {error.lineno:,}: the JSON is broken or cut short ({error.msg}). Export it again."
        ) from None


def read_nested(session: Session, queries: Pairs, origin: str, role: Role) -> Loaded:
    if {"query_id", "item_id"} <= known_columns((str(query) for query, _ in queries), role, session.columns).keys():
        raise InputError(
            f"{origin} holds columns, not queries. Give a data frame or a file of rows, or {{query: {{item: number}}}}."
        )
    has_values = any(isinstance(items, Pairs | Mapping) and items for _, items in queries)
    value = "grade" if role == "judgments" else "score" if has_values else "position"

    listed: set[str] = set()
    filled: set[str] = set()

    def records() -> Iterator[tuple[str, str, float]]:
        for query, items in queries:
            try:
                query_id = _id(query)
                listed.add(query_id)
                for item, given in _valued(items, value):
                    filled.add(query_id)
                    yield query_id, _id(item), number(value, given)
            except ValueError as error:
                raise InputError(f"{origin}, query '{query}': {error}.") from None

    relation = session.load(role, value, records())
    empty = len(listed - filled) if role == "judgments" else 0
    notes = [f"Queries listed without any judgment (left out): {empty:,}."] if empty else []
    return Loaded(relation, origin, [value], is_labelled=not has_values, notes=notes)


def _valued(items: Any, value: str) -> Iterable[tuple[Any, Any]]:
    """Listed judgments have grade 1, and a listed run is in order."""
    if isinstance(items, Pairs | Mapping):
        return items if isinstance(items, Pairs) else items.items()
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ValueError(f"expected {{item: number}} or a list of items, not {items!r:.50}")
    if value == "grade":
        return ((item, 1) for item in items)
    listed = list(items)
    if listed and (value == "score" or isinstance(items, Set)):
        raise ValueError("its items have no order. Give every query {item: score}, or every query a list")
    return ((item, position) for position, item in enumerate(listed, 1))


def _id(given: Any) -> str:
    """7, 7.0 and '7' are one id."""
    if isinstance(given, str):
        return given
    if given is None or given != given or isinstance(given, tuple | list | Mapping):
        raise ValueError(f"{given!r:.50} is not an id")
    return str(int(given) if isinstance(given, float) and given.is_integer() else given)
