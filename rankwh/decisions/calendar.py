"""When each of two arms ran: which days are compared, which came earlier in the test, and which before it."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import takewhile

from rankwh.decisions.cohort import DAYS_BEFORE, Cohort, sound_days_before
from rankwh.decisions.split import FEW_MOVERS, is_off
from rankwh.decisions.window import Window
from rankwh.results.rows import Rows
from rankwh.selection.selection import Selection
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


class Calendar(Cohort):
    """`column` holds the arms, and `days_of` says when each ran."""

    column: str

    def __init__(self, selection: Selection, column: str, a: str, b: str, days_of: ArmDays) -> None:
        self.column, self.a, self.b = column, a, b
        requests = self._requests(days_of)
        both = days_of[a].keys() & days_of[b]
        self.shared_days = {day for day in both if _both_ran(requests[day])} or both
        self.lone_days = requests.keys() - self.shared_days
        self.left_out = {day for day in self.lone_days if self.shared_days and _one_ran(requests[day])}
        super().__init__(selection, sorted(requests.keys() - self.left_out))

        start = selection.settings.experiment.start
        since = start if start and start <= self.days[0] else date.min
        earlier = self._each_day([day for day in sound_days_before(selection, self.days[0]) if day >= since][::-1])
        self.history = sorted(day for day, _ in takewhile(lambda each: _both_ran(each[1]), earlier))
        self.first_day = min([*self.history, *self.days])
        # Once the arms have run side by side, even in another test, users may already differ by their arm.
        before = dict(self._each_day(sound_days_before(selection, self.first_day, DAYS_BEFORE)))
        self.before = list(takewhile(lambda day: not _both_ran(before[day]), before))
        if _one_ran(before.get(self.first_day - timedelta(days=1), (0, 0))):
            self.veteran_days = self._veteran_days()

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
        earlier = [day for day in self.selection.warehouse.days if 0 < (self.first_day - day).days <= _VETERAN_DAYS]
        [users] = self._rows("veterans", earlier)
        a_veterans, b_veterans, a_new, b_new = (users[each] for each in ("a_veterans", "b_veterans", "a_new", "b_new"))
        lower, higher = sorted([a_veterans * b_new, b_veterans * a_new])
        is_lopsided = min(a_new, b_new) >= FEWEST_USERS and lower * _KEPT_FROM < higher
        return earlier if is_lopsided and is_off([a_veterans, b_veterans], b_new / (a_new + b_new)) else []

    def _each_day(self, days: Sequence[date]) -> Iterator[tuple[date, tuple[int, int]]]:
        """The arms' requests. The days are read a few at a time, as the first few may be all that is wanted."""
        for nth in range(0, len(days), DAYS_BEFORE):
            some = days[nth : nth + DAYS_BEFORE]
            requests = self._requests(arm_days(self.selection, self.column, some))
            yield from ((day, requests.get(day, (0, 0))) for day in some)

    def _requests(self, days_of: ArmDays) -> dict[date, tuple[int, int]]:
        of_a, of_b = days_of.get(self.a, {}), days_of.get(self.b, {})
        return {day: (of_a.get(day, 0), of_b.get(day, 0)) for day in of_a | of_b}

    def _rows(self, query: str, days: Sequence[date]) -> Rows:
        with self._connect(also=days) as engine:
            return engine.rows(self.selection.package.query(f"decisions/{query}", pair=self, days=days))


def _both_ran(requests: tuple[int, int]) -> bool:
    few, many = sorted(requests)
    return few >= FEWEST_USERS or few * _TRIED_OUT >= many > 0


def _one_ran(requests: tuple[int, int]) -> bool:
    """On a very quiet day, an arm may have run and met nobody."""
    return not _both_ran(requests) and max(requests) >= FEWEST_USERS
