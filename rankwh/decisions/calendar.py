"""When each of two arms ran: which days are compared, which came earlier in the test, and which before it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from rankwh.decisions.cohort import DAYS_BEFORE, Arms, Cohort, sound_days_before
from rankwh.decisions.split import FEW_MOVERS, is_off
from rankwh.decisions.window import Window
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


class Calendar:
    """`days_of` says when each arm ran, on the days of the selection. `cohort` has the days that follow from that."""

    def __init__(self, selection: Selection, arms: Arms, days_of: ArmDays) -> None:
        self.selection, self.arms = selection, arms
        self._known = self._by_day(days_of, selection.days)
        requests = {day: each for day, each in self._known.items() if any(each)}
        both = {day for day, each in requests.items() if all(each)}
        self.shared_days = {day for day in both if _both_ran(requests[day])} or both
        self.lone_days = requests.keys() - self.shared_days
        self.left_out = {day for day in self.lone_days if self.shared_days and _one_ran(requests[day])}
        days = sorted(requests.keys() - self.left_out)

        start = selection.settings.experiment.start
        since = start if start and start <= days[0] else date.min
        history = self._going_back([day for day in sound_days_before(selection, days[0]) if day >= since], True)
        first = min([*history, *days])
        # Once the arms have run side by side, even in another test, users may already differ by their arm.
        earlier = sound_days_before(selection, first, DAYS_BEFORE)
        self.cohort = Cohort(selection, days, self._going_back(earlier, False), history, arms=arms)
        if (eve := first - timedelta(days=1)) in earlier and _one_ran(self._known[eve]):
            self.cohort = replace(self.cohort, veteran_days=self._veteran_days(first))

    def without_gaps(self, window: Window) -> Window:
        """If an arm drops out for some days, and the other does not serve its users, their returns are missing."""
        if not window.first_days:
            return window
        requests = self._requests(sorted({*window.days, *self.cohort.days}))
        shared = [day for day, each in requests.items() if _both_ran(each)]
        gaps = [day for day, each in requests.items() if _one_ran(each) and shared and min(shared) < day < max(shared)]
        if not gaps:
            return window
        with self.cohort.connect(also=gaps) as engine:
            crossings = engine.execute(self.cohort.sql("crossings", days=gaps))
        return window.without([day for day, share in crossings if share < FEW_MOVERS])

    def _going_back(self, days: list[date], both_ran: bool) -> list[date]:
        """The last of these days, as far back as both arms ran, or as they did not. A few are read at a time."""
        for nth in range(len(days), 0, -DAYS_BEFORE):
            requests = self._requests(days[max(0, nth - DAYS_BEFORE) : nth])
            if others := [day for day, each in requests.items() if _both_ran(each) != both_ran]:
                return [day for day in days if day > others[-1]]
        return days

    def _veteran_days(self, first: date) -> list[date]:
        """The days before an arm joined, if their users were kept from it. They are then unlike any of its own."""
        earlier = [day for day in self.selection.warehouse.days if 0 < (first - day).days <= _VETERAN_DAYS]
        with self.cohort.connect(earlier, with_visits=True) as engine:
            [(a_veterans, a_new, b_veterans, b_new)] = engine.execute(self.cohort.sql("veterans", days=earlier))
        lower, higher = sorted([a_veterans * b_new, b_veterans * a_new])
        is_lopsided = min(a_new, b_new) >= FEWEST_USERS and lower * _KEPT_FROM < higher
        return earlier if is_lopsided and is_off([a_veterans, b_veterans], b_new / (a_new + b_new)) else []

    def _requests(self, days: Sequence[date]) -> dict[date, tuple[int, int]]:
        """Those of a and of b. Each day is read once."""
        if unread := [day for day in days if day not in self._known]:
            self._known |= self._by_day(arm_days(self.selection, self.arms.column, unread), unread)
        return {day: self._known[day] for day in days}

    def _by_day(self, days_of: ArmDays, days: Sequence[date]) -> dict[date, tuple[int, int]]:
        of_a, of_b = days_of.get(self.arms.a, {}), days_of.get(self.arms.b, {})
        return {day: (of_a.get(day, 0), of_b.get(day, 0)) for day in days}


def _both_ran(requests: tuple[int, int]) -> bool:
    few, many = sorted(requests)
    return few >= FEWEST_USERS or few * _TRIED_OUT >= many > 0


def _one_ran(requests: tuple[int, int]) -> bool:
    """On a very quiet day, an arm may have run and met nobody."""
    return not _both_ran(requests) and max(requests) >= FEWEST_USERS
