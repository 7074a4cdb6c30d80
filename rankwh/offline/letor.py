"""The judgments of RankLib, LETOR and SVMrank: `grade qid:query 1:feature … # item`."""

import itertools
import re
from collections.abc import Iterator

from rankwh.inputs.layout import File, is_garbled
from rankwh.offline.grades import read_grade
from rankwh.offline.loading import Loaded, Role, Session, swapped
from rankwh.offline.spaced import data_lines
from rankwh.results.errors import InputError

_SAMPLE_LINES = 20
_FORM = "grade qid:query features # item"
# LETOR's own sets write the item as `#docid = GX001`.
_LINE = re.compile(r"[\s\ufeff]*(\S+)\s+qid:([^\s#]+)[^#]*#\s*(?:docid\s*[=:]\s*)?(\S+)")


def is_letor(file: File) -> bool:
    lines = itertools.islice(data_lines(file), _SAMPLE_LINES)
    return any(len(fields) > 1 and fields[1].startswith("qid:") for _, _, fields in lines)


def read_letor(session: Session, file: File, role: Role) -> Loaded:
    if role == "run":
        raise swapped(file.name, role, f"its lines read `{_FORM}`, as in RankLib's judgments")
    return Loaded(session.load(role, "grade", _records(session, file)), file.name, ["grade"])


def _records(session: Session, file: File) -> Iterator[tuple[str, str, float]]:
    for line_number, line, _ in data_lines(file):
        if is_garbled(line):
            raise InputError(f"line {line_number:,} of {file.encoding_advice}")
        if not (found := _LINE.match(line)):
            raise InputError(
                f"{file.name}, line {line_number:,}, does not read `{_FORM}`.\n  {line:.200}\n"
                "Name each item after a #. "
                "For rows without ids, call rankwh.evaluate_scores(y_true, y_score, groups=qid)."
            )
        try:
            yield found[2], found[3], read_grade(session, found[1])
        except ValueError as error:
            raise InputError(f"{file.name}, line {line_number:,}: {error}.") from None
