"""What became of the rows, and what they could not measure."""

from collections import defaultdict

from rankwh.results.errors import listed
from rankwh.results.rows import Row


def other_types(counts: list[Row]) -> dict[str, int]:
    found: dict[str, int] = defaultdict(int)
    for row in counts:
        if row["code"] == "other_type":
            found[row["event_type"]] += row["row_count"]
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def quality_notes(counts: list[Row]) -> list[str]:
    """What became of the rows, in a line for each input."""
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
        if totals["unattributed"] - sum(other_types(rows).values()) > totals["used"]:
            notes.append(
                "Most events credit no impression. Unless they come from elsewhere, check their ids and times."
            )
    if others := other_types(counts):
        named = listed(f"{name} ({count:,})" for name, count in others.items())
        notes.append(f"Event types that earn nothing: {named}. Map them under [events.types], or add [signals].")
    return notes


def unmeasured_notes(figures: list[Row]) -> list[str]:
    """`figures` are rows of daily_metrics."""
    measured = {row["metric"] for row in figures if row["value"] is not None}
    if not (empty := list(dict.fromkeys(row["metric"] for row in figures if row["metric"] not in measured))):
        return []
    advice = " If purchases have a value, map it as value or revenue." if "revenue" in empty else ""
    return [f"Left empty, as the logs hold nothing to measure them by: {listed(sorted(empty), most=10)}.{advice}"]
