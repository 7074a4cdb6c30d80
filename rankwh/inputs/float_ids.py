"""Ids that went through a data frame. One missing value makes floats of a column, and 45 is then saved as 45.0."""

from collections.abc import Mapping
from functools import partial

from rankwh.engines import Engine
from rankwh.inputs.scan import FILE, Part
from rankwh.package.rendering import Package

IDS = ("request_id", "user_id", "device_id", "session_id", "item_id", "event_id", "query_id")
# From these sizes on, a float of that type stands for more than one whole number.
_EXACT_BELOW = {"float": 2**24, "double": 2**53}


def with_whole_ids(
    engine: Engine, package: Package, part: Part, source: str, types: Mapping[str, str], columns: Mapping[str, str]
) -> str:
    """A query of `source`, some rows of the part, with those ids mended. Its columns keep their `types`.

    `columns` says which id each column holds. A row whose id has lost digits is rejected, as that id may be
    another's too.
    """
    floats = {name: limit for name in columns if (limit := _EXACT_BELOW.get(types[name].lower()))}
    query = partial(package.query, "reading/float_ids", source=source, ids=columns, is_one_file=part.file_count == 1)
    # Nearly every file shows within its first lines that its ids are not all floats, and is not read further.
    names = [name for name in columns if engine.kind(types[name]) == "text"]
    first = engine.rows(query(columns=names, plain=None)) if names else []
    names = [name for name in names if sum(row[name] is False for row in first) < part.file_count]
    plain = [row[FILE] for row in first if all(row[name] is False for name in names)]
    whole = engine.rows(query(columns=names, plain=plain)) if names else []
    texts = {name: files for name in names if (files := [row[FILE] for row in whole if row[name]])}
    if not (floats or texts):
        return source
    exact = _EXACT_BELOW["double"]
    return package.query("reading/whole_ids", source=source, ids=columns, floats=floats, texts=texts, exact=exact)
