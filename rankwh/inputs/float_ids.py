"""Ids that went through a data frame. One missing value makes floats of a column, and 45 is then saved as 45.0."""

from collections.abc import Mapping
from functools import partial

from rankwh.engines import Engine
from rankwh.inputs.scan import Part
from rankwh.package.rendering import Package

IDS = ("request_id", "user_id", "item_id", "event_id", "query_id")
# From these sizes on, a float of that type stands for more than one whole number.
_EXACT_BELOW = {"float": 2**24, "double": 2**53}


def with_whole_ids(engine: Engine, package: Package, part: Part, source: str, columns: Mapping[str, str]) -> str:
    """A query of `source`, some rows of the part, with those ids mended. `columns` says which id each column holds.

    A row whose id has lost digits is rejected, as that id may be another's too.
    """
    if not columns:
        return source
    kinds = engine.kinds(source)
    types = engine.types(source) if "fraction" in kinds.values() else {}
    floats = {name: limit for name in columns if (limit := _EXACT_BELOW.get(types.get(name, "").lower()))}
    texts = {}
    for name in columns:
        if kinds[name] == "text" and (files := _files_of_floats(engine, package, part, source, name, columns[name])):
            texts[name] = files
    if not (floats or texts):
        return source
    exact = _EXACT_BELOW["double"]
    return package.query("reading/whole_ids", source=source, ids=columns, floats=floats, texts=texts, exact=exact)


def _files_of_floats(engine: Engine, package: Package, part: Part, source: str, column: str, id_: str) -> list[str]:
    """Nearly every file shows within its first lines that its ids are not all floats, and is not read further."""
    type_ = "name" if id_ in ("item_id", "query_id") else "id"
    query = partial(package.query, "reading/float_ids", source=source, column=column, type=type_)
    first = engine.rows(query(plain=None, is_one_file=part.file_count == 1))
    plain = [row["file"] for row in first if row["has_floats"] is False]
    others = engine.rows(query(plain=plain)) if len(plain) < part.file_count else []
    return [row["file"] for row in others if row["has_floats"]]
