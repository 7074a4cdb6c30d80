"""When each of two arms ran, and which days and users that takes out of their comparison."""

from collections.abc import Sequence
from datetime import date, timedelta

from rankwh.decisions.split import FEW_MOVERS, is_off
from rankwh.decisions.window import Window
from rankwh.results.rows import Rows
from rankwh.selection.selection import VISITS, Selection
from rankwh.statistics.significance import FEWEST_USERS

# Each arm's requests on the days when it had any.
ArmDays = dict[str, dict[date, int]]

# An arm with a few requests, and so many times fewer than the other, is only being tried out.
_TRIED_OUT = 200
# Veterans were kept from an arm if their odds of getting it are so many times lower than newcomers'.
_KEPT_FROM = 10
_VETERAN_DAYS = 28


def arm_days(selection: Selection, column: str, days: Sequence[date] = ()) -> ArmDays:
    """By default, on the days of the selection. The busiest arm comes first."""
    arms: ArmDays = {}
    with selection.connect("recommendation_metrics", days=days or selection.days) as engine:
        for arm, day, requests in engine.execute(selection.package.query("decisions/arm_days", column=column)):
            arms.setdefault(arm, {})[day] = requests
    return arms


class Calendar:
    """`column` holds the arms, and `days_of` says when each ran."""

    def __init__(self, selection: Selection, column: str, a: str, b: str, days_of: ArmDays) -> None:
        self.selection, self.column, self.a, self.b = selection, column, a, b
        requests = self._requests(days_of)
        both = days_of[a].keys() & days_of[b]
        self.shared_days = {day for day in both if _both_ran(requests[day])} or both
        self.lone_days = requests.keys() - self.shared_days
        self.left_out = {day for day in self.lone_days if self.shared_days and _one_ran(requests[day])}
        self.days = sorted(requests.keys() - self.left_out)

        eve = self.days[0] - timedelta(days=1)
        on_eve = self._requests(arm_days(selection, column, [eve])).get(eve, (0, 0))
        self.ran_before = _both_ran(on_eve)
        self.veteran_days = self._veteran_days() if _one_ran(on_eve) else []

    def without_gaps(self, window: Window) -> Window:
        """If an arm drops out for some days, and the other does not serve its users, their returns are missing."""
        if not window.first_days:
            return window
        requests = self._requests(arm_days(self.selection, self.column, sorted({*window.days, *self.days})))
        shared = [day for day, each in requests.items() if _both_ran(each)]
        gaps = [day for day, each in requests.items() if _one_ran(each) and shared and min(shared) < day < max(shared)]
        crossings = self._rows("crossings", gaps) if gaps else []
        return window.without([row["dt"] for row in crossings if row["share"] < FEW_MOVERS])

    def _veteran_days(self) -> list[date]:
        """The days before an arm joined, if their users were kept from it. They are then unlike any of its own."""
        earlier = [day for day in self.selection.warehouse.days if 0 < (self.days[0] - day).days <= _VETERAN_DAYS]
        [users] = self._rows("veterans", earlier)
        a_veterans, b_veterans, a_new, b_new = (users[each] for each in ("a_veterans", "b_veterans", "a_new", "b_new"))
        lower, higher = sorted([a_veterans * b_new, b_veterans * a_new])
        is_lopsided = min(a_new, b_new) >= FEWEST_USERS and lower * _KEPT_FROM < higher
        return earlier if is_lopsided and is_off([a_veterans, b_veterans], b_new / (a_new + b_new)) else []

    def _requests(self, days_of: ArmDays) -> dict[date, tuple[int, int]]:
        of_a, of_b = days_of.get(self.a, {}), days_of.get(self.b, {})
        return {day: (of_a.get(day, 0), of_b.get(day, 0)) for day in of_a | of_b}

    def _rows(self, query: str, days: Sequence[date]) -> Rows:
        with self.selection.connect("recommendation_metrics", VISITS, days=[*self.selection.days, *days]) as engine:
            return engine.rows(self.selection.package.query(f"decisions/{query}", pair=self, days=days))


def _both_ran(requests: tuple[int, int]) -> bool:
    few, many = sorted(requests)
    return few >= FEWEST_USERS or few * _TRIED_OUT >= many > 0


def _one_ran(requests: tuple[int, int]) -> bool:
    """On a very quiet day, an arm may have run and met nobody."""
    return not _both_ran(requests) and max(requests) >= FEWEST_USERS
