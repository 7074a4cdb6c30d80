"""Queries that hold their items: {query: {item: value}} or {query: [item, …]}, in Python or as JSON."""

import json
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from rankwh.inputs.layout import File
from rankwh.offline.columns import known_columns
from rankwh.offline.grades import is_empty, read_grade
from rankwh.offline.loading import Loaded, Role, Session, number, quoted, unrated_notes
from rankwh.results.errors import InputError

_WORKBENCH = "judgmentRatings"


class Pairs(list[tuple[Any, Any]]):
    """A JSON object with all of its keys: a dict would silently keep the last of two."""


def nested_json(file: File) -> Pairs | None:
    """The file's queries, or None if it is not one JSON object of objects or lists, as ranx and BEIR save them."""
    encoding = "utf-8-sig" if file.is_utf8 else file.encoding
    with file.open() as stream:
        start = stream.read(2**16)
        text = start.decode(encoding, "ignore")
        is_workbench = text.lstrip().startswith("{") and f'"{_WORKBENCH}"' in text
        if not (is_workbench or re.match(r'\s*{\s*(}|"(\\.|[^"\\])*"\s*:\s*[{\[])', text)):
            return None
        content = start + stream.read()
    try:
        whole = Pairs(json.loads(content.decode(encoding), object_pairs_hook=Pairs))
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
    except ValueError:
        raise InputError(f"{file.name} holds a number of thousands of digits. Correct or remove it.") from None
    return _workbench(whole, file.name) if is_workbench else whole


def _workbench(whole: Pairs, origin: str) -> Pairs:
    """A judgment list of OpenSearch's Search Relevance Workbench, as it is imported or as a search returns it."""
    try:
        found = dict(whole)
        if "hits" in found:
            [hit] = dict(found["hits"])["hits"]
            found = dict(hit)
        queries = [dict(each) for each in dict(found.get("_source", found))[_WORKBENCH]]
        return Pairs(
            (each["query"], Pairs((rated["docId"], rated.get("rating")) for rated in map(dict, each["ratings"])))
            for each in queries
        )
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{origin} is not one judgment list of the Search Relevance Workbench. "
            f'Export one, as {{"{_WORKBENCH}": [{{"query": …, "ratings": [{{"docId": …, "rating": …}}]}}]}}.'
        ) from None


def read_nested(session: Session, queries: Pairs, origin: str, role: Role) -> Loaded:
    if {"query_id", "item_id"} <= known_columns((quoted(query) for query, _ in queries), role, session.columns).keys():
        raise InputError(
            f"{origin} holds columns, not queries. Give a data frame or a file of rows, or {{query: {{item: number}}}}."
        )
    queries = Pairs((query, _from_series(items, origin, query)) for query, items in queries)
    has_values = any(isinstance(items, Pairs | Mapping) and items for _, items in queries)
    value = "grade" if role == "judgments" else "score" if has_values else "position"

    listed: set[str] = set()
    filled: set[str] = set()
    unrated = 0

    def records() -> Iterator[tuple[str, str, float]]:
        nonlocal unrated
        for query, items in queries:
            try:
                query_id = _id(query)
                if role == "run" and query_id in listed:
                    raise ValueError("it has two lists. Give each list a query of its own, and each run a file")
                listed.add(query_id)
                for item, given in _valued(items, value):
                    if role == "judgments" and is_empty(given):
                        unrated += 1
                        continue
                    filled.add(query_id)
                    yield query_id, _id(item), read_grade(session, given) if value == "grade" else number(value, given)
            except ValueError as error:
                raise InputError(f"{origin}, query '{quoted(query)}': {error}.") from None

    relation = session.load(role, value, records())
    empty = len(listed - filled) if role == "judgments" else 0
    return Loaded(
        relation, origin, [value], is_labelled=not has_values, notes=empty_notes(empty) + unrated_notes(unrated)
    )


def empty_notes(queries: int) -> list[str]:
    return [f"Queries listed without any judgment (left out): {queries:,}."] if queries else []


def is_series(given: Any) -> bool:
    return hasattr(given, "iloc") and given.ndim == 1


def _from_series(items: Any, origin: str, query: Any) -> Any:
    """A pandas Series holds either numbers by item, or items in order."""
    if not is_series(items):
        return items
    if items.index.dtype.kind not in "iu" or (items.dtype.kind == "f" and (items.dropna() % 1).any()):
        return Pairs(items.items())
    if items.dtype.kind in "iufb" and len(items):
        raise InputError(
            f"{origin}, query '{query}': the item ids could be the index of this Series, or its values. "
            "Give series.to_dict() for the first, or series.tolist() for the second."
        )
    return items.tolist()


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
    if isinstance(given, int):
        if abs(given) > 1e308:
            raise ValueError(f"{quoted(given)} is not an id")
        return str(given)
    if is_empty(given) or isinstance(given, tuple | list | Mapping):
        raise ValueError(f"{given!r:.50} is not an id")
    if not isinstance(given, numbers.Real):
        return str(given)
    if not float(given).is_integer():
        raise ValueError(f"{given} is not an id. For scores or grades, give {{item: number}}")
    return str(int(given))  # type: ignore[call-overload]
