"""Ids that went through a data frame. One missing value makes floats of a column, and 45 is then saved as 45.0."""

from collections.abc import Mapping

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
    types, kinds = engine.types(source), engine.kinds(source)
    floats = {name: limit for name in columns if (limit := _EXACT_BELOW.get(types[name].lower()))}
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
    arguments = {"source": source, "column": column, "type": "name" if id_ in ("item_id", "query_id") else "id"}
    plain = engine.rows(package.query("reading/plain_id_files", is_one_file=part.file_count == 1, **arguments))
    if len(plain) == part.file_count:
        return []
    others = package.query("reading/float_id_files", plain=[row["file"] for row in plain], **arguments)
    return [row["file"] for row in engine.rows(others)]
