"""What became of the rows, and what they could not measure."""

from collections import Counter, defaultdict

from rankwh.inputs.mapping import NO_ITEM
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows


class _Credited(str):
    """The note that gives the credited share of each type of event."""


def other_types(counts: list[Row]) -> dict[str, int]:
    found: dict[str, int] = defaultdict(int)
    for row in counts:
        if row["code"] == "other_type":
            found[row["event_type"]] += row["row_count"]
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def quality_notes(counts: list[Row], credited: list[Row]) -> list[str]:
    """What became of the rows, in a line for each input, and one for the types of event."""
    notes = []
    for name in ("impressions", "events"):
        rows = [row for row in counts if row["input"] == name]
        totals = {
            outcome: sum(row["row_count"] for row in rows if row["outcome"] == outcome)
            for outcome in ("used", "repeated", "unattributed", "rejected")
        }
        if rows:
            parts = ", ".join(f"{total:,} {outcome}" for outcome, total in totals.items() if total)
            notes.append(f"{name.capitalize()}: {parts}{' (see rejected_rows)' if totals['rejected'] else ''}.")
        if _rows_with(rows, "no_impression") + _rows_with(rows, "request_not_credited") > totals["used"]:
            notes.append(
                "Most events credit no impression. Unless they come from elsewhere, check their ids and times."
            )
    if credited:
        notes.append(_Credited(f"Credited to a list: {_shares(credited)}."))
    if unscored := _rows_with(counts, "no_person"):
        notes.append(
            "Lists that name no user or device can earn no credit, and are counted but not scored: "
            f"{count_of(unscored, 'impression')}."
        )
    others = other_types(counts)
    if named := listed(f"{name} ({count:,})" for name, count in others.items() if not name.endswith(NO_ITEM)):
        notes.append(f"Event types that earn nothing: {named}. Map them under [events.types], or add [signals].")
    if itemless := {name.removesuffix(NO_ITEM): count for name, count in others.items() if name.endswith(NO_ITEM)}:
        named = listed((f"{name} ({count:,})" for name, count in itemless.items()), most=3)
        notes.append(f"Events that name no item, and so earn nothing: {named}.")
    return notes


def credited_note(built: Rows) -> str | None:
    return next((note for note in built.notes if isinstance(note, _Credited)), None)


def _rows_with(counts: list[Row], code: str) -> int:
    return sum(row["row_count"] for row in counts if row["code"] == code)


def _shares(rows: list[Row]) -> str:
    events: Counter[str] = Counter()
    credited: Counter[str] = Counter()
    for row in sorted(rows, key=lambda row: row["event_type"]):
        events[row["event_type"]] += row["events"]
        credited[row["event_type"]] += row["credited"]
    return ", ".join(
        f"{_percent(credited[kind], total)} of {count_of(total, f'{kind} event')}"
        for kind, total in events.most_common()
    )


def _percent(part: int, whole: int) -> str:
    """Only none is 0%, and only all is 100%."""
    share = part / whole
    return f"{min(max(share, 0.01), 0.99) if 0 < part < whole else share:.0%}"


def unmeasured_notes(figures: list[Row]) -> list[str]:
    """`figures` are rows of daily_metrics."""
    measured = {row["metric"] for row in figures if row["value"] is not None}
    if not (empty := list(dict.fromkeys(row["metric"] for row in figures if row["metric"] not in measured))):
        return []
    advice = " If purchases have a value, map it as value or revenue." if "revenue" in empty else ""
    return [f"Left empty, as the logs hold nothing to measure them by: {listed(sorted(empty), most=10)}.{advice}"]
