"""What to decide: the arms against each other, in all and by segment, and NDCG against retention."""

from collections.abc import Sequence
from dataclasses import replace

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.baseline import baseline_first
from rankwh.dashboard.data.lines import Line, Lines
from rankwh.dashboard.scope import MOST_MODELS, DaysOf, Part, Scope, blamed_on_the_address
from rankwh.decisions.arms import Experiment, arm_column, worth_showing
from rankwh.decisions.calendar import arm_days
from rankwh.decisions.correlation import associate, cutoffs
from rankwh.decisions.window import Window
from rankwh.package.days import Span
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.selection.selection import NO_VALUE
from rankwh.selection.statuses import SOUND
from rankwh.statistics.significance import FEWEST_USERS, Estimate

_SEGMENTS, _CHOICES = 12, 30


def comparison(scope: Scope, *, verdict_only: bool = False) -> Part:
    """Every arm against the first, over the days on which they ran together."""
    part = _arms(scope, verdict_only)
    if "lacking" in part:
        return part
    experiment = part["experiment"]
    try:
        comparisons = scope.remember(experiment, experiment.compare)
    except InputError as error:
        return part | {"lacking": f"There is no verdict: {error}"}
    rows = {each.b: worth_showing(each.rows, scope.period.ndcg) for each in comparisons}
    return part | {"arms": comparisons, "rows": rows}


def _arms(scope: Scope, verdict_only: bool) -> Part:
    """Which arms the page compares, and their `experiment`, whose totals and segments can be summed side by side."""
    address = scope.address
    key = ("arms", _span(scope), address.arms, address.a, address.b, tuple(scope.place.items()), verdict_only)
    return scope.remember(key, lambda: _set_up(scope, verdict_only))


def _span(scope: Scope) -> Span:
    """Unless a range is chosen, a test is read from its planned start, however long ago that was."""
    start, is_range = scope.period.settings.experiment.start, scope.address.date and scope.address.to
    return Span(start, scope.day) if start and start <= scope.day and not is_range else scope.period.span


def _set_up(scope: Scope, verdict_only: bool) -> Part:
    if scope.address.arms:
        with blamed_on_the_address():
            arm_column(scope.period, scope.address.arms)
    has_own_days = _span(scope) != scope.period.span
    try:
        if has_own_days:
            scope = replace(scope, period=scope.period.asked_for(_span(scope)))
        column = arm_column(scope.period, scope.address.arms)
    except InputError as error:
        return {
            "lacking": f"Check [experiment] in the settings: {error}",
            "column": "model",
            "choices": [],
            "names": [],
        }
    days_of = scope.days_of
    if column in scope.place:
        raise BadAddress(f"the arms come from {column}, so one segment of it has nothing to compare. Choose another.")
    if has_own_days or column != "model":
        days_of = {arm: set(days) for arm, days in arm_days(scope.period, column).items()}
    arms = _chosen(scope, column, days_of)
    part = {"column": column, "names": arms, "choices": list(dict.fromkeys([*arms, *list(days_of)[:_CHOICES]]))}
    if len(arms) < 2:
        kind = "models" if column == "model" else f"values of {column}"
        why = " The shuffled model is no candidate." * (scope.period.settings.bias.shuffled in days_of)
        return part | {
            "lacking": f"It takes two {kind}, and {scope.period.span} has {f'only {arms[0]}' if arms else 'none'}.{why}"
        }
    a, *others = arms
    shared = days_of[a] & {day for arm in others for day in days_of[arm]}
    span = Span(min(shared), max(shared)) if shared else scope.period.span
    try:
        period = scope.period.asked_for(span, SOUND).having(scope.place)
        experiment = Experiment(period, column, a, others, verdict_only=verdict_only)
    except InputError as error:
        return part | {"lacking": f"There is no verdict: {error}"}
    shuffled = period.settings.bias.shuffled if column == "model" else None
    left_out = [arm for arm in days_of if arm not in (*arms, NO_VALUE, shuffled)]
    counted = Span(period.days[0], period.days[-1])
    return part | {"experiment": experiment, "span": counted, "left_out": left_out}


def _chosen(scope: Scope, column: str, days_of: DaysOf) -> list[str]:
    address = scope.address
    for name in filter(None, [address.a, *address.b]):
        if name not in days_of:
            raise BadAddress(scope.period.no_requests(column, name, days_of))
    if len(address.b) > MOST_MODELS:
        raise BadAddress(f"a page compares up to {MOST_MODELS} arms with the first. For more, use `rankwh compare`.")
    usual = _usual(scope, column, days_of)
    if not (first := address.a or next((arm for arm in usual if arm not in address.b), None)):
        return list(address.b)
    return [first, *([arm for arm in address.b if arm != first] or [arm for arm in usual if arm != first])]


def _usual(scope: Scope, column: str, days_of: DaysOf) -> list[str]:
    """The planned arms. Without a plan, the first two, and those that still ran beside the first on its last day."""
    planned = [arm for arm in scope.period.settings.experiment.shares if arm in days_of]
    if len(planned) > 1:
        return planned
    if column == "model":
        arms = [model for model in scope.models if model in days_of and model != scope.period.settings.bias.shuffled]
    else:
        arms = planned + baseline_first(
            [arm for arm in days_of if arm not in (*planned, NO_VALUE)][:MOST_MODELS], days_of
        )
    return arms[:2] + [arm for arm in arms[2:] if max(days_of[arms[0]]) in days_of[arm]]


def by_segment(scope: Scope, *, every_dimension: bool) -> Part:
    """The arms in the page's metric, in the largest segments of one dimension or of each."""
    whole = _arms(scope, verdict_only=False)
    choices = [name for name in scope.period.dimensions if name not in (whole["column"], *scope.place)]
    if "lacking" in whole:
        return {"choices": [], "tables": {}}
    names = choices if every_dimension else [scope.dimension] if scope.dimension in choices else choices[:1]
    return {"choices": choices, "tables": {name: _segments(scope, whole["experiment"], name) for name in names}}


def _segments(scope: Scope, experiment: Experiment, dimension: str) -> Part:
    period = experiment.selection
    if lacking := period.lacking("dimension", [dimension], period.days):
        return {"lacking": period.not_built(lacking)}
    sizes = scope.rows("largest_segments", "daily_segment_metrics", days=period.days, most=scope.most(_SEGMENTS))
    largest: list[str] = next((row["segments"] for row in sizes if row["dimension"] == dimension), [])

    def rows(found: Sequence[Row]) -> Part:
        by_name = {row["segment"]: row for row in found}
        return {"rows": [by_name[name] for name in largest if name in by_name], "all": len(found)}

    try:
        arms = experiment.segments(dimension, only=scope.measure.name)
    except InputError as error:
        return {"lacking": str(error)}
    return {"arms": {b: rows([each.row | {"segment": each.segment} for each in found]) for b, found in arms.items()}}


def retention(scope: Scope) -> Part:
    try:
        period = scope.period.asked_for(scope.period.span, SOUND).having(scope.place)
    except InputError as error:
        return {"lacking": f"There is nothing to relate: {error}"}
    window = Window.of(period)
    association = associate(period, cutoffs(period), window)
    if not association.rows:
        return {"lacking": " ".join(association.notes)}
    bands = sorted(
        (band for band in association.bands if band["users"] >= FEWEST_USERS), key=lambda band: band["value"]
    )
    intervals = [Estimate(band["retention"], band["variance"], band["users"] - 1).interval for band in bands]
    line = Line(
        "retained",
        [band["retention"] for band in bands],
        [low for low, _ in intervals],
        [high for _, high in intervals],
        volumes=[band["users"] for band in bands],
    )
    values = Lines([band["value"] for band in bands], [line]) if len(bands) > 1 else None
    return {"values": values, "rows": association.rows, "notes": association.notes, "days": window.length}
