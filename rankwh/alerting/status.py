"""What a check can find, and how the findings of one day bear on each other."""

from collections.abc import Iterable
from enum import StrEnum

from rankwh.results.rows import Row
from rankwh.selection.series import Series


class Status(StrEnum):
    OK = "ok"
    UNUSUAL = "unusual"
    FIRING = "firing"
    LITTLE_HISTORY = "too little history"
    FEW_REQUESTS = "too few requests"
    NOT_FINAL = "waits for the final day"
    NOT_MEASURED = "no longer measured"
    HOLIDAY = "holiday"
    VANISHED = "vanished"


JUDGED = (Status.OK, Status.UNUSUAL, Status.FIRING)


def has_fallen(row: Row) -> bool:
    """Of a judged row. A metric that has lost its value has fallen to nothing."""
    return bool((row["value"] or 0) < row["expected"])


def places(rows: Iterable[Row]) -> list[str]:
    """Where these series are, for a sentence. A model stands for all of its segments."""
    series = [Series.of(row) for row in rows]
    models = {each.model for each in series if not each.dimension}
    return list(dict.fromkeys((each.model or each.metric) if each.model in models else each.place for each in series))


def join_in(rows: list[Row]) -> None:
    """Make an unusual series fire if a related one fires in the same direction. It drifts if that one does.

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
