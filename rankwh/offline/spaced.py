"""Files with no header, and white space between the fields: those of TREC, MS MARCO, RankLib and LibSVM."""

import itertools
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from rankwh.engines.duck import file_list
from rankwh.inputs.layout import GARBLED, File
from rankwh.inputs.scan import Part
from rankwh.offline import features
from rankwh.offline.loading import FeatureRows, Loaded, Raw, Role, Session, swapped
from rankwh.offline.typed import typed
from rankwh.results.errors import InputError, count_of

_SAMPLE_LINES = 20


@dataclass(frozen=True)
class Form:
    name: str
    role: Role
    fields: tuple[str, ...]
    value: str
    example: str

    def fits(self, fields: list[str]) -> bool:
        """trec_eval ignores words after a run's tag."""
        return len(fields) == len(self.fields) or (self is TREC_RUN and len(fields) > len(self.fields))


QRELS = Form("TREC qrels", "judgments", ("query_id", "iteration", "item_id", "grade"), "grade", "query 0 item grade")
TREC_RUN = Form(
    "a TREC run",
    "run",
    ("query_id", "iteration", "item_id", "rank", "score", "tag"),
    "score",
    "query Q0 item rank score tag",
)
MS_MARCO_RUN = Form("an MS MARCO run", "run", ("query_id", "item_id", "position"), "position", "query item rank")
LETOR = Form("RankLib or LibSVM", "judgments", ("grade", "query_id", "item_id"), "grade", features.EXAMPLE)
SCORES = Form("a model's scores", "run", ("score",), "score", "score")


def find_form(file: File) -> Form | None:
    """The form that most of the first lines have."""
    lines = [fields for _, _, fields in itertools.islice(_data_lines(file), _SAMPLE_LINES)]
    if any(map(features.has_features, lines)):
        return LETOR
    forms = Counter(
        form
        for fields in lines
        for form in (QRELS, TREC_RUN, MS_MARCO_RUN, SCORES)
        if form.fits(fields)
        and (
            re.fullmatch(r"(?i)[-+]?([\d.,]+(e.*)?|nan|inf.*)", fields[form.fields.index(form.value)])
            or (form is QRELS and fields[1] in ("0", "Q0"))  # Its grades may be words.
        )
    )
    return max(forms, key=forms.__getitem__, default=None)


def read_spaced(session: Session, file: File, form: Form | None, role: Role) -> Loaded:
    if form and form.role != role:
        error = swapped(file.name, role, f"its lines read `{form.example}`, as in {form.name}")
        raise InputError(f"{error}\nIf the columns mean something else, name them in a header line.")
    form = form or (QRELS if role == "judgments" else TREC_RUN)
    loaded = None
    # DuckDB is far faster, but it takes only regular lines, and cannot say which one has a fault.
    with suppress(InputError):
        if form not in (LETOR, SCORES) and (part := _as_it_is(session, file, form)):
            loaded = typed(session, Raw([part], file.name, "line"), role)
    if not loaded:
        names = ["line", "query_id", "item_id", form.value, *(["model", "is_first"] if form is TREC_RUN else [])]
        part = session.records(file.name, names, _records(session, file, form))
        loaded = typed(session, Raw([part], file.name, "line", {"model": "tag"}), role)
    if (loaded.least_position or 0) > 1:
        raise InputError(
            f"{file.name} reads as `{form.example}`, but its least rank is {loaded.least_position}. "
            "Add a header line that ends in rank or in score, to say which the third column is."
        )
    return replace(loaded, is_numbered=form is SCORES or (form is LETOR and not session.feature_rows.has_names))


def _as_it_is(session: Session, file: File, form: Form) -> Part | None:
    line_number, line, fields = next(_data_lines(file), (1, "", []))
    path = file.path
    # In skipping lines whose ends are mixed, DuckDB would silently skip rows too.
    if line_number > 1 or not file.is_utf8:
        with file.text() as text, (path := session.engine.scratch_file(".text")).open("w", encoding="utf-8") as copy:
            list(itertools.islice(text, line_number - 1))
            shutil.copyfileobj(text, copy)
    separators = "\t " if "\t" in line else " \t"
    sql = session.sql("spaced", files=file_list([path]), form=form, separators=separators, tag="".join(fields[5:6]))
    rows = session.store(f"raw_{form.role}", sql)
    # A comment, or the byte-order mark of a joined file. The table's statistics settle this for most.
    marked = f"select 1 from {rows} where prefix(query_id, '#') or prefix(query_id, chr(65279)) limit 1"
    return None if session.engine.execute(marked) else replace(session.part(rows, file.name), is_trimmed=True)


def _records(session: Session, file: File, form: Form) -> Iterator[tuple[object, ...]]:
    if form is LETOR:
        rows = FeatureRows() if session.feature_rows.pairs else session.feature_rows
        return features.judged_rows(file, _sound_lines(file), rows)
    if form is SCORES:
        return features.scored_rows(file, _sound_lines(file), session.feature_rows)
    return _fields(file, form)


def _fields(file: File, form: Form) -> Iterator[tuple[object, ...]]:
    query, item, value = map(form.fields.index, ("query_id", "item_id", form.value))
    for number, line, fields in _sound_lines(file):
        if not form.fits(fields):
            raise InputError(
                f"{file.name}, line {number:,}: it has {count_of(len(fields), 'field')}, not {len(form.fields)}.\n"
                f"  {line:.200}\nA line of {form.name} reads `{form.example}`. Correct or remove it; "
                "for other columns, save a table with a header line."
            )
        beside = (fields[5], fields[3] == "1") if form is TREC_RUN else ()
        yield number, fields[query], fields[item], fields[value], *beside


def _sound_lines(file: File) -> Iterator[features.Line]:
    for number, line, fields in _data_lines(file):
        if GARBLED in line:
            raise InputError(f"line {number:,} of {file.encoding_advice}")
        yield number, line, fields


def _data_lines(file: File) -> Iterator[features.Line]:
    """The number, text and fields of each line that is neither blank nor a comment."""
    for number, line in enumerate(file.lines(), 1):
        # Only ASCII white space parts fields: an id may hold an ideographic or a no-break space.
        # Joining files leaves a byte-order mark at the start of each.
        fields = line.split() if line.isascii() else re.findall(r"\S+", line.removeprefix("\ufeff"), re.ASCII)
        if fields and not fields[0].startswith("#"):
            yield number, line, fields
