"""Which of a table's columns mean what, by the names that other tools give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from rankwh.inputs.names import first_of, name_key, names_of
from rankwh.offline.loading import Role, Session, swapped
from rankwh.results.errors import InputError, listed, suggestion

_IDS = {"query_id": names_of("query_id"), "item_id": names_of("item_id")}
NAMES: dict[Role, dict[str, tuple[str, ...]]] = {
    "run": {**_IDS, "position": names_of("position"), "score": names_of("score"), "model": ("model", "run", "system")},
    "judgments": {
        **_IDS,
        "grade": (*names_of("grade"), "score"),
        "weight": ("weight",),
        "ts": names_of("ts"),
        "rater": ("rater", "rater_id", "assessor", "annotator", "judge"),
        "query_weight": ("query_weight",),
    },
    "catalogue": {
        "item_id": names_of("item_id", "id"),
        **{n: names_of(n) for n in ("popularity", "user_id", "category")},
    },
}
_OF_LABELS = ("rater", "query_weight")
# In a table with no item_id, these hold a list of items in each cell.
LISTS = names_of("items", "prediction", "predictions", "ground_truth", "relevant", "results", "documents")
_HEADER_KEYS = set(map(name_key, chain(LISTS, *NAMES["run"].values(), *NAMES["judgments"].values())))
# One query's rows should agree in these, or they are several lists.
OWNERS = {"request": names_of("request_id"), "user": names_of("user_id")}

# A model's output, such as new_score or pred_v2; and not a feature, such as review_score.
_ANY_SCORE = re.compile(
    r"(y|new|model|candidate|final|ltr|(re)?rank(er|ed|ing)?|pred(icted)?|relevance|v\d+)*"
    r"(score|pred(iction)?|proba?|probability|logit)s?(new|v?\d+)?"
)
_NO_GRADE = re.compile(r"price|(hour|day|week|month|fold|version)$")  # though their numbers may be small
_ANY_GRADE = re.compile(r"label|gain(?!st)|grade|relevan|rating|judg|score|target|stars|truth|esci")


def check_choices(chosen: Mapping[str, str]) -> None:
    ours = [name for names in NAMES.values() for name in names]
    for name in chosen.keys() - ours:
        raise InputError(f"rankwh reads no column called '{name}'. {suggestion(name, dict.fromkeys(ours))}")


def known_names(session: Session, role: Role) -> list[str]:
    """The names that may be read in this role, whatever a table's first lines show."""
    known = [name for spellings in NAMES[role].values() for name in spellings]
    owners = [name for spellings in OWNERS.values() for name in spellings] if role == "run" else []
    return [*known, *LISTS, *owners, *session.columns.values(), *([session.by] if session.by else [])]


def header_keys(chosen: Mapping[str, str]) -> set[str]:
    """Every name that marks a line as a header."""
    return _HEADER_KEYS | set(map(name_key, chosen.values()))


def known_columns(offered: Iterable[str], role: Role, chosen: Mapping[str, str]) -> dict[str, str]:
    """Our name for each column that has a meaning in this role, and the table's. The user's choice comes first."""
    offered = list(offered)
    found = {
        ours: first_of([chosen[ours], *spellings] if ours in chosen else spellings, offered)
        for ours, spellings in NAMES[role].items()
    }
    return {ours: theirs for ours, theirs in found.items() if theirs}


def object_keys(keys: Iterable[str], role: Role, chosen: Mapping[str, str]) -> dict[str, str]:
    """The like for an object in a list, such as {"document_id": "a", "score": 0.9}. Empty if it names no item."""
    keys = list(keys)
    found = known_columns(keys, role, chosen)
    if not (item := found.get("item_id") or first_of(["id"], keys)):
        return {}
    values = ["grade"] if role == "judgments" else ["score" if _is_by_score(found, chosen) else "position"]
    if values[0] not in found and (odd := [key for key in keys if _ANY_GRADE.search(name_key(key))]):
        value = "grade" if role == "judgments" else "score"
        raise InputError(f"the listed objects have no {value}, but {odd[0]}. Name it: {naming(value, odd[0])}.")
    return {"item_id": item} | {name: found[name] for name in values if name in found}


def useful_columns(session: Session, offered: Sequence[str], role: Role) -> list[str]:
    """The columns that may be read, so that the others need not be copied."""
    if lacks_grade(session, offered, role):
        return list(offered)  # Any of them may look like a grade.
    found = known_columns(offered, role, session.columns)
    unread = {"weight", "ts"} - set(session.judged_columns)
    known = [theirs for ours, theirs in found.items() if ours not in unread]
    lists = None if "item_id" in found else first_of(LISTS, offered)
    return list(dict.fromkeys(filter(None, [*known, lists, *_beside(session, offered, role, found).values()])))


def choose_columns(session: Session, offered: Sequence[str], origin: str, role: Role) -> dict[str, str]:
    """The columns to read: our name, and the table's."""
    chosen = session.columns
    _refuse_other_role(offered, origin, role, chosen)
    found = known_columns(offered, role, chosen)
    if role == "judgments":
        if _all_are_relevant(session, offered):
            found.pop("grade", None)
        needed = [*_IDS, *(name for name in session.judged_columns if name != "grade" or "grade" in found)]
        needed += [name for name in _OF_LABELS if name in found]
    elif role == "run":
        needed = [*_IDS, "score" if _is_by_score(found, chosen) else "position", *found.keys() & {"model"}]
    else:
        needed = list(dict.fromkeys(["item_id", *found]))

    has = f"It has: {listed(offered, most=20)}."
    # Only an id may be named for the sake of the other table.
    for name in chosen.keys() & NAMES[role].keys() - _IDS.keys():
        is_met = name == "grade" and _all_are_relevant(session, offered)
        if not is_met and name_key(found.get(name, "")) != name_key(chosen[name]):
            raise InputError(f"{origin} has no column '{chosen[name]}', which was named for {name}. {has}")
    for name in needed:
        if name not in found:
            spellings = NAMES[role][name] + (NAMES[role]["score"] if name == "position" else ())
            raise InputError(
                f"{origin} has no column for the {name}, such as {', '.join(spellings[:3])}. {has}\n"
                f"Rename the right one in the header line, or name it: {naming(name, 'NAME')}."
            )
    return {name: found[name] for name in needed} | _beside(session, offered, role, found)


def lacks_grade(session: Session, offered: Sequence[str], role: Role) -> bool:
    """Whether every row would have grade 1, though the user has not said so."""
    found = known_columns(offered, role, session.columns)
    holds_items = "item_id" not in found and found.get("grade") == first_of(LISTS, offered)
    return role == "judgments" and "grade" not in session.columns and ("grade" not in found or holds_items)


def refuse_unnamed_grades(session: Session, source: str, offered: Iterable[str], origin: str) -> None:
    """Every row would have grade 1, though a column such as `clicked` says that some are worth less."""
    known = header_keys(session.columns) - {"prediction", "yscore", "ypred"}
    known |= {"index", "unnamed0", "column0", "indexlevel0", name_key(session.by or "index")}
    others = [name for name in offered if name_key(name) not in known and not re.search(r"(?i:\b|_)(?i:id)$|Id$", name)]
    suspects = [name for name in others if _ANY_GRADE.search(name_key(name))] or [
        name
        for name in others
        if not _NO_GRADE.search(name_key(name))
        and session.engine.value(session.sql("look_graded", source=source, name=name))
    ]
    if suspects:
        raise InputError(
            f"{origin} has no grade column, but {suspects[0]} looks like one.\n"
            f"If it is, say so: {naming('grade', suspects[0])}. If every row is relevant, give --column grade=1."
        )
    if first_of(["query_weight"], offered):
        raise InputError(
            f"{origin} looks like a pool that is not yet labelled: it has a query_weight, and no grade.\n"
            "Add a column called grade. If every row is relevant, give --column grade=1."
        )
    if session.grades:
        raise InputError(f"{origin} has no grade column for --grades to map. Name it: {naming('grade', 'NAME')}.")


def is_any_score(name: str) -> bool:
    return bool(_ANY_SCORE.fullmatch(name_key(name)))


def naming(ours: str, theirs: str) -> str:
    return f"--column {ours}={theirs}, or columns={{'{ours}': '{theirs}'}} in Python"


def _all_are_relevant(session: Session, offered: Sequence[str]) -> bool:
    return session.columns.get("grade") == "1" and "1" not in offered


def _is_by_score(found: Mapping[str, str], chosen: Mapping[str, str]) -> bool:
    return "score" in found and ("position" not in found or "score" in chosen)


def _beside(session: Session, offered: Sequence[str], role: Role, found: Mapping[str, str]) -> dict[str, str]:
    """The columns that no measure reads: the segment, and those that would show a run to be misread."""
    beside = {"segment": first_of([session.by], offered) if session.by and role != "catalogue" else None}
    others = [name for name in offered if name not in (found.get("query_id"), found.get("item_id"))]
    if role == "run" and _is_by_score(found, session.columns):
        if name_key(found.get("query_id", "")) != "requestid":
            beside |= {ours: first_of(spellings, others) for ours, spellings in OWNERS.items()}
    elif role == "run" and "position" not in session.columns:
        scores = {name_key(name): name for name in reversed(others) if is_any_score(name)}
        # A second score beside `score` is as likely to be the new model's, so each is compared with the position.
        beside |= {f"rival_{nth}": scores[key] for nth, key in enumerate(sorted(scores))}
    return {ours: theirs for ours, theirs in beside.items() if theirs}


def _refuse_other_role(offered: Sequence[str], origin: str, role: Role, chosen: Mapping[str, str]) -> None:
    as_run, as_judgments = known_columns(offered, "run", chosen), known_columns(offered, "judgments", chosen)
    is_graded = "grade" in chosen or name_key(as_judgments.get("grade", "score")) != "score"
    if role == "judgments" and "position" in as_run and not is_graded:
        raise swapped(origin, role, f"it has the column {as_run['position']}, and no grade")
    if role == "run" and not as_run.keys() & {"position", "score"} and as_judgments.keys() - _IDS.keys():
        raise swapped(origin, role, "it has no position, rank or score")
