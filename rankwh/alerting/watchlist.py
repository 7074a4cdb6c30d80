"""Which metrics alerts watch, and where."""

from rankwh.selection.selection import Selection
from rankwh.selection.series import Series

REQUESTS = "requests"
# A drift smaller than this share of its level is no news. Traffic has seasons, so it gets more room.
LEAST_DRIFT, _LEAST_TRAFFIC_DRIFT = 0.02, 0.2
_BUSINESS = ("ctr", "conversion_rate", "revenue", "zero_result_rate")


class Watchlist:
    """Ranking quality in every segment, and traffic and the business metrics in each model's total.
    Metrics that the settings name take the place of both lists. Requests are only ever counted in totals."""

    def __init__(self, selection: Selection, *, is_calibrated: bool) -> None:
        chosen = selection.settings.alerts.metrics
        named = [name for name in chosen or [selection.ndcg, "ap"] if name.lower() != REQUESTS]
        self.in_segments = selection.measures_named(named) if named else []
        self.measures = list(self.in_segments)
        self.is_chosen = chosen is not None
        self.counts_requests = len(named) < len(chosen) if chosen else is_calibrated
        if is_calibrated and not chosen:
            self.measures += [each for each in selection.measures if each.name in _BUSINESS or each.family == "team"]
        # Any measure's rows tell the number of requests.
        self.read = self.measures or [selection.measure("ap")]
        self.names = [*(each.name for each in self.measures), *[REQUESTS] * self.counts_requests]
        self._segment_names = {each.name for each in self.in_segments}
        self._lower_is_better = {each.name for each in self.measures if each.lower_is_better}

    def __contains__(self, series: Series) -> bool:
        return series.metric in (self._segment_names if series.dimension else self.names)

    def harm(self, series: Series) -> int:
        return 1 if series.metric in self._lower_is_better else -1

    def least_drift(self, series: Series) -> float:
        return _LEAST_TRAFFIC_DRIFT if series.metric == REQUESTS else LEAST_DRIFT
