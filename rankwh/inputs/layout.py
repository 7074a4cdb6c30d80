"""How a file is laid out: its format and, for text, its separator, header and columns."""

import codecs
import csv
import gzip
import io
import itertools
import json
import re
import statistics
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, Literal

from rankwh.results import limits
from rankwh.results.errors import InputError, count_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SEPARATORS = ",\t;|"
_OPENERS: dict[str | None, Callable[..., Any]] = {"gzip": gzip.open, "zstd": zstd.open, None: open}
_TITLE_LINES = 50
_SAMPLE_LINES = 1000
_NAME = re.compile(r"[^\0\ud800-\udfff]+")  # JSON can spell keys that SQL cannot.
_TIME = r"\d{10,19}(\.\d+)?|\d+[-/.]\d+[-/.]\d+[ T]\d+:\d\d.*"

# What changes when a file is replaced or written to: its inode, size and time. A file that is gone has none.
Stamp = tuple[int, int, int] | None

# Text holds no NUL, so one can stand for bytes that are no text. Then a bad line costs only itself.
GARBLED = "\0"
codecs.register_error("rankwh.garbled", lambda error: (GARBLED, error.end))  # type: ignore[attr-defined]
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


class Damaged(InputError):
    """A file is cut short or empty, as one is while it is being written. Other files may still be of use."""


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # for messages
    encoding: str = "utf-8"
    header: tuple[str, ...] = ()  # the names of its columns, if it is CSV that has none

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    @property
    def compression(self) -> str | None:
        with self.path.open("rb") as stream:
            start = stream.read(4)
        return "gzip" if start.startswith(b"\x1f\x8b") else "zstd" if start == b"\x28\xb5\x2f\xfd" else None

    @property
    def size(self) -> int:
        return stamp[1] if (stamp := self.stamp()) else 0

    def stamp(self) -> Stamp:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def continues(self, then: Stamp) -> bool:
        """Whether it is still that file, and at most has grown."""
        now = self.stamp()
        return now == then or (now is not None and then is not None and now[0] == then[0] and now[1] > then[1])

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, unzipped."""
        try:
            with _OPENERS[packing := self.compression](self.path, "rb") as stream:
                yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError):
            raise Damaged(f"{self.name} is a truncated or damaged {packing} file. Copy or export it again.") from None
        except OSError as error:
            if error.filename != str(self.path):
                raise
            raise InputError(f"cannot read {self.name}: {error.strerror}.") from None

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[IO[str]]:
        """The text, with every line ending in a line feed."""
        with self.open() as stream:
            try:
                yield io.TextIOWrapper(stream, "utf-8-sig" if self.is_utf8 else self.encoding, errors)
            except UnicodeError:
                raise InputError(self.encoding_advice) from None

    def lines(self) -> Iterator[str]:
        """Each line, without its end. Bytes that do not decode become GARBLED."""
        with self.text("rankwh.garbled") as text:
            for number, line in enumerate(iter(lambda: text.readline(limits.LINE_BYTES + 1), ""), 1):
                if len(line) > limits.LINE_BYTES:
                    raise InputError(
                        f"line {number:,} of {self.name} is longer than the limit of "
                        f"{limits.LINE_BYTES // 2**20} MiB. Write one row on each line."
                    )
                yield line.removesuffix("\n")

    @property
    def encoding_advice(self) -> str:
        return (
            f"{self.name} is not {self.encoding.upper()} text. Save it as UTF-8, or name its encoding, such as "
            'encoding = "gbk", "cp1252" or "utf-16" in the settings, or --encoding for a command.'
        )


@dataclass(frozen=True)
class Layout:
    format: Literal["parquet", "csv", "json lines", "json array", "empty"]
    columns: tuple[str, ...] = ()  # of CSV, the header; of JSON, the keys of the first objects
    separator: str = ","
    header_line: int = 0  # 0 if the settings name the columns


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What two spellings of a column's name share: Request ID, requestId and request_id are one; _id is not id."""
    return ("_" if name.startswith("_") else "") + re.sub(r"[\W_]+", "", name.casefold()) or name


def column_names(header: list[str]) -> tuple[str, ...]:
    return tuple(cell.strip().lstrip("\ufeff") or f"column{index}" for index, cell in enumerate(header))


def find_layout(file: File, wanted: Collection[str]) -> Layout:
    """Go by the content, not the name. The header is the line with the most `wanted` column keys."""
    with file.open() as stream:
        start = stream.read(64)
    if start.startswith(b"PAR1"):
        return Layout("parquet")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"BZh9", b"\xfd7zXZ")):
        raise InputError(
            f"{file.name} is a spreadsheet or an archive. Save it as CSV, JSON Lines or Parquet; "
            "text may be packed with gzip or zstd."
        )
    if file.is_utf8 and re.match(rb"(\xef\xbb\xbf)?\s*\[\s*[{\]]", start):
        return Layout("json array")

    lines: list[str] = []
    size = 0
    for line in itertools.islice(file.lines(), _SAMPLE_LINES):
        lines.append(line)
        if (size := size + len(line)) > limits.LINE_BYTES:
            break
    filled = [line for line in lines if line.strip()]
    if not filled:
        return Layout("empty")
    if sum(GARBLED in line for line in filled) > len(filled) / 2:
        raise InputError(file.encoding_advice)
    if len(filled) > 1 and filled[1].strip() in ("[", "{") and not filled[0].lstrip().startswith(("[", "{")):
        raise InputError(f"{file.name} has a line of other text above its JSON. Remove all that is not JSON.")
    if any(line.lstrip().startswith("{") for line in filled[:2]):
        keys = dict.fromkeys(key for line in filled for key in json_object(line) or ())
        return _within_limit(file, Layout("json lines", tuple(filter(_NAME.fullmatch, keys))))
    if file.header:
        return _given_layout(file, filled[:_TITLE_LINES])
    return _csv_layout(file, lines[:_TITLE_LINES], wanted)


def is_row_of_data(layout: Layout, wanted: Collection[str]) -> bool:
    """Whether the line that would be the header holds values. Data frames do name their columns 0, 1, 2."""
    names = layout.columns
    if layout.format != "csv" or not layout.header_line or names == tuple(map(str, range(len(names)))):
        return False
    if any(re.fullmatch(_TIME, name) for name in names):
        return True
    has_known_name = any(column_key(name).isalpha() and column_key(name) in wanted for name in names)
    return not has_known_name and any(re.fullmatch(r"[-+]?\d[\d.,/-]*", name) for name in names)


def is_only_a_cut_line(file: File) -> bool:
    with file.open() as stream:
        start = stream.read(2**16)
    return b"\n" not in start and b"\r" not in start and len(start) < 2**16


def _given_layout(file: File, lines: list[str]) -> Layout:
    widths = {separator: statistics.mode(len(_cells(line, separator)) for line in lines) for separator in SEPARATORS}
    fitting = [separator for separator, width in widths.items() if width == len(file.header)]
    if not fitting:
        error = Damaged if is_only_a_cut_line(file) else InputError
        raise error(
            f"header names {count_of(len(file.header), 'column')}, but the lines of {file.name} have "
            f"{max(widths.values())}. Name every column, in order."
        )
    return Layout("csv", file.header, fitting[0])


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def json_object(line: str) -> dict[str, object] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _csv_layout(file: File, lines: list[str], wanted: Collection[str]) -> Layout:
    scored, best = [], 0
    for number, line in enumerate(lines, 1):
        # Most lines are rows of data, which hold too few of the names to be worth splitting.
        letters = re.sub(r"[\W_]+", "", line.casefold())
        if sum(key.lstrip("_") in letters for key in wanted) < best:
            continue
        for separator in SEPARATORS:
            cells = _cells(line, separator)[: limits.COLUMNS + 1]
            names = column_names(cells)
            matches = len({column_key(name) for name in names}.intersection(wanted))
            best = max(best, matches)
            scored.append(((matches, sum(bool(c.strip()) for c in cells)), Layout("csv", names, separator, number)))
    # With no known name to go by, the first of the widest lines is the likeliest header.
    _, layout = max(scored, key=lambda pair: (pair[0][0], -pair[1].header_line if best else 0, pair[0][1]))
    if GARBLED in lines[layout.header_line - 1]:
        raise InputError(file.encoding_advice)
    return _within_limit(file, layout)


def _within_limit(file: File, layout: Layout) -> Layout:
    if len(layout.columns) > limits.COLUMNS:
        raise InputError(f"{file.name} has more than the limit of {limits.COLUMNS:,} columns. Export those that count.")
    return layout
