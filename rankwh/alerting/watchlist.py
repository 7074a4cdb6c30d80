"""Which metrics alerts watch, and where."""

from rankwh.selection.selection import Selection
from rankwh.selection.series import Series

REQUESTS = "requests"
# Traffic is watched in total, so moving it between models raises no alert.
TRAFFIC = Series(None, None, None, REQUESTS)
# A drift smaller than this share of its level is no news. Traffic has seasons, so it gets more room.
LEAST_DRIFT, _LEAST_TRAFFIC_DRIFT = 0.02, 0.2
_BUSINESS = ("ctr", "conversion_rate", "revenue", "zero_result_rate", "session_success_rate", "reformulation_rate")


class Watchlist:
    """Ranking quality in every segment, the business metrics in each model's total, and the traffic of all models.
    Metrics that the settings name take their place, and are watched in every segment."""

    def __init__(self, selection: Selection, *, is_calibrated: bool) -> None:
        self.is_calibrated, chosen = is_calibrated, selection.settings.alerts.metrics
        # The requests that a series needs on a day to be judged.
        self.least = selection.settings.alerts.min_requests if is_calibrated else 0
        quality = [selection.ndcg, "ap", *(each.name for each in selection.measures if each.is_of_behaviour)]
        named = [name for name in chosen or quality if name.lower() != REQUESTS]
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
        return _LEAST_TRAFFIC_DRIFT if series == TRAFFIC else LEAST_DRIFT
