"""The templates' filters: rankwh.results.wording, set in type for a page."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from markupsafe import Markup, escape

from rankwh.package.days import Span, spans_of
from rankwh.results import wording
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, printable

_SHORT_NAME = 16
_HYPHEN_OF_A_NUMBER = re.compile(r"(?<![^ (])-(?=\d)")
_PART = re.compile(r"(?s).[^_./-]{0,15}[_./-]?")


def figure(value: float | None) -> str:
    """Rates get four decimals, as on the command line; amounts need fewer, and counts none. Millions are M."""
    if value is None:
        return "–"
    if abs(value) >= 1e6 and not isinstance(value, int):
        return with_minus(f"{value / 1e9:,.2f}B" if abs(value) >= 1e9 else f"{value / 1e6:.2f}M")
    return with_minus(wording.number(value, 4 if abs(value) <= 1 else 2 if abs(value) < 1000 else 0))


def count(value: float | None) -> str:
    return "–" if value is None else f"{max(0, round(value)):,}"


def amount(value: float | None) -> str:
    """A sum of money, in a column or a chart of others."""
    return "–" if value is None else figure(float(value)) if abs(value) >= 1e6 else with_minus(f"{value:z,.0f}")


def share(value: float | None) -> str:
    return "–" if value is None else wording.share(value)


def percent(value: float) -> str:
    return f"{100 * value:g}%"


def ticks(values: Sequence[float]) -> list[str]:
    """The marks of one axis share their unit and their number of decimals."""
    largest = max(map(abs, values), default=0)
    size, suffix = (1e6, "M") if largest >= 1e6 else (1e3, "k") if largest >= 1e4 else (1, "")
    decimals = max((len(f"{value / size:.12f}".rstrip("0").partition(".")[2]) for value in values), default=0)
    return [with_minus(f"{value / size:,.{decimals}f}{suffix}") if value else "0" for value in values]


def signed(value: float, decimals: int) -> str:
    """What rounds to nothing has no sign."""
    return with_minus(f"{value:+,.{decimals}f}") if round(value, decimals) else f"{0:.{decimals}f}"


def moved(value: float | None) -> str:
    """A change over time. Its arrow tells a rise from a fall without colour."""
    if value is None or abs(value) < 5e-5:
        return "–" if value is None else "0"
    return f"{'▲' if value > 0 else '▼'} {figure(float(abs(value)))}"


def relative(row: Row, column: str) -> str:
    return with_minus(wording.change(row[column], row["a"]))


def against(value: float | None, before: float | None) -> str:
    if value is None or before is None:
        return "–"
    return with_minus(wording.change(value - before, before)).replace("+0.0%", "0.0%")


def p_value(value: float | None) -> str:
    return "–" if value is None else wording.p_value(value)


def days(when: date | Span, with_year: bool = False) -> str:
    """A page's title has the year, so the rest need none."""
    first, last = (when.first, when.last) if isinstance(when, Span) else (when, when)
    if first.year != last.year:
        return f"{days(first, True)} to {days(last, True)}"
    end = f"{last.day}\u00a0{last:%b}" + f" {last.year}" * with_year
    return end if first == last else f"{first.day if first.month == last.month else days(first)} to {end}"


def runs_of(each: Iterable[date]) -> str:
    return listed(map(days, spans_of(each)), most=3)


def name(text: object) -> Markup:
    """Text that may hold names from the logs. A long word may wrap where its parts meet, or every 16 letters."""
    plain = printable(str(text))
    words = [re.findall(_PART, word) if len(word) > _SHORT_NAME else [word] for word in plain.split(" ")]
    return Markup("<bdi>{}</bdi>").format(Markup(" ").join(Markup("<wbr>").join(parts) for parts in words))


def prose(message: object) -> Markup:
    """A message of the command line, whose backticks mark a command or a setting."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def with_minus(text: str) -> str:
    """A negative number gets a true minus sign, which is as wide as a plus and never ends a line."""
    return _HYPHEN_OF_A_NUMBER.sub("−", text) if "-" in text else text


_OWN_FILTERS = (
    *(figure, count, amount, share, percent, ticks, signed, moved, relative, against, p_value),
    *(days, runs_of, name, prose, with_minus),
)
FILTERS: dict[str, Callable[..., object]] = {
    "listed": listed,
    "of": count_of,
    **{each.__name__: each for each in _OWN_FILTERS},
}
