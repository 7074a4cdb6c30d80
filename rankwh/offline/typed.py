"""The step that types the raw columns of every format, by the rules of the logs, and refuses what would mislead."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rankwh.engines.duck import identifier, literal
from rankwh.inputs.fields import Field, FieldType, Reading
from rankwh.inputs.layout import column_key
from rankwh.inputs.scan import Part
from rankwh.inputs.spellings import Ambiguous
from rankwh.inputs.table import read_table
from rankwh.inputs.tidy import WRONG_ENCODING
from rankwh.inputs.totals import refuse_totals_row
from rankwh.offline.columns import naming
from rankwh.offline.grades import grade_advice
from rankwh.offline.loading import Loaded, Raw, Role, Session
from rankwh.results.errors import InputError, count_of, listed

# Every other column is a number. A label is the text of a grade.
_TYPES: dict[str, FieldType] = {"position": "whole", "ts": "time", "label": "id", "is_first": "flag"}
_TYPES |= dict.fromkeys(
    ["query_id", "item_id", "model", "request", "user", "segment", "user_id", "category", "rater"], "name"
)
_REQUIRED = ("query_id", "item_id", "position", "score", "grade")
_NUMBERS = ("position", "score", "grade", "weight", "popularity")


def typed(session: Session, raw: Raw, role: Role) -> Loaded:
    parts = [_labelled(part) for part in raw.parts] if role == "judgments" else raw.parts
    fields = _fields(session, parts)
    names = [each.name for each in fields]
    is_text = any(part.is_text for part in parts)
    try:
        table = read_table(session.engine, session.package, parts, Reading(role, fields, is_stored=is_text))
    except Ambiguous as error:
        evidence = str(error).splitlines()[0]
        raise InputError(f"{evidence}\nWrite numbers as 1234.5, and times as 2023-07-15 12:00:00.") from None
    sql = session.sql("labelled", source=table.sql, grades=session.grades) if "label" in names else table.sql
    relation = session.store(role, sql, is_costly=is_text)
    if role == "catalogue":
        refuse_totals_row(session.engine, session.package, relation)
    notes = list(raw.notes)
    if unrated := _refuse_bad_rows(session, relation, names, raw.unit):
        notes.append(f"Rows with an empty grade (not judged): {unrated:,}.")
        relation = session.store("rated", f"select * from {relation} where not isnan(grade)", is_costly=False)
    if not session.engine.execute(f"select 1 from {relation} limit 1"):
        graded = " with a grade" if role == "judgments" else ""
        raise InputError(f"{raw.origin} has no rows{graded}. Export it again, or check the path.")
    for ours in names:
        if ours in ("model", "request", "user"):
            _refuse_several_lists(session, relation, raw.origin, ours, raw.columns[ours])
        elif ours.startswith("rival"):
            _refuse_two_orders(session, relation, raw.origin, ours, raw.columns)
        elif ours == "is_first":
            _refuse_restart(session, relation, raw.origin)

    values = [name for name in names if name in (*_NUMBERS, "ts", "user_id", "category")]
    integers = frozenset(each.name for each in fields if each.type == "integer")
    is_labelled = "score" not in (column_key(raw.columns.get(name, "")) for name in values)
    least = session.engine.value(f"select min(position) from {relation}") if "position" in names else None
    return Loaded(
        relation,
        raw.origin,
        values,
        integers,
        is_labelled,
        notes,
        "segment" in names,
        raw.height,
        raw.queries,
        least,
        "rater" in names,
        "query_weight" in names,
    )


def _labelled(part: Part) -> Part:
    """Judgments without a grade all have grade 1."""
    added = "grade as label" if "grade" in part.kinds else "1 as grade, 1 as label"
    kinds = dict.fromkeys(["label", "grade"], part.kinds.get("grade", "integer"))
    return replace(part, sql=f"select *, {added} from ({part.sql})", kinds=part.kinds | kinds)


def _fields(session: Session, parts: Sequence[Part]) -> list[Field]:
    """A row tells only of its first unreadable value, so those that may be forgiven come last."""
    fields = []
    for name in sorted(parts[0].kinds, key=lambda name: name.startswith(("grade", "rival"))):
        kinds = {part.kinds[name] for part in parts}
        if name in ("query_id", "item_id", "position") and kinds == {"integer"}:
            fields.append(Field(name, "integer"))
        elif name != "label" or session.grades or "text" in kinds:
            fields.append(Field(name, _TYPES.get(name, "number")))
    return fields


def _refuse_bad_rows(session: Session, relation: str, names: Sequence[str], unit: str) -> int:
    """A row with an empty grade is no fault, but no judgment either. Returns how many there are."""
    required = [name for name in names if name in _REQUIRED]
    numbers = [name for name in names if name in (*_NUMBERS, "query_weight")]
    [found] = session.engine.rows(
        session.sql("first_problem", relation=relation, fields=names, required=required, numbers=numbers)
    )
    if not found["problems"]:
        return int(found["unrated"])
    file, line, query, code, value = found["first"]
    fault, _, name = code.partition("_")
    if fault == "no" and name in names:
        reason = f"the {name} is missing{' or NaN' if name == 'score' else ''}"
    elif fault == "unreadable" and name in names:
        wanted = {"position": "a whole number from 0 up", "ts": "a time"}.get(name, "a number")
        reason = f"the {name} '{value}' is not {'in --grades' if name == 'grade' and session.grades else wanted}"
    else:
        reason = session.engine.value(f"select {session.package.macros.reason(literal(code))}") or code
    others = count_of(found["problems"] - 1, f"more faulty {'line' if unit == 'line' else 'row'}")
    place = f"{unit} {line:,}" if line else f"query '{query or ''}'"
    message = f"{file}, {place}: {reason}. Correct or remove it{f', and {others}' if found['problems'] > 1 else ''}."
    if code == WRONG_ENCODING:
        message += "\nOr name the file's encoding, as in --encoding gbk or cp1252."
    if code == "unreadable_grade" and "label" in names:
        labels = session.engine.execute(f"select distinct label from {relation} where label <> '' order by 1 limit 13")
        message += f"\n{grade_advice(session)}."
        message += f" The column holds: {listed((label for (label,) in labels), most=12)}." if len(labels) < 13 else ""
    raise InputError(message)


def _several_runs(origin: str, evidence: str) -> InputError:
    return InputError(f"{origin} holds several runs: {evidence}. Give each run a file or a table of its own.")


def _refuse_restart(session: Session, relation: str, origin: str) -> None:
    """Two scores at rank 1 are of two lists. But some runs give every row that rank, which says nothing."""
    found = session.row("mixed", relation=f"{relation} where is_first", value="score")
    if found and session.engine.execute(f"select 1 from {relation} where not is_first limit 1"):
        raise _several_runs(origin, f"query '{found['query_id']}' has ranks that start at 1 twice")


def _refuse_several_lists(session: Session, relation: str, origin: str, ours: str, column: str) -> None:
    if not (mixed := session.row("mixed", relation=relation, value=identifier(ours))):
        return
    evidence = f"query '{mixed['query_id']}' has both '{mixed['one']}' and '{mixed['another']}' as its {column}"
    if ours == "model":
        raise _several_runs(origin, evidence)
    raise InputError(
        f"{origin} holds several lists for one query: {evidence}.\nKeep one list for each query, or give each list "
        f"an id and judgments of its own, and name it: --column query_id={column}. If they are one list, drop {column}."
    )


def _refuse_two_orders(session: Session, relation: str, origin: str, rival: str, columns: Mapping[str, str]) -> None:
    """Most tables are stored in order, and one pass then clears them without a sort."""
    if session.engine.value(session.sql("is_in_order", relation=relation, score=rival)):
        return
    for found in session.engine.rows(f"{session.package.macros.out_of_order(relation, rival)} order by 1, 3 limit 1"):
        position, score = columns["position"], columns[rival]
        raise InputError(
            f"{origin} has two orders, which disagree: in query '{found['query_id']}', item '{found['item_id']}' at "
            f"{position} {found['position']} has a higher {score} than an item before it.\n"
            f"To order by {score}, give {naming('score', score)}. "
            f"To keep {position}, give --column position={position}."
        )
