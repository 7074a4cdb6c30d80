"""What the Python functions return: rows that print as a table and convert to data frames."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.table import Table

Row = dict[str, Any]


class Rows(list[Row]):
    """A list of flat dicts, with `notes`: sentences that belong beside the figures."""

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.columns = list(columns or dict.fromkeys(column for row in self for column in row))
        self.notes = list(notes)

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self, columns=self.columns)

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._by_column(), strict=False)

    def to_arrow(self) -> Any:
        import pyarrow

        return pyarrow.table(self._by_column())

    def _by_column(self) -> dict[str, list[Any]]:
        return {column: [row.get(column) for row in self] for column in self.columns}

    def __rich__(self) -> "Table":
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column, values in self._by_column().items():
            is_text = any(isinstance(value, str) for value in values)
            table.add_column(Text(readable(column)), justify="left" if is_text else "right", overflow="fold")
        for row in self:
            table.add_row(*(Text(readable(row.get(column))) for column in self.columns))
        return table

    def __repr__(self) -> str:
        from rich.console import Console

        most = 60
        console = Console(width=1000, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            console.print(Rows(self[:most], self.columns))
        more = [f"… and {len(self) - most:,} more rows"] if len(self) > most else []
        return "\n".join([*(line.rstrip() for line in captured.get().splitlines()), *more, *self.notes])

    # Notebooks would otherwise print the rows as the list that they are.
    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def readable(value: object) -> str:
    """A value for people: four decimals, grouped digits, and no control character."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 5e-5 else f"{value:,.4f}"
    if isinstance(value, int):
        return f"{value:,}"
    return printable(str(value)).replace("\n", "\\n")


def printable(text: str) -> str:
    """Text from a log must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
