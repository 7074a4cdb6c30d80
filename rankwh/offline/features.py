"""Learning to rank: judgments as lines of features, and a model's scores for them, one to a line."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rankwh.inputs.layout import File
from rankwh.offline.loading import FeatureRows
from rankwh.results.errors import InputError, count_of

Line = tuple[int, str, list[str]]  # its number, its text and its fields
Record = tuple[int, str, str, str]  # the line's number, the query, the item and the value

EXAMPLE = "grade qid:query features # item"
# LETOR's own sets write the item as `#docid = GX001`.
_LINE = re.compile(
    r"[\s\ufeff]*+([^\s#]++)(?:\s++qid:(\S++(?=[^#]*+#)|[^\s#]++))?[^#]*+(?:#\s*+(?:docid\s*[=:]\s*)?(\S+))?", re.ASCII
)


def has_features(fields: list[str]) -> bool:
    return len(fields) > 1 and bool(re.match(r"qid:|\d+:[-+.\d]", fields[1]))


def judged_rows(file: File, lines: Iterable[Line], rows: FeatureRows) -> Iterator[Record]:
    """What the first line names, every line must. Otherwise queries and items are numbered from 0."""
    names = None
    queries: Iterator[str] = iter(())
    for nth, (number, line, _) in enumerate(lines):
        grade, query, item = found.groups() if (found := _LINE.match(line)) else (None, None, None)
        if names is None:
            names = query is not None, item is not None
            queries = _queries_beside(file) if query is None else queries
            rows.origin, rows.has_names = file.name, item is not None
        if grade is None or names != (query is not None, item is not None):
            raise InputError(
                f"{file.name}, line {number:,}, does not read `{EXAMPLE}` as the first line does.\n  {line:.200}\n"
                "Correct or remove it."
            )
        if not (query := query or next(queries, None)):
            raise _other_sizes(file, "fewer")
        rows.pairs.append((query, item or str(nth)))
        yield number, *rows.pairs[-1], grade
    if next(queries, None):
        raise _other_sizes(file, "more")


def scored_rows(file: File, lines: Iterable[Line], rows: FeatureRows) -> Iterator[Record]:
    """Line n of the scores is for line n of the judgments."""
    if not rows.pairs:
        raise InputError(
            f"{file.name} has one number on each line, and no ids. Such scores go with judgments in LibSVM's form, "
            "line by line. For other judgments, save a table of query_id, item_id and score."
        )
    scores = [(number, line.strip()) for number, line, _ in lines]
    if len(scores) != len(rows.pairs):
        raise InputError(
            f"{file.name} has {count_of(len(scores), 'score')}, but {rows.origin} {count_of(len(rows.pairs), 'row')}. "
            "Give one score for each row, in the same order."
        )
    return ((number, *pair, score) for (number, score), pair in zip(scores, rows.pairs, strict=True))


def _queries_beside(file: File) -> Iterator[str]:
    """Each row's query, from the sizes that LightGBM keeps in FILE.query, and XGBoost in FILE.group."""
    name = re.sub(r"\.(gz|zst)$", "", file.name)
    paths = (Path(each + suffix) for each in (file.name, name) for suffix in (".query", ".group"))
    if not (path := next(filter(Path.is_file, paths), None)):
        raise InputError(
            f"{file.name} is in LibSVM's form, but its lines have no qid:, and there is no {name}.query. "
            "Put the number of rows of each query there, one to a line, as LightGBM does."
        )
    sizes = "".join(f"{line} " for line in File(path, str(path), file.encoding).lines()).removeprefix("\ufeff").split()
    if odd := [size for size in sizes if not re.fullmatch("[0-9]{1,9}", size)]:
        raise InputError(f"{path} holds '{odd[0]:.50}'. Give the number of rows of each query, one to a line.")
    return (query for nth, size in enumerate(sizes) for query in itertools.repeat(str(nth), int(size)))


def _other_sizes(file: File, how: str) -> InputError:
    return InputError(
        f"the sizes of the queries, in the file beside {file.name}, add up to {how} rows than it has. "
        "Export the two together."
    )
