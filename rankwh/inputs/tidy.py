"""The careful way through a text file, line by line: a line that cannot be read costs only itself.

Each function writes a clean UTF-8 copy in which every row has its line number, and a row that could
not be read has the reason. Its text is not kept, as it may hold columns that are private and never mapped.
"""

import csv
import itertools
import json
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import IO

from rankwh.inputs.layout import GARBLED, File, Layout, column_names, json_object

LINE, PROBLEM = "rankwh_line", "rankwh_problem"
FILE_NUMBER = "rankwh_file_number"
WRONG_ENCODING = "wrong_encoding"
_LINES_IN_A_RECORD = 1000


def tidy_csv(file: File, nth: int, layout: Layout, indexes: Sequence[int], stream: IO[str]) -> None:
    """Write the fields at `indexes`, then the line, the problem, and that the file is the `nth` of the copy."""
    width = len(layout.columns)
    # A separator at the end of the header makes a column that the rows need not have.
    least = max(indexes, default=0) + 1
    least = max([least, *(i + 1 for i, name in enumerate(layout.columns) if name != f"column{i}")])
    header_word = layout.columns[max(indexes, default=0)]  # Files that were joined repeat the header.
    nothing = [""] * len(indexes)
    write = csv.writer(stream, lineterminator="\n").writerow
    for number, text, fields in _records(file, layout):
        if fields is None:
            problem = "bad_quote"
        elif not "".join(fields).strip() or (header_word in text and column_names(fields) == layout.columns):
            continue
        elif len(fields) < least:
            problem = "too_few_fields"
        elif len(fields) > width and "".join(fields[width:]).strip():
            problem = "too_many_fields"
        elif GARBLED in "".join(cells := [fields[index] for index in indexes]):
            problem = WRONG_ENCODING
        else:
            write([*cells, number, "", nth])
            continue
        write([*nothing, number, WRONG_ENCODING if GARBLED in text else problem, nth])


def tidy_json(file: File, nth: int, keys: Collection[str], spellings: Collection[str], stream: IO[str]) -> None:
    """Write the `keys`, which are in lower case and may be in any case in the file; first in one of the `spellings`."""
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        given = json_object(line)
        exact = {key.lower() for key in given or () if key in spellings}
        pairs = [
            (key.lower(), value)
            for key, value in (given or {}).items()
            if key.lower() in keys and (key in spellings or key.lower() not in exact)
        ]
        if len(row := dict(pairs)) < len(pairs):
            row = {PROBLEM: "two_keys"}
        elif given is None:
            row = {PROBLEM: WRONG_ENCODING if GARBLED in line else "bad_json"}
        text = json.dumps(row | {LINE: number, FILE_NUMBER: nth}, ensure_ascii=False)
        stream.write(text.encode(errors="replace").decode() + "\n")


def _records(file: File, layout: Layout) -> Iterator[tuple[int, str, list[str] | None]]:
    """The line number, text and fields of each record below the header."""
    lines = itertools.islice(enumerate(file.lines(), 1), layout.header_line, None)
    ahead: deque[tuple[int, str]] = deque()
    width = len(layout.columns)
    is_well_formed = cache(lambda: _is_well_formed(file, layout))

    def next_line() -> tuple[int, str] | None:
        return ahead.popleft() if ahead else next(lines, None)

    def parsed(texts: Iterable[str]) -> list[str] | None:
        try:
            return next(csv.reader(texts, delimiter=layout.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return None

    def split(text: str) -> list[str] | None:
        return parsed([text]) if '"' in text else text.split(layout.separator)

    def continued(text: str) -> list[str] | None:
        """An open quote runs on over the next lines; in a damaged file, not over a record of its own."""
        taken: list[tuple[int, str]] = []

        def following() -> Iterator[str]:
            yield text + "\n"
            quoted = 0
            while len(taken) < _LINES_IN_A_RECORD and quoted <= width and (numbered := next_line()):
                taken.append(numbered)
                if GARBLED in (line := numbered[1]) or (len(split(line) or ()) == width and not is_well_formed()):
                    return
                quoted += '"' in line.replace('""', "")  # Each such line ends a field.
                yield line + "\n"

        if len(fields := parsed(following()) or []) == width:
            return fields
        ahead.extendleft(reversed(taken))
        return None

    def unquoted(text: str) -> list[str] | None:
        """Many writers quote nothing, as in the query: "air max" nike. A lone quote may be a cut, except in TSV."""
        fields = text.split(layout.separator)
        is_whole = layout.separator == "\t" or all(field.count('"') % 2 == 0 for field in fields)
        return fields if is_whole and len(fields) == width else None

    while numbered := next_line():
        number, text = numbered
        yield number, text, split(text) or continued(text) or unquoted(text)


def _is_well_formed(file: File, layout: Layout) -> bool:
    lines = (line + "\n" for line in itertools.islice(file.lines(), layout.header_line, None))
    try:
        rows = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
        return all(len(row) == len(layout.columns) for row in rows if row)
    except csv.Error:
        return False
