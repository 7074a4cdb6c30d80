"""Where the marks of a chart go, in percent of its plot. templates/chart.html draws them.

The page lays out the text itself, so a chart fits any width, and needs no script to give its values.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from rankwh.dashboard.data.lines import Line, Lines, Values
from rankwh.results.rows import Row

_MOST_TICKS = 5


@dataclass(frozen=True)
class Marks:
    """One line, as the data of SVG paths. A dot is a stroke of no length with round ends."""

    line: Line
    path: str
    band: str
    bars: str
    dots: str
    rings: str


@dataclass(frozen=True)
class Plot:
    marks: list[Marks]
    x_ticks: dict[float, object]  # the value at each place
    y_ticks: dict[float, float]
    widths: list[float]  # of the strip that belongs to each x


def plot(values: Lines, *, from_zero: bool = False, with_dots: bool = False, beside: Iterable[Lines] = ()) -> Plot:
    """The scale also has room for the lines `beside`, so that neighbouring charts can share it."""
    xs = [x.toordinal() if isinstance(x, date) else x for x in values.x]
    margin = (xs[-1] - xs[0]) * 0.02 or 1
    across = _scale(xs[0] - margin, xs[-1] + margin)
    lines = [line for each in (values, *beside) for line in each.lines]
    known = [y for line in lines for y in (*line.y, *line.lower, *line.upper) if y is not None]
    ticks = _ticks(min([*known, *[0] * from_zero], default=0), max(known, default=0))
    down = _scale(ticks[-1], ticks[0])

    def point(nth: int, ys: Values) -> str:
        return f"{across(xs[nth])} {down(ys[nth] or 0)}"

    def marks(line: Line) -> Marks:
        runs, bands = _runs(line.y), _runs(line.upper)
        lone = [run[0] for run in runs if len(run) == 1]
        dotted = itertools.chain(*runs) if with_dots else {*lone, *(run[-1] for run in runs[-1:])}
        outlines = ([*(point(n, line.upper) for n in run), *(point(n, line.lower) for n in run[::-1])] for run in bands)
        return Marks(
            line,
            path="".join("M" + "L".join(point(nth, line.y) for nth in run) for run in runs),
            band="".join(f"M{'L'.join(outline)}Z" for outline in outlines),
            bars="".join(f"M{point(nth, line.lower)}L{point(nth, line.upper)}" for run in bands for nth in run),
            dots="".join(f"M{point(nth, line.y)}h0" for nth in sorted(dotted)),
            rings="".join(
                f"M{point(nth, line.y)}h0" for run in runs for nth in run if line.alerts and line.alerts[nth]
            ),
        )

    edges = [0, *(across((left + right) / 2) for left, right in itertools.pairwise(xs)), 100]
    return Plot(
        [marks(line) for line in values.lines],
        {across(x): date.fromordinal(int(x)) if isinstance(values.x[0], date) else x for x in _x_ticks(values, xs)},
        {down(y): y for y in ticks},
        [round(right - left, 2) for left, right in itertools.pairwise(edges)],
    )


def _scale(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(100 * (value - start) / (end - start), 1)


def _runs(values: Values) -> list[list[int]]:
    """The places of the values, in stretches without a gap."""
    stretches = itertools.groupby(range(len(values)), key=lambda nth: values[nth] is not None)
    return [list(places) for is_known, places in stretches if is_known]


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the two."""
    if high - low <= 1e-9 * abs(high):
        low, high = min(0, low), max(0, high) or 1
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= _MOST_TICKS + 1e-9)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(nth * step, 12) for nth in range(first, last + 1)]


def _x_ticks(values: Lines, xs: Sequence[float]) -> Sequence[float]:
    """Days are counted back from the last, in whole weeks where they are many."""
    first, last = int(xs[0]), int(xs[-1])
    if isinstance(values.x[0], date):
        step = math.ceil(len(xs) / 4)
        return range(last, first - 1, -(step if step < 5 else 7 * math.ceil(step / 7)))
    if isinstance(values.x[0], int):
        step = 1 if last <= 10 else 5 if last <= 30 else 10
        return sorted({1, *range(step, last + 1, step)})
    return [x for x in _ticks(xs[0], xs[-1]) if xs[0] <= x <= xs[-1]]


def intervals(rows: Sequence[Row]) -> list[list[float] | None]:
    """Where each comparison's interval and estimate lie, on a scale of relative change that they share.

    The scale runs from 3 to 97. What lies beyond it is at 0 or 100.
    """
    ends = [
        [row[column] / abs(row["a"]) for column in ("ci_low", "difference", "ci_high")]
        if row["a"] and row["ci_low"] is not None
        else []
        for row in rows
    ]
    # One wild interval must not flatten the rest, so the scale stops at a doubling.
    reach = min(1.0, max((abs(end) for each in ends for end in each), default=0)) or 1.0

    def place(end: float) -> float:
        return round(50 + 47 * end / reach, 2) if abs(end) <= reach else 100 * (end > 0)

    return [list(map(place, each)) or None for each in ends]
