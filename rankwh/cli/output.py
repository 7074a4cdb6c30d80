"""Rows go to standard output; progress, notes and warnings to standard error."""

import json
import logging
import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from rankwh.results.rows import Row, Rows, as_markdown, printable, readable
from rankwh.results.spreadsheets import write_csv
from rankwh.results.wording import p_value

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 3


class _Progress(logging.Handler):
    """On a terminal, a spinner with the current step. In a log, a line every few seconds of long work."""

    def __init__(self) -> None:
        super().__init__()
        self.spinner: Status | None = None
        self.last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno >= logging.WARNING:
            say(f"warning: {message}")
        elif sys.stderr.isatty():
            self._spin(message)
        elif time.monotonic() - self.last_line > _QUIET_SECONDS:
            self.last_line = time.monotonic()
            say(f"{message}…")

    def _spin(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        self.spinner = self.spinner or Console(stderr=True).status("")
        self.spinner.update(Text(message))
        self.spinner.start()

    def pause(self) -> None:
        if self.spinner:
            self.spinner.stop()


_progress = _Progress()


@contextmanager
def progress() -> Iterator[None]:
    logger = logging.getLogger("rankwh")
    logger.setLevel(logging.INFO)
    logger.addHandler(_progress)
    _progress.last_line = time.monotonic()
    try:
        yield
    finally:
        _progress.pause()
        logger.removeHandler(_progress)


def say(message: str) -> None:
    _progress.pause()
    print(printable(message), file=sys.stderr)


def show(rows: Rows, form: str = "table", title: str | None = None) -> None:
    """The title and the notes are part of a table or Markdown; beside CSV and JSON, notes go to standard error."""
    _progress.pause()
    if form == "table":
        _show_table(rows, title)
        return
    if form == "markdown":
        print((f"### {as_markdown(readable(title))}\n\n" if title else "") + rows.to_markdown())
        return
    if form == "json":
        flat = [{column: _for_json(value) for column, value in row.items()} for row in rows]
        print(json.dumps(flat, indent=1, default=str))
    else:
        write_csv(rows, sys.stdout.write)
    for note in rows.notes:
        say(note)


def with_short_p_values(row: Row) -> Row:
    """The text is padded to line up like a number."""
    known = [name for name in ("p_value", "p_adjusted") if row.get(name) is not None]
    return row | {name: p_value(row[name]).rjust(len(name)) for name in known}


def with_whole_grades(rows: Rows, form: str) -> Rows:
    """For people, grades are written as 3, and not 3.0000, unless one of them has a fraction."""
    columns = [name for name in rows.columns if name.endswith("grade")]
    if form in ("csv", "json") or not columns or any((row[name] or 0) % 1 for row in rows for name in columns):
        return rows
    whole = ({**row, **{name: int(row[name]) for name in columns if row[name] is not None}} for row in rows)
    return Rows(whole, rows.columns, rows.notes)


def _show_table(rows: Rows, title: str | None) -> None:
    if title:
        click.secho(printable(title) + "\n", bold=True)
    if rows:
        print("\n".join(_fitted(rows)))
    elif not rows.notes:
        print("No rows.")
    if rows.notes:
        print(("\n" if rows else "") + printable("\n".join(rows.notes)))


def _fitted(rows: Rows) -> list[str]:
    """A table that is wider than the terminal has its cells wrapped. A pipe has no width to fit."""
    lines = rows.lines()
    if not sys.stdout.isatty() or len(lines[1]) <= shutil.get_terminal_size().columns:
        return lines
    from rich.console import Console

    with (console := Console(highlight=False)).capture() as captured:
        console.print(rows)
    return [line.rstrip() for line in captured.get().splitlines()]


def _for_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        value = float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
