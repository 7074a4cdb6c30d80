"""What the Python functions return: rows that print as a table and convert to data frames."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rankwh.results.wording import number

if TYPE_CHECKING:
    from rich.table import Table

Row = dict[str, Any]

_MOST_SHOWN = 60
# What Markdown, or GitHub on top of it, may act on in a word: markup, a link, a mention or an emoji.
_ACTIVE = re.compile(r"[\\`*\[\]<>&~$#]|(?<![^\W_])_|://|www\.|@(?!\d+\b)|(?<![\w)])@|:[a-z+-][\w+-]*:", re.IGNORECASE)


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

    def to_markdown(self) -> str:
        """A table as GitHub and GitLab show it, and the notes as a list."""

        def line(values: Iterable[object]) -> str:
            return "| " + " | ".join(as_markdown(readable(value)).replace("|", "\\|") for value in values) + " |"

        rule = "|" + "".join("---|" if self._is_text(column) else "--:|" for column in self.columns)
        table = [line(self.columns), rule, *(line(map(row.get, self.columns)) for row in self)] if self else []
        notes = [f"- {as_markdown(readable(note))}" for note in self.notes]
        return "\n\n".join("\n".join(lines) for lines in (table, notes) if lines) or "No rows."

    def _is_text(self, column: str) -> bool:
        return any(isinstance(row.get(column), str) for row in self)

    def _by_column(self) -> dict[str, list[Any]]:
        return {column: [row.get(column) for row in self] for column in self.columns}

    def __rich__(self) -> "Table":
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in self.columns:
            table.add_column(
                Text(readable(column)), justify="left" if self._is_text(column) else "right", overflow="fold"
            )
        for row in self:
            table.add_row(*(Text(readable(row.get(column))) for column in self.columns))
        return table

    def lines(self) -> list[str]:
        """The table as text, however wide. Rich draws the same on a terminal, where it may have to wrap."""
        from rich.cells import cell_len

        columns, rule = [], []
        for column in self.columns:
            cells = [readable(column), *(readable(row.get(column)) for row in self)]
            sizes = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
            width, pad = max(sizes), str.ljust if self._is_text(column) else str.rjust
            columns.append([pad(cell, width + len(cell) - size) for cell, size in zip(cells, sizes, strict=True)])
            rule.append("─" * width)
        lines = ["   ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        return [lines[0], "───".join(rule), *lines[1:]] if lines else []

    def __repr__(self) -> str:
        return "\n".join([*Rows(self[:_MOST_SHOWN], self.columns).lines(), *self._below()])

    def _repr_html_(self) -> str:
        """For notebooks. The classes keep MathJax from reading $…$ in a query as a formula."""
        shown = Rows(self[:_MOST_SHOWN], self.columns)
        sides = ["left" if shown._is_text(column) else "right" for column in self.columns]

        def line(tag: str, values: Iterable[object]) -> str:
            cells = zip(sides, (html.escape(readable(value)) for value in values), strict=True)
            return (
                "<tr>" + "".join(f'<{tag} style="text-align: {side}">{text}</{tag}>' for side, text in cells) + "</tr>"
            )

        body = "".join(line("td", map(row.get, self.columns)) for row in shown)
        table = f"<table><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"
        below = "<br>".join(html.escape(readable(text)) for text in self._below())
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{below}</p></div>'

    def _below(self) -> list[str]:
        more = [f"… and {len(self) - _MOST_SHOWN:,} more rows"] if len(self) > _MOST_SHOWN else []
        return [*more, *self.notes]

    # Notebooks would otherwise print the rows as the list that they are.
    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def readable(value: object) -> str:
    """A value for people: four decimals, grouped digits, and no control character."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return number(value)
    return printable(str(value)).replace("\n", "\\n")


def as_markdown(line: str) -> str:
    """Words that could act become code, since a backslash stops neither a mention nor a link."""

    def inert(word: re.Match[str]) -> str:
        starts_a_list = word.start() == 0 and re.fullmatch(r"[-+]+|\d+[.)]", word[0])
        if not (starts_a_list or _ACTIVE.search(word[0])):
            return word[0]
        longest = max(map(len, re.findall("`+", word[0])), default=0)
        fence, gap = "`" * (longest + 1), " " * bool(longest)
        return f"{fence}{gap}{word[0]}{gap}{fence}"

    return re.sub(r"\S+", inert, line.lstrip())


def printable(text: str) -> str:
    """Text from a log must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
