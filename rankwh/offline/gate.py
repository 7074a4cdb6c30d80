"""`--fail-if-worse`: whether a run may go ahead."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rankwh.offline.gradings import ON_RATER, ON_UNJUDGED
from rankwh.offline.means import worded
from rankwh.offline.scorer import Key
from rankwh.results.errors import CheckFailed, listed
from rankwh.results.rows import Rows

if TYPE_CHECKING:
    from rankwh.offline.comparing import Comparison


class RunIsWorse(CheckFailed):
    """A run is significantly worse than the first, or may be. `rows` are what would have been returned."""

    def __init__(self, message: str, rows: Rows | None = None) -> None:
        super().__init__(message)
        self.rows = Rows() if rows is None else rows


def check_gate(comparisons: Mapping[Key, "Comparison"], baseline: str, margin: float, shown: Rows) -> None:
    """Add the outcome to the notes of what is `shown`. A margin excuses a result whose every loss is within it."""
    found: dict[str, list[str]] = {}
    for key, each in comparisons.items():
        result, difference = each.row["result"], each.row["difference"] or 0.0
        if min(difference, each.other or 0.0) < -margin or (each.doubt and not margin):
            found.setdefault(result, []).append(f"{worded(key)} ({difference:+.4f})")
    failures = {"worse": f"a run is significantly worse than {baseline}"}
    failures |= {doubt: f"the comparison with {baseline} {doubt}" for doubt in (ON_UNJUDGED, ON_RATER)}
    if reasons := [f"{words}: {listed(found[result])}" for result, words in failures.items() if result in found]:
        message = f"{'; and '.join(reasons)}."
        shown.notes.append(f"The gate fails. {message[0].upper()}{message[1:]}")
        raise RunIsWorse(message, shown)
    beyond = f" by more than {margin:g}" if margin else ""
    shown.notes.append(f"The gate passes: no run is significantly worse than {baseline}{beyond}.")
    if losses := found.get("unclear"):
        shown.notes.append(f"These are lower, but the queries cannot tell that from chance: {listed(losses)}.")
