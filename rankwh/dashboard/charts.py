"""Line charts as inline SVG. Each is about a phone wide, so its text keeps its size on any screen.

Titles and legends are HTML, which wraps and has every font.
"""

import hashlib
import io
import math
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rankwh.days import Span

# Told apart by people with any common colour blindness. Red is kept for alerts.
COLOURS = ("#1f63b0", "#e08700", "#12907d", "#8d5bb5", "#6b7280", "#4fb3e0")
ALERT, INK, MUTED, RULE = "#c4281c", "#1c2430", "#5d6877", "#e4e7ec"

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rankwh",
    "text.parse_math": False,
    "font.size": 8.5,
    "axes.edgecolor": "#b9c0ca",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.color": "#b9c0ca",
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.major.size": 0,
    "lines.linewidth": 1.5,
    "lines.markersize": 3,
}
# Matplotlib's settings are global, and a server draws from several threads.
_drawing = threading.Lock()

Values = Sequence[float | None]


@dataclass(frozen=True)
class Line:
    colour: str
    x: Sequence[Any]
    y: Values
    lower: Values = ()
    upper: Values = ()
    alerts: Sequence[bool] = ()


def trend(span: Span, lines: Sequence[Line], beside: Sequence[Line] = ()) -> Markup:
    """Days along the bottom, the usual range as a band, and a ring on each day that left it.

    The scale also has room for the lines `beside`, so that neighbouring charts can share it.
    """

    def draw(axes: Axes) -> None:
        for line in lines:
            x, y = [day.toordinal() for day in line.x], _gapped(line.y)
            axes.fill_between(x, _gapped(line.lower), _gapped(line.upper), color=line.colour, alpha=0.14, lw=0)
            axes.plot(x, y, color=line.colour, marker="o", markevery=_lone_or_last(y), clip_on=False)
            axes.plot(x, y, "o", markevery=list(line.alerts), ms=8, mfc="none", mec=ALERT, mew=1.4, clip_on=False)
        first, last = span.first.toordinal(), span.last.toordinal()
        step = math.ceil((last - first + 1) / 5)
        ticks = range(last, first - 1, -(step if step < 5 else 7 * math.ceil(step / 7)))
        axes.set_xticks(ticks, [f"{day:%b} {day.day}" for day in map(date.fromordinal, ticks)])
        margin = max(0.5, 0.03 * (last - first))
        axes.set_xlim(first - margin, last + margin)
        known = [y for line in (*lines, *beside) for y in (*line.y, *line.lower, *line.upper) if y is not None]
        low, high = min(known, default=0), max(known, default=0)
        room = 0.06 * (high - low) or 0.1 * abs(high) or 1
        axes.set_ylim(low - room if low < 0 else max(0, low - room), high + room)

    return _svg(draw)


def by_position(lines: Sequence[Line]) -> Markup:
    def draw(axes: Axes) -> None:
        for line in lines:
            axes.plot(line.x, _gapped(line.y), color=line.colour, marker="o", clip_on=False)
        deepest = max(max(line.x) for line in lines)
        axes.set_xticks(range(1, deepest + 1) if deepest <= 10 else [1, *range(5, deepest + 1, 5)])
        axes.set_ylim(0, 1.1 * axes.dataLim.y1 or 1)
        axes.yaxis.set_major_formatter(_percent)

    return _svg(draw, "Position in the list")


def concentration(lines: Sequence[Line]) -> Markup:
    """Shares against shares. The diagonal is an even spread."""

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=MUTED, lw=0.8, ls=(0, (3, 3)))
        axes.text(0.56, 0.46, "even spread", color=MUTED)
        for line in lines:
            axes.plot([0, *line.x, 1], [0, *_gapped(line.y), 1], color=line.colour, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.xaxis.set_major_formatter(_percent)
        axes.yaxis.set_major_formatter(_percent)

    return _svg(draw, "Share of the catalogue, most shown first")


def rates_with_intervals(line: Line, label: str) -> Markup:
    def draw(axes: Axes) -> None:
        axes.vlines(line.x, _gapped(line.lower), _gapped(line.upper), color=line.colour, lw=1.2, alpha=0.5)
        axes.plot(line.x, _gapped(line.y), "o", color=line.colour, ms=5)
        axes.set_xlim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(_percent)

    return _svg(draw, label)


def _svg(draw: Callable[[Axes], None], label: str = "") -> Markup:
    text = io.StringIO()
    with _drawing, matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(3.7, 2.3 if label else 1.9))
        axes = figure.add_axes((0.115, 0.18, 0.835, 0.78) if label else (0.125, 0.12, 0.825, 0.84))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
        axes.set_xlabel(label)
        draw(axes)
        figure.savefig(
            text, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    return _inline(text.getvalue())


def _inline(document: str) -> Markup:
    """An SVG file as part of a page: sized by its container, with no id that another chart uses."""
    svg = re.sub(r'(?s)^.*?<svg [^>]*(viewBox="[^"]*")[^>]*>', r'<svg \1 aria-hidden="true">', document)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    prefix = hashlib.sha256(svg.encode()).hexdigest()[:6]
    return Markup(re.sub(r'( id="|href="#|url\(#)', rf"\1c{prefix}", svg))


def _percent(value: float, _: object) -> str:
    return f"{100 * value:g}%"


def _gapped(values: Values) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _lone_or_last(values: list[float]) -> list[int]:
    """A point between two gaps draws no line, so it needs a marker."""
    known = {nth for nth, value in enumerate(values) if not math.isnan(value)}
    return [nth for nth in known if not known & {nth - 1, nth + 1} or nth == len(values) - 1]
