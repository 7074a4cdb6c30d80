"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rankwh.results.rows import Rows

_LIKE_A_FORMULA = re.compile(r"'*[-=+@\t\r]")


def write_csv(rows: Rows, write: Callable[[str], object]) -> None:
    """`write` is given one line at a time."""
    # The writer quotes a carriage return only if its own line end has one.
    lines = SimpleNamespace(write=lambda line: write(line[:-2] + "\n"))
    writer = csv.writer(lines, lineterminator="\r\n")
    writer.writerow(map(_cell, rows.columns))
    writer.writerows([_cell(row.get(column)) for column in rows.columns] for row in rows)


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.

    The CSV reader takes one apostrophe off such text, so text that already has some gets one more.
    """
    if isinstance(value, str) and _LIKE_A_FORMULA.match(value):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value
