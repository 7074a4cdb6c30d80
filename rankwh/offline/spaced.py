"""Files with no header, and white space between the fields: TREC's qrels and runs, and MS MARCO's runs."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rankwh.engines import EngineError
from rankwh.engines.duck import file_list
from rankwh.inputs.layout import File, is_garbled
from rankwh.offline.grades import read_grade
from rankwh.offline.loading import Loaded, Role, Session, number, swapped
from rankwh.results.errors import InputError, count_of

_SAMPLE_LINES = 20


@dataclass(frozen=True)
class Form:
    name: str
    role: Role
    fields: tuple[str, ...]
    value: str
    example: str
    may_trail: bool = False  # trec_eval ignores words after a run's tag

    def fits(self, fields: list[str]) -> bool:
        return len(fields) == len(self.fields) or (self.may_trail and len(fields) > len(self.fields))


QRELS = Form("TREC qrels", "judgments", ("query_id", "iteration", "item_id", "grade"), "grade", "query 0 item grade")
TREC_RUN = Form(
    "a TREC run",
    "run",
    ("query_id", "iteration", "item_id", "rank", "score", "tag"),
    "score",
    "query Q0 item rank score tag",
    may_trail=True,
)
MS_MARCO_RUN = Form("an MS MARCO run", "run", ("query_id", "item_id", "position"), "position", "query item rank")


def find_form(file: File) -> Form | None:
    """The form that most of the first lines have."""
    forms = Counter(
        form
        for _, _, fields in itertools.islice(data_lines(file), _SAMPLE_LINES)
        for form in (QRELS, TREC_RUN, MS_MARCO_RUN)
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
    plain = _read_as_it_is(session, file, form)
    relation = plain or session.load(role, form.value, _records(session, file, form))
    if form is TREC_RUN and plain and (restarted := session.row("restarted", relation=relation)):
        raise _two_runs(file, restarted["query_id"], "ranks that start at 1 twice")
    if form is MS_MARCO_RUN and (least := session.engine.value(f"select min(position) from {relation}")) > 1:
        raise InputError(
            f"{file.name} reads as `{form.example}`, but its least rank is {least:.0f}. "
            "Add a header line that ends in rank or in score, to say which the third column is."
        )
    return Loaded(relation, file.name, [form.value])


def _read_as_it_is(session: Session, file: File, form: Form) -> str | None:
    """DuckDB reads the file if one space or one tab parts the fields, and every line is good."""
    if not file.is_utf8 or (form is QRELS and session.grades):
        return None
    line_number, line, fields = next(data_lines(file), (1, "", []))
    # In skipping lines whose ends are mixed, DuckDB silently skips rows too.
    if line_number > 1 and _held(file, ["\r"]):
        return None
    separator, other_space = ("\t", " ") if "\t" in line else (" ", "\t")
    strays = _held(file, [other_space, "#", "\ufeff"])
    layout = {"separator": separator, "strays": strays, "skip": line_number - 1, "tag": "".join(fields[5:6])}
    try:
        return session.store(form.role, session.sql("spaced", files=file_list([file.path]), form=form, **layout))
    except EngineError:
        return None


def _held(file: File, characters: list[str]) -> list[str]:
    """Those that the file may hold. Searching it for a byte costs far less than searching each id in SQL."""
    with file.open() as stream:
        chunks = iter(lambda: stream.read(2**18), b"")
        return sorted({each for chunk in chunks for each in characters if each.encode()[0] in chunk})


def _two_runs(file: File, query: str, evidence: str) -> InputError:
    return InputError(
        f"{file.name} holds several runs: query '{query}' has {evidence}. Give each run a file of its own."
    )


def _records(session: Session, file: File, form: Form) -> Iterator[tuple[str, str, float]]:
    item, value = form.fields.index("item_id"), form.fields.index(form.value)
    tags: dict[str, str] = {}
    tops: dict[str, set[float]] = defaultdict(set)  # the scores at rank 1
    is_numbered = False
    for line_number, line, fields in data_lines(file):
        if is_garbled(line):
            raise InputError(f"line {line_number:,} of {file.encoding_advice}")
        try:
            if not form.fits(fields):
                raise ValueError(f"it has {count_of(len(fields), 'field')}, not {len(form.fields)}")
            given = read_grade(session, fields[value]) if form is QRELS else number(form.value, fields[value])
        except ValueError as error:
            raise InputError(
                f"{file.name}, line {line_number:,}: {error}.\n  {line:.200}\n"
                f"A line of {form.name} reads `{form.example}`. Correct or remove it; "
                "for other columns, save a table with a header line."
            ) from None
        query = fields[0]
        if form is TREC_RUN:
            if tags.setdefault(query, fields[5]) != fields[5]:
                raise _two_runs(file, query, f"both '{tags[query]}' and '{fields[5]}' as its tag")
            if fields[3] == "1":
                tops[query].add(given)
            else:
                is_numbered = True
        yield query, fields[item], given
    for query in sorted(tops) if is_numbered else []:
        if len(tops[query]) > 1:
            raise _two_runs(file, query, "ranks that start at 1 twice")


def data_lines(file: File) -> Iterator[tuple[int, str, list[str]]]:
    """The number, text and fields of each line that is neither blank nor a comment."""
    for line_number, line in enumerate(file.lines(), 1):
        # Only ASCII white space parts fields: an id may hold an ideographic or a no-break space.
        # Joining files leaves a byte-order mark at the start of each.
        fields = line.split() if line.isascii() else re.findall(r"\S+", line.removeprefix("\ufeff"), re.ASCII)
        if fields and not fields[0].startswith("#"):
            yield line_number, line, fields
