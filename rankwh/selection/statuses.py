"""What became of each day, in the words that every command, page and gauge uses."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Self

from rankwh.package.days import spans_of
from rankwh.results.errors import listed
from rankwh.warehouse import DayStatus

# What a command may accept. A verdict, a curve or a baseline rests only on sound days.
FINAL = ("final",)
SOUND = (*FINAL, "provisional")
PUBLISHED = (*SOUND, "doubtful")
STATUSES = (*PUBLISHED, "refused")
MISSING = "missing"


class Note(str):
    """A sentence about some days. A page picks the notes that it shows by their `status` and their `days`."""

    status: str
    days: Sequence[date]

    @classmethod
    def about(cls, days: Sequence[date], status: str, text: str) -> Self:
        note = cls(text)
        note.status, note.days = status, days
        return note


def status_notes(
    tried: Mapping[date, DayStatus], days: Iterable[date], used: Collection[date] | None = None
) -> list[Note]:
    """A note for each status among these days, the gravest first, with the cause of its first day.

    Plain final days need none. The days that are not among those `used` are said to be left out.
    """
    groups = defaultdict(list)
    for day in sorted(days):
        if day not in tried:
            groups[MISSING, False].append(day)
        elif tried[day].detail:
            groups[tried[day].status, used is not None and day not in used].append(day)
    gravest_first = ["refused", "doubtful", MISSING, "provisional", "final"]
    notes = []
    for status, is_left_out in sorted(groups, key=lambda group: (gravest_first.index(group[0]), group[1])):
        own = groups[status, is_left_out]
        cause = "no build has published it." if status == MISSING else tried[own[0]].detail
        text = f"{own[0]} is {status}{', and is left out' if is_left_out else ''}: {cause}"
        others = f" Also {status}: {listed(spans_of(own[1:]))}." if own[1:] else ""
        notes.append(Note.about(own, status, text + others))
    return notes


def unsound_days(tried: Mapping[date, DayStatus]) -> list[Note]:
    """The notes for a command that takes the whole warehouse."""
    return [note for note in status_notes(tried, tried) if note.status not in SOUND]
