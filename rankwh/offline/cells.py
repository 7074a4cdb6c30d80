"""Tables with a list of items in a cell, as Spark's recommenders and Kaggle's submissions have them."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from rankwh.engines.duck import identifier
from rankwh.inputs.names import first_of
from rankwh.inputs.scan import Part
from rankwh.offline.columns import LISTS, is_any_score, known_columns, object_keys
from rankwh.offline.loading import Role, Session
from rankwh.results import limits
from rankwh.results.errors import InputError


def one_row_per_item(session: Session, part: Part, offered: Sequence[str], role: Role) -> Part:
    """The part as it is, if it has no lists. A list of scores or grades beside the items goes with them."""
    found = known_columns(offered, role, session.columns)
    items = found.get("item_id") or first_of(LISTS, offered)
    if items not in part.kinds:
        return part
    if "item_id" in session.columns and "score" not in session.columns and _holds_words(session, part, found, items):
        offered = [name for name in offered if name != found["score"]]
        kinds = {name: kind for name, kind in part.kinds.items() if name != found["score"]}
        return one_row_per_item(session, replace(part, kinds=kinds, offered=tuple(offered)), offered, role)
    values = [found[name] for name in ("position", "score", "grade", "weight") if found.get(name, items) != items]
    is_chosen = role == "run" and "item_id" in session.columns and not values
    if not _holds_lists(session, part, items, is_named_so=is_chosen or bool(first_of(LISTS, [items]))):
        return part
    rivals = [name for name in part.kinds if role == "run" and name != items and not values and is_any_score(name)]
    lists = [items, *(name for name in values + rivals if name in part.kinds and _holds_lists(session, part, name))]
    if role == "run" and values and len(lists) == 1:
        raise InputError(
            f"{items} in {part.origin} holds lists, but {values[0]} does not. Drop it, or give one row for each item."
        )

    sql = session.sql(
        "cells",
        source=part.sql,
        lists={name: part.kinds[name] for name in lists},
        item_id=items if "item_id" in found else "item_id",
        position=session.columns.get("position", "position") if role == "run" and not values else None,
        longest=limits.LIST_LENGTH,
    )
    kinds = {column: kind for column, kind in session.engine.kinds(sql).items() if not column.startswith("rankwh_")}
    return replace(part, sql=sql, kinds=kinds, offered=tuple(each for each in offered if each != items))


def without_objects(session: Session, part: Part, offered: Sequence[str], role: Role) -> Part:
    """A column of lists such as [{"document_id": "a", "score": 0.9}] becomes a list of items and one of values."""
    found = known_columns(offered, role, session.columns)
    items = found.get("item_id") or first_of(LISTS, offered)
    if items is None or part.kinds.get(items) not in ("text", "list"):
        return part
    objects = session.package.macros.cell_objects(items, part.kinds[items])
    sample = session.engine.execute(f"select ({objects})[1] from ({part.sql}) limit 100")
    first: dict[str, object] = next((json.loads(text) for (text,) in sample if text and text.startswith("{")), {})
    if not (keys := object_keys(first, role, session.columns)):
        return part
    columns = {items if ours == "item_id" else key: key for ours, key in keys.items()}
    # What stands beside the list describes the query, and no item.
    hidden = {items, *columns, *(found.get(name) for name in ("position", "score", "grade"))}
    sql = session.sql(
        "objects", source=part.sql, name=items, kind=part.kinds[items], keys=columns, hidden=hidden & part.kinds.keys()
    )
    kinds = {name: kind for name, kind in part.kinds.items() if name not in hidden} | dict.fromkeys(columns, "list")
    return replace(part, sql=sql, kinds=kinds, offered=tuple(name for name in offered if name not in hidden))


def _holds_words(session: Session, part: Part, found: dict[str, str], items: str) -> bool:
    """Whether what has the name of a score is text, such as a generated answer in `prediction`."""
    if part.kinds.get(column := found.get("score", items)) != "text" or column == items:
        return False
    cells = _sample(session, part, column)
    return bool(cells) and 2 * sum(bool(re.fullmatch(r"[-+\d\s.,;|\[\]eE]+", cell)) for cell in cells) < len(cells)


def _sample(session: Session, part: Part, column: str) -> list[str]:
    sql = f"select {identifier(column)} from ({part.sql}) where {identifier(column)} is not null limit 100"
    return [cell for (cell,) in session.engine.execute(sql)]


def _holds_lists(session: Session, part: Part, column: str, is_named_so: bool = False) -> bool:
    """A list in a text file arrives as its text. An id may be in brackets too, so a cell must show more than those."""
    if part.kinds[column] != "text":
        return part.kinds[column] == "list"
    cells = _sample(session, part, column)
    # A column that is named for lists may part its items by spaces, commas or bars. But 0,9 is a number.
    if is_named_so and not cells:
        return True
    if is_named_so and any(re.search(r"[\s,;|\[]", cell) for cell in cells):
        return not all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells)
    in_brackets = all(re.fullmatch(r"(?s)\[.*\]", cell) for cell in cells)
    return in_brackets and any(re.search(r"[,'\"]|^\[[-\d\s.]*\]$", cell) for cell in cells)
