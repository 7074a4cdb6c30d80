"""`--fail-if-worse`: whether a run may go ahead."""

from rankwh.results.errors import CheckFailed, listed
from rankwh.results.rows import Row, Rows
from rankwh.statistics.significance import LEVEL


class RunIsWorse(CheckFailed):
    """A run is significantly worse than the first. `rows` are what would have been returned."""

    def __init__(self, message: str, rows: Rows | None = None) -> None:
        super().__init__(message)
        self.rows = Rows() if rows is None else rows


def check_gate(means: list[Row], margin: float, shown: Rows) -> None:
    """Add the outcome to the notes of what is `shown`. A loss fails if it is significant, and more than the margin."""
    baseline = means[0]["run"]
    losses = [row for row in means if (row["difference"] or 0) < -margin]
    if worse := [row for row in losses if row["p_adjusted"] is not None and row["p_adjusted"] < LEVEL]:
        message = f"significantly worse than {baseline}: {listed(map(_loss, worse))}."
        shown.notes.append(f"The gate fails. These are {message}")
        raise RunIsWorse(f"a run is {message}", shown)
    beyond = f" by more than {margin:g}" if margin else ""
    shown.notes.append(f"The gate passes: no run is significantly worse than {baseline}{beyond}.")
    if losses:
        shown.notes.append(
            f"These are lower, but the queries cannot tell that from chance: {listed(map(_loss, losses))}."
        )


def _loss(row: Row) -> str:
    segment = f" in {row['segment']}" if "segment" in row else ""
    return f"{row['run']} on {row['measure']}{segment} ({row['difference']:+.4f})"
