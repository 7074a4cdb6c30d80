"""`rankwh drilldown`: a metric by segment, and which segments moved its total. docs/drilldown.md has the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from operator import itemgetter

from rankwh.exploring.cuts import Items, Requests, cut_for
from rankwh.exploring.worst import check_top, queries_without_results
from rankwh.package.days import Day, Span, spans_of
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows, readable
from rankwh.selection.devices import without_devices
from rankwh.selection.same_age import SameAge
from rankwh.selection.selection import TITLES, Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config
from rankwh.statistics.significance import FEWEST_USERS, LEVEL, adjust
from rankwh.statistics.user_sums import UserSums

_MOST_ROWS = 10_000
_NAMED = 5
_PARTS = ("mean_before", "mix", "quality", "change", "share", "p_adjusted")
_SUREST = itemgetter("p_adjusted", "segment")
_NOUNS = {"item_id": "item", "model": "model", "query": "query"}


@dataclass(frozen=True)
class Breakdown:
    """The worst segments, and what is known of them all."""

    cut: Requests | Items
    days: list[date]
    earlier: list[date]
    rows: Rows
    whole: Row  # the totals of both periods, the number of segments, and the sums of their parts
    clear: list[Row]  # the `segment`, `title` and `difference` of each that changed beyond chance, the surest first
    tested: int
    cautions: list[str]

    @property
    def change(self) -> float | None:
        now, before = self.whole["total"], self.whole["total_before"]
        return None if now is None or before is None else float(now - before)

    @property
    def noun(self) -> str:
        """What each row is."""
        return _NOUNS.get(" ".join(self.cut.by).lower(), "segment")

    def count(self, number: int, word: str = "") -> str:
        return count_of(number, f"{word} {self.noun}".strip()).replace("querys", "queries")

    @property
    def finding(self) -> str:
        """Which segments changed beyond chance. A large share alone proves nothing."""
        if not self.tested:
            return f"No {self.noun} has enough users in both periods to tell a change from chance."
        ways = [
            f"{word} in {listed(names, _NAMED)}"
            for word, has_fallen in (("fell", True), ("rose", False))
            if (names := [_titled(row) for row in self.clear if (row["difference"] < 0) == has_fallen])
        ]
        tested = f"Of {self.count(self.tested)} with enough users to test"
        if not ways:
            return f"{tested}, none changed beyond chance, whatever its share."
        return f"{tested}, the mean {', and '.join(ways)} beyond chance."


def drilldown(
    date: Day,
    to: Day | None = None,
    *,
    by: str | Sequence[str] | None = None,
    metric: str | None = None,
    model: str | None = None,
    surface: str | None = None,
    where: str | None = None,
    top: int | None = None,
    against: Day | None = None,
    against_to: Day | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """A metric (default: NDCG at k) by segment, worst first, with each segment's part in the change.

    `by` is a dimension (default: the first), "model", "query", "item" or an attribute; several are crossed.
    `surface` is needed where there are several, unless `model` serves only one.
    `where` is a condition in SQL on the rows. The `top` rows are returned, by default up to 10,000.
    The change is from the days `against` to `against_to`. By default those are the week before, or
    as many weeks as cover the period's length.
    """
    span = Span.parse(date, to)
    earlier = _earlier_period(span, against, against_to)
    top = check_top(_MOST_ROWS if top is None else top)
    selection = Selection.open(config)
    if against:
        selection.asked_for(earlier)
    selection = selection.asked_for(span).on(surface, [model])
    if model is not None:
        _require_model(selection, model)
        selection = selection.having({"model": model})
    names = [by] if isinstance(by, str) and by else list(by or [*selection.dimensions, "model"][:1])
    found = break_down(cut_for(selection, names, metric, where), top, earlier)
    notes = [*_summary(found, earlier), *selection.notes, *found.cautions]
    if selection.query_column in found.cut.by and (empty := queries_without_results(found.cut.selection, _NAMED)):
        counts = ", ".join(f"{readable(row['query'])} ({row['no_results']:,})" for row in empty)
        more = f" and {rest:,} more" if (rest := empty[0]["queries"] - len(empty)) else ""
        notes.append(f"Queries with no results, and how often: {counts}{more}.")
    return Rows(found.rows, found.rows.columns, notes)


def break_down(cut: Requests | Items, top: int, earlier: Span | None = None) -> Breakdown:
    selection, query = cut.selection, cut.selection.package.query
    days, runs = selection.days, selection.runs
    before, cautions = _baseline(cut, earlier or _earlier_period(selection.span, None, None))
    # Against one unfinished day, the earlier ones are brought to its age.
    same_age, aged = SameAge(selection, runs[days[-1]], before), None
    if same_age.is_needed and len(days) == 1 and cut.can_age(same_age):
        aged, before, cautions = same_age, same_age.earlier, [*cautions, *same_age.notes]
    elif same_age.is_needed:
        cautions.append(f"{same_age.day} is unfinished, and events that have yet to arrive count as a change.")

    keys = ", ".join(f"key_{nth + 1}" for nth in range(len(cut.by)))
    read = [*before, *days]
    users = selection.users_of(read)
    has_titles = "item_id" in cut.by and "title" in selection.warehouse.columns("daily_item_exposure")
    # The condition comes after a day is brought to its age, as it may read what the day had by then.
    with selection.blamed(), selection.warehouse.connect(cut.tables(aged, users), read) as engine:
        # Published requests are read again for less than it costs to copy them.
        keep = engine.table if aged or cut.of_items or selection.where else engine.view
        keep("facts", cut.facts(engine, days, list(before), aged))
        if has_titles:
            engine.view(TITLES, selection.rows_of(TITLES, read))
        item_key = has_titles and f"key_{cut.by.index('item_id') + 1}"
        engine.table("segments", query("drilldown/segments", keys=keys, item_key=item_key))
        [whole] = engine.rows(query("drilldown/whole"))
        sums = query("drilldown/user_sums", keys=keys, fewest=FEWEST_USERS, users=users, of_items=cut.of_items)
        tests = _tests(UserSums(engine, sums, users.repeats)) if before else {}
        columns = {"keys": keys, "crossed": _key_columns(cut), "has_titles": has_titles}
        rows = engine.rows(query("drilldown/worst_segments", cut=cut, top=top, **columns))
    for row in rows:
        row["p_adjusted"] = tests.get(row.pop("rankwh_key"), {}).get("p_adjusted")
    rows.columns = [*rows.columns[1:], "p_adjusted"]
    clear = sorted((test for test in tests.values() if test["p_adjusted"] < LEVEL), key=_SUREST)
    return Breakdown(cut, days, list(before), rows, whole, clear, len(tests), cautions + users.notes() * bool(tests))


def _earlier_period(span: Span, first: Day | None, last: Day | None) -> Span:
    if not first:
        if last:
            raise InputError("--against-to ends the earlier period. Give its first day too, with --against.")
        return Span(span.first, span.first).widened(before=7 * math.ceil(len(span) / 7), after=-1)
    earlier = Span.parse(first, last)
    if earlier.last >= span.first:
        raise InputError(f"the earlier period ({earlier}) must end before {span.first}. Change --against.")
    return earlier


def _require_model(selection: Selection, model: str) -> None:
    with selection.connect("daily_metrics") as engine:
        models = [name for (name,) in engine.execute("select distinct model from daily_metrics order by model")]
    if models and model not in models:
        raise InputError(selection.no_requests("model", model, models))


def _baseline(cut: Requests | Items, earlier: Span) -> tuple[dict[date, Row], list[str]]:
    """The runs of the earlier days that are fit to compare with, and why the others are not."""
    days, sound = cut.selection.days, cut.selection.during(earlier, SOUND)
    lacking = cut.lacking([*sound.days, *days])
    if needed := {name: own for name, gaps in lacking.items() if (own := [day for day in gaps if day in days])}:
        raise InputError(sound.not_built(needed))
    notes = [*sound.omissions, sound.not_built(lacking)] if lacking else [*sound.omissions]
    unlike = cut.selection.no_baseline_for(days[0]).intersection(sound.days)
    notes += without_devices(sound.warehouse, unlike, are_left_out=True)
    unfit = unlike.union(*lacking.values())
    return {day: run for day, run in sound.runs.items() if day not in unfit}, notes


def _tests(sums: UserSums) -> dict[str, Row]:
    """The segments that can be tested, by their keys, with Holm's correction over them all."""
    if not sums.segments:
        return {}
    differences = sums.cells.ratio(sums.amounts("numerator"), sums.amounts("denominator"))
    named = "select segment_key::text, label, title from segments where segment_key in (select segment from user_sums)"
    names = {key: {"segment": label, "title": title} for key, label, title in sums.engine.execute(named)}
    tests = {
        key: names[key] | {"difference": each.estimate.value, "p_value": each.estimate.p_value}
        for key, each in zip(sums.segments, differences, strict=True)
        if each.estimate and not each.is_thin
    }
    adjust(list(tests.values()))
    return tests


def _key_columns(cut: Requests | Items) -> list[str]:
    """When names are crossed, each gets a column. If a figure has that name already, it starts with by_."""
    taken = ["segment", cut.volume, f"{cut.volume}_before", *cut.details, *_PARTS]
    return [f"by_{name}" if name in taken else name for name in cut.by] if cut.by[1:] else []


def _titled(row: Row) -> str:
    return readable(f"{row['segment']} ({row['title']})" if row["title"] else row["segment"])


def _summary(found: Breakdown, earlier: Span) -> Iterator[str]:
    selection, whole, rest = found.cut.selection, found.whole, found.whole["segments"] - len(found.rows)
    subject = found.cut.name + "".join(f" of {value}" for value in selection.values.values())
    subject += f" on {readable(selection.surface)}" if selection.surface else ""
    subject += f" by {' and '.join(found.cut.by)}" + (f", where {selection.where}" if selection.where else "")
    headline = f"{subject}: {readable(whole['total']) or 'no value'} on {listed(spans_of(found.days))}"
    if found.change is None:
        yield f"{headline}." + f" There is nothing to compare it with on {earlier}." * (whole["total_before"] is None)
    else:
        yield f"{headline}, against {readable(whole['total_before'])} on {listed(spans_of(found.earlier))}."
        parts = f"{whole['quality']:+.4f} from quality and {whole['mix']:+.4f} from traffic mix"
        yield f"The change of {found.change:+.4f} is {parts}."
        yield found.finding
    if rest:
        part = ""
        if found.change is not None:
            part = f", whose changes add up to {found.change - math.fsum(row['change'] for row in found.rows):+.4f}"
        yield f"Not shown: {found.count(rest, 'more')}{part}. Raise --top to see them."
