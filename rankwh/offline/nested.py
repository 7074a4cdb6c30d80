"""Queries that hold their items: {query: {item: value}} or {query: [item, …]}, in Python or as JSON."""

import json
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from rankwh.inputs.layout import File
from rankwh.offline.columns import known_columns, object_keys
from rankwh.offline.loading import Raw, Role, Session, quoted
from rankwh.results.errors import InputError

_WORKBENCH = "judgmentRatings"


class Pairs(list[tuple[Any, Any]]):
    """A JSON object with all of its keys: a dict would silently keep the last of two."""


def nested_json(file: File) -> Pairs | None:
    """The file's queries, or None if it is not one JSON object of objects or lists, as ranx and BEIR save them."""
    with file.text("replace") as text:
        start = text.read(2**16)
    is_workbench = f'"{_WORKBENCH}"' in start
    holds_queries = re.match(r'\s*{\s*(}|"(\\.|[^"\\])*"\s*:\s*[{\[])', start)
    if not (holds_queries or (is_workbench and start.lstrip().startswith("{"))):
        return None
    with file.text() as text:
        content = text.read()
    try:
        whole = Pairs(json.loads(content, object_pairs_hook=Pairs))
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


def raw_queries(session: Session, queries: Pairs, origin: str, role: Role) -> Raw:
    if {"query_id", "item_id"} <= known_columns((quoted(query) for query, _ in queries), role, session.columns).keys():
        raise InputError(
            f"{origin} holds columns, not queries. Give a data frame or a file of rows, or {{query: {{item: number}}}}."
        )
    queries = Pairs(
        (query, _from_objects(session, _from_series(items, origin, query), role)) for query, items in queries
    )
    has_values = any(isinstance(items, Pairs | Mapping) and items for _, items in queries)
    value = "grade" if role == "judgments" else "score" if has_values else "position"

    listed: set[str] = set()
    numeric = {value}  # until a value turns out to be text

    def records() -> Iterator[tuple[str, str, Any]]:
        for query, items in queries:
            try:
                query_id = id_cell(query)
                if role == "run" and query_id.strip() in listed:
                    raise ValueError("it has two lists. Give each list a query of its own, and each run a file")
                listed.add(query_id.strip())
                for item, given in _valued(items, value):
                    if type(given) is not float and isinstance(given := value_cell(given, value), str):
                        numeric.clear()
                    yield query_id, item if type(item) is str else id_cell(item), given
            except ValueError as error:
                raise InputError(f"{origin}, query '{quoted(query)}': {error}.") from None

    part = session.records(origin, ["query_id", "item_id", value], records(), numeric)
    # As with a column called score, only its numbers tell such a run from judgments.
    return Raw([part], origin, "query", {value: "score"} if has_values else {}, queries=len(listed))


def raw_ids(session: Session, ids: Iterable[Any], origin: str) -> Raw:
    """A catalogue that is only a list."""
    try:
        return Raw([session.records(origin, ["line", "item_id"], enumerate(map(id_cell, ids), 1))], origin, "row")
    except ValueError as error:
        raise InputError(f"{origin}: {error}.") from None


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


def _from_objects(session: Session, items: Any, role: Role) -> Any:
    """Retrievers list objects, such as {"document_id": "a", "score": 0.9}. One without a value keeps its order."""
    if type(items) not in (list, tuple) or not items or not all(isinstance(each, Pairs | Mapping) for each in items):
        return items
    objects = [dict(each) for each in items]
    if not (keys := object_keys(map(str, objects[0]), role, session.columns)):
        return items
    ids, *values = ([each.get(key) for each in objects] for key in keys.values())
    if "position" in keys:  # As a score, the first position is the highest.
        values = [[-at if isinstance(at, numbers.Real) else None for at in values[0]]]
    return Pairs(zip(ids, values[0], strict=True)) if values else ids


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


def is_empty(given: Any) -> bool:
    """None, NaN, empty text, or pandas.NA, which refuses to say whether it equals itself."""
    if isinstance(given, str):
        return not given.strip()
    return given is None or type(given).__name__ == "NAType" or (not hasattr(given, "__len__") and given != given)


def id_cell(given: Any) -> str:
    """An id as a table would hold it. Python's 7 and 7.0 are one key, so both are written 7."""
    if isinstance(given, str) or (isinstance(given, int) and abs(given) < 1e308):
        return str(given)
    if is_empty(given) or isinstance(given, int | tuple | list | Mapping):
        raise ValueError(f"{quoted(given)} is not an id")
    if isinstance(given, numbers.Integral) or not isinstance(given, numbers.Real):
        return str(given)
    if not float(given).is_integer():
        raise ValueError(f"{given} is not an id. For scores or grades, give {{item: number}}")
    if abs(float(given)) >= 2**53:
        raise ValueError(f"the id {given} is a float, which is too short for it. Give ids as text or as integers")
    return str(int(float(given)))


def value_cell(given: Any, name: str) -> float | str:
    """A score or a grade as a table would hold it. True may be the label of a grade."""
    if isinstance(given, str) or (isinstance(given, bool) and name == "grade"):
        return str(given).strip()
    try:
        return float(given)
    except (TypeError, ValueError, OverflowError):
        return "" if is_empty(given) else quoted(given)
