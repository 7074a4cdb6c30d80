"""Which of a table's columns mean what, by the names that other tools give them."""

from collections.abc import Iterable, Mapping, Sequence

from rankwh.errors import InputError, listed, suggestion
from rankwh.inputs.layout import column_key
from rankwh.offline.loading import Role, Session, swapped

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


def choose_columns(session: Session, offered: Sequence[str], origin: str, role: Role) -> dict[str, str]:
    """The columns to read: our name, and the table's."""
    chosen = session.columns
    _refuse_other_role(offered, origin, role, chosen)
    found = known_columns(offered, role, chosen)
    if role == "judgments":
        values = [name for name in session.judged_columns if name != "grade" or "grade" in found]
    else:
        by_score = "score" in found and ("position" not in found or "score" in chosen)
        values = ["score" if by_score else "position", *found.keys() & {"model"}]

    has = f"It has: {listed(offered, most=20)}."
    # Only an id may be named for the sake of the other table.
    for name in chosen.keys() & NAMES[role].keys() - _IDS.keys():
        if column_key(found.get(name, "")) != column_key(chosen[name]):
            raise InputError(f"{origin} has no column '{chosen[name]}', which was named for {name}. {has}")
    for name in (*_IDS, *values):
        if name not in found:
            spellings = NAMES[role][name] + (NAMES[role]["score"] if name == "position" else ())
            raise InputError(
                f"{origin} has no column for the {name}, such as {', '.join(spellings[:3])}. {has}\n"
                f"Rename the right one in the header line, or name it: {_naming(name, 'NAME')}."
            )
    return {name: found[name] for name in (*_IDS, *values)}


def lacks_grade(session: Session, offered: Iterable[str], role: Role) -> bool:
    return role == "judgments" and "grade" not in known_columns(offered, role, session.columns)


def refuse_unnamed_grades(session: Session, source: str, offered: Iterable[str], origin: str) -> None:
    """Every row would have grade 1, though a column such as `clicked` says that some are irrelevant."""
    known = header_keys(session.columns) | {"index", "unnamed0", "column0", "indexlevel0"}
    for name in offered:
        if column_key(name) not in known and session.engine.value(session.sql("look_graded", source=source, name=name)):
            raise InputError(
                f"{origin} has no grade column, but {name} looks like one.\n"
                f"If it is, say so: {_naming('grade', name)}. "
                "If every row is relevant, add a column grade of 1s."
            )


def _refuse_other_role(offered: Sequence[str], origin: str, role: Role, chosen: Mapping[str, str]) -> None:
    as_run, as_judgments = known_columns(offered, "run", chosen), known_columns(offered, "judgments", chosen)
    is_graded = "grade" in chosen or column_key(as_judgments.get("grade", "score")) != "score"
    if role == "judgments" and "position" in as_run and not is_graded:
        raise swapped(origin, role, f"it has the column {as_run['position']}, and no grade")
    if role == "run" and not as_run.keys() & {"position", "score"} and as_judgments.keys() - _IDS.keys():
        raise swapped(origin, role, "it has no position, rank or score")


def _naming(ours: str, theirs: str) -> str:
    return f"--column {ours}={theirs}, or columns={{'{ours}': '{theirs}'}} in Python"
