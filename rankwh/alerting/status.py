"""What a check can find, and how the findings of one day bear on each other."""

from enum import StrEnum

from rankwh.results.rows import Row


class Status(StrEnum):
    OK = "ok"
    UNUSUAL = "unusual"
    FIRING = "firing"
    MOVED = "moved between models"
    LITTLE_HISTORY = "too little history"
    FEW_REQUESTS = "too few requests"
    NOT_FINAL = "waits for the final day"
    NOT_MEASURED = "no longer measured"
    HOLIDAY = "holiday"
    VANISHED = "vanished"


JUDGED = (Status.OK, Status.UNUSUAL, Status.FIRING, Status.MOVED)


def has_fallen(row: Row) -> bool:
    """Of a judged row. A metric that has lost its value has fallen to nothing."""
    return bool((row["value"] or 0) < row["expected"])


def excuse_moved_traffic(counts: list[Row]) -> None:
    """A ramp-up or a roll-back moves requests between models, and loses none. `counts` has a row for each model."""
    for row in counts:
        if row["status"] in (Status.FIRING, Status.UNUSUAL):
            offset = sum(_offset(other, row) for other in counts if other is not row)
            if -offset / (row["requests"] - row["expected"]) >= 0.5:
                row["status"] = Status.MOVED


def _offset(other: Row, changed: Row) -> float:
    """The change in another model's requests, as far as it may explain that of `changed`."""
    if other["expected"] is None:
        return float(other["requests"])
    change, room = float(other["requests"] - other["expected"]), float(other["upper"] - other["expected"])
    if abs(change) > room / 2 or not has_fallen(changed):
        return change
    # A large model's noise must not excuse the loss of a small one. But a model with no request at all was
    # most likely retired, if the large one could have taken its traffic unnoticed.
    return 0 if changed["requests"] else room / 2


def join_in(rows: list[Row]) -> None:
    """Make an unusual series fire if a related one fires in the same direction, and give it that one's start.

    Two series are related if they are different metrics of one segment or model, or the same metric of a model's total
    and of one of its segments. The day has an alert already, so this adds no day with a false alarm.
    """

    def place(row: Row) -> tuple[object, ...]:
        return has_fallen(row), row["dimension"], row["segment"] if row["dimension"] else row["model"]

    def metric(row: Row, is_total: bool) -> tuple[object, ...]:
        return has_fallen(row), row["model"], row["metric"], is_total

    leaders = [row for row in rows if row["status"] == Status.FIRING]
    while leaders:
        ties = {tie: row for row in leaders for tie in (place(row), metric(row, not row["dimension"]))}
        leaders = []
        for row in [each for each in rows if each["status"] == Status.UNUSUAL]:
            if leader := ties.get(metric(row, bool(row["dimension"]))) or ties.get(place(row)):
                row.update(status=Status.FIRING, kind=leader["kind"], since=leader["since"])
                leaders.append(row)
