"""`rankwh compare`: each arm of an experiment against the first, with a verdict."""

from collections.abc import Sequence

from rankwh.decisions.arms import Experiment, arm_column
from rankwh.decisions.interleaving import GRADE, Interleaving
from rankwh.decisions.verdict import Verdict, by_segment
from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config


class Verdicts(Rows):
    """The rows of a comparison, with each arm's verdict, and the segments: clear ones first, and then by size."""

    verdicts: dict[str, Verdict]
    segments: list[str]


def compare(
    a: str,
    b: str | Sequence[str],
    date: Day | None = None,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    by: str | None = None,
    arms: str | None = None,
    interleaved: str | None = None,
    one_look: bool = False,
    split: float | None = None,
    detect: float | None = None,
    margin: float | None = None,
    retention_days: int | None = None,
    config: Config = "rankwh.toml",
) -> Verdicts:
    """Arm `b`, or each of a list of arms, against arm `a`. The last notes are the verdicts, one for each.

    With no `date`, the days run from `start` under [experiment] to the latest.
    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    The arms are models, or values of the dimension `arms`, or of the attribute `interleaved`, which names the
    ranker that placed each item. `by` adds rows for each segment of a dimension.
    Intervals hold however often one looks, unless `one_look` says that the test ended as planned.
    `split` is the share of users that `b` was meant to get, and `detect` the relative change for which an unclear
    verdict counts the days. With a `margin`, an arm that clearly loses less than that share is `not worse`.
    Like `arms` and `retention_days`, these three default to the [experiment] settings.
    """
    others = [b] if isinstance(b, str) else list(b)
    _check_arms(a, others, split)
    check_shares(split=split, detect=detect, margin=margin)
    if interleaved and (arms or split or retention_days):
        raise InputError("interleaved rankers share their users. Leave out --arms, --split and --retention-days.")
    selection = Selection.open(config).meeting(where)
    models = [] if interleaved or (arms or "model").lower() != "model" else [a, *others]
    span = Span.parse(date, to) if date else _since_start(selection.on(surface, models), to)
    selection = selection.asked_for(span, SOUND).on(surface, models)
    column = None if interleaved else arm_column(selection, arms)
    by = by and selection.dimension(by, selection.days, also=[] if column == "model" else ["model"])
    if by and by == column:
        raise InputError(f"the arms already come from {by}. Give --by another dimension, or none.")
    experiment = (
        Experiment(selection, column, a, others, one_look=one_look, split=split, retention_days=retention_days)
        if column
        else Interleaving(selection, interleaved or "", a, others, one_look=one_look)
    )
    quality = selection.ndcg if column else GRADE
    comparisons = experiment.compare(detect, margin)
    segments = experiment.segments(by) if by else {}

    rows: list[Row] = []
    notes = []
    for each in comparisons:
        labels = {"arm": each.b, "verdict": each.verdict.result}
        rows += [({"segment": None} if by else {}) | row | labels for row in each.rows]
        notes += [each.traffic, *each.cautions, *each.users_named]
        if by:
            rows += [{"segment": found.segment} | found.row | labels for found in segments[each.b]]
        if by and each.verdict.rows:
            notes.append((f"{each.b}: " if others[1:] else "") + by_segment(by, segments[each.b], quality))
    found = Verdicts(rows, notes=[*dict.fromkeys(notes), *(f"Verdict: {each.verdict}" for each in comparisons)])
    found.verdicts = {each.b: each.verdict for each in comparisons}
    decisive = {row["metric"] for row in rows if row["decides"]}
    findings = [each for own in segments.values() for each in own]
    findings.sort(key=lambda each: (not (each.is_clear and each.metric in decisive), -each.difference.users))
    found.segments = list(dict.fromkeys(each.segment for each in findings))
    return found


def _since_start(selection: Selection, to: Day | None) -> Span:
    if not (start := selection.settings.experiment.start):
        raise InputError("give the test's days with --date and --to, or its first day as start under [experiment].")
    return Span.parse(start, to or max(start, *selection.warehouse.commits))


def _check_arms(a: str, others: list[str], split: float | None) -> None:
    names = [a, *others]
    if not others:
        raise InputError(f"there is nothing to compare with '{a}'. Name a second arm.")
    if repeated := [name for nth, name in enumerate(names) if name in names[:nth]]:
        raise InputError(f"'{repeated[0]}' is named twice. Name two different ones, or more.")
    if split is not None and others[1:]:
        raise InputError("--split is for two arms. Give the plan for several as shares under [experiment].")


def check_shares(**options: float | None) -> None:
    meanings = {
        "split": "the share of users meant for the second arm, such as 0.1",
        "detect": "a relative change, such as 0.02 for 2%",
        "margin": "the relative loss that you can bear, such as 0.01 for 1%",
    }
    for name, value in options.items():
        if value is not None and not 0 < value < 1:
            raise InputError(f"--{name} is {value:g}, but it is {meanings[name]}.")
