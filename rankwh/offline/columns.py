"""The names that other tools give to the columns of runs and judgments."""

from collections.abc import Iterable, Mapping

from rankwh.errors import InputError, suggestion
from rankwh.inputs.layout import column_key
from rankwh.offline.loading import Role

# The first name that a table has wins: PyTerrier's `docid` is internal, and its `query` is the text.
_IDS = {
    "query_id": ("query_id", "qid", "topic_id", "request_id", "topic", "query", "user_id", "user"),
    "item_id": ("item_id", "docno", "doc_id", "corpus_id", "document_id", "pid", "product_id", "item", "doc"),
}
_GRADES = ("grade", "relevance", "rel", "label", "judgment", "judgement", "relevant", "rating")
NAMES: dict[Role, dict[str, tuple[str, ...]]] = {
    "run": {
        **_IDS,
        "position": ("position", "rank"),
        "score": ("score", "prediction"),
        "model": ("model", "run", "system"),
    },
    "judgments": {**_IDS, "grade": (*_GRADES, "score"), "weight": ("weight",), "ts": ("ts", "timestamp", "datetime")},
}


def check_choices(chosen: Mapping[str, str]) -> None:
    ours = NAMES["run"] | NAMES["judgments"]
    for name in chosen.keys() - ours.keys():
        raise InputError(f"rankwh reads no column called '{name}'. {suggestion(name, ours)}")


def header_keys(chosen: Mapping[str, str]) -> set[str]:
    """Every name that marks a line as a header."""
    known = (name for names in NAMES.values() for spellings in names.values() for name in spellings)
    return {column_key(name) for name in (*known, *chosen.values())}


def known_columns(offered: Iterable[str], role: Role, chosen: Mapping[str, str]) -> dict[str, str]:
    """Our name for each column that has a meaning in this role, and the table's. The user's choice comes first."""
    by_key = {column_key(name): name for name in reversed(list(offered))}
    found = {}
    for ours, spellings in NAMES[role].items():
        names = [chosen[ours], *spellings] if ours in chosen else spellings
        if theirs := next((by_key[key] for key in map(column_key, names) if key in by_key), None):
            found[ours] = theirs
    return found
