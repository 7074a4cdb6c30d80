"""Dicts of queries in which the typing step would find nothing to change or refuse. The engine gets them as arrays.

A training loop scores such dicts again and again. Any doubt sends a dict to nested.py, which applies every rule.
"""

import re
import unicodedata
from array import array
from collections.abc import Collection
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.inputs.names import name_key
from rankwh.offline.columns import header_keys
from rankwh.offline.loading import Loaded, Role, Session


def read_plain(session: Session, queries: dict[Any, Any], origin: str, role: Role) -> Loaded | None:
    """Every query must have a dict of numbers, or every query a list; or, in judgments, a set."""
    lists = list(queries.values())
    has_values = all(isinstance(each, dict) for each in lists)
    if not (has_values or all(type(each) is list or (type(each) is set and role != "run") for each in lists)):
        return None
    missing = set(re.findall("'(.*?)'", session.package.macros.missing_words("name")))
    query_ids = _ids(list(queries), missing)
    if query_ids is None or (role == "judgments" and session.grades) or _may_be_columns(session, query_ids):
        return None
    item_ids = _ids(list(chain.from_iterable(lists)), missing)
    if item_ids is None:
        return None

    lengths = np.array(list(map(len, lists)))
    value = "grade" if role == "judgments" else "score" if has_values else "position"
    if has_values:
        if (values := _numbers(list(chain.from_iterable(each.values() for each in lists)))) is None:
            return None
    elif value == "position":
        values = np.arange(1, len(item_ids) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    else:
        values = np.ones(len(item_ids))
    columns = {"query_id": np.repeat(query_ids, lengths), "item_id": item_ids, value: values}
    return Loaded(
        session.arrays(role, columns),
        origin,
        [value],
        integers=frozenset(name for name in ("query_id", "item_id") if columns[name].dtype != object),
        is_labelled=not has_values,
        queries=len(queries),
        least_position=1 if value == "position" else None,
        is_unique=has_values,
    )


def _may_be_columns(session: Session, query_ids: NDArray[Any]) -> bool:
    return not header_keys(session.columns).isdisjoint(name_key(str(each)) for each in islice(query_ids, 100))


def _ids(ids: list[Any], missing: Collection[str]) -> NDArray[Any] | None:
    """All integers, or all text that means what it says."""
    try:
        if ids and not isinstance(ids[0], str | bool):
            return np.asarray(array("q", ids))
        text = "|".join(["", *ids, ""])
    except (TypeError, OverflowError):
        return None
    is_plain = text.isascii() or (text.isprintable() and unicodedata.is_normalized("NFC", text))
    has_spaces = " " in text and ("| " in text or " |" in text)
    if not ids or not is_plain or has_spaces or re.search(r"[.,]0|[eE]\+", ids[0]):
        return None
    # A search for one character is far faster than one for several.
    if any(word[:1] in text and f"|{word}|" in text for word in missing):
        return None
    return np.fromiter(ids, object, len(ids))


def _numbers(values: list[Any]) -> NDArray[Any] | None:
    """Unlike NumPy, `array` takes no text and no None."""
    try:
        numbers = np.asarray(array("d", values))
    except (TypeError, ValueError, OverflowError):
        return None
    return numbers if np.isfinite(numbers).all() else None
