"""`rankwh drilldown`: a metric by segment, and which segments moved its total."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from rankwh.days import Day, Span, spans_of
from rankwh.errors import InputError, listed, suggestion
from rankwh.measures import Measure
from rankwh.monitoring.same_age import SameAge
from rankwh.monitoring.series import Figures, Reader
from rankwh.results import Row, Rows, readable
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs, other_rules, require_same_rules, under_present_rules

COLUMNS = (
    "segment",
    "requests",
    "mean",
    "median",
    "requests_before",
    "mean_before",
    "mix",
    "quality",
    "change",
    "share",
)
_NO_CHANGE = 1e-12


@dataclass
class _Sums:
    requests: int = 0
    numerator: float = 0.0
    denominator: float = 0.0
    median: float | None = None

    @property
    def mean(self) -> float | None:
        return self.numerator / self.denominator if self.denominator else None


def drilldown(
    date: Day,
    to: Day | None = None,
    *,
    by: str | None = None,
    metric: str | None = None,
    model: str | None = None,
    against: Day | None = None,
    against_to: Day | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """A metric (default: NDCG at k) by a dimension (default: the first), with each segment's part in the change.

    The change is from the days `against` to `against_to`. By default those are the week before, or
    as many weeks as cover the period's length.
    """
    span = Span.parse(date, to)
    earlier = _earlier_period(span, against, against_to)
    reader = Reader(Warehouse.open(load_settings(config)))
    runs = require_same_rules(reader.warehouse, reader.warehouse.days_in(span))
    if against:
        require_same_rules(reader.warehouse, reader.warehouse.days_in(earlier))

    dimension = reader.dimension(by or [*reader.dimensions, "model"][0], list(runs), also=["model"])
    cut = _Cut(reader, dimension, reader.measure(metric or reader.ndcg), model)
    reader.require("metric", [cut.measure.name], list(runs))
    now = cut.sums_on(span)
    figures, notes = cut.earlier_figures(earlier, runs)
    days, before = cut.pooled(figures)
    rows = [_described(segment, now[segment], before[segment]) for segment in sorted(now | before)]

    total, total_before = _total(now.values()), _total(before.values())
    subject = f"{cut.measure.name}{'' if model is None else f' of {model}'} by {cut.dimension}"
    headline = f"{subject}: {readable(total.mean) or 'no value'} on {listed(spans_of(runs))}"
    if total.mean is None or total_before.mean is None:
        rows.sort(key=lambda row: -row["requests"])
        reason = f" There is nothing to compare it with on {earlier}." if total_before.mean is None else ""
        return Rows(rows, COLUMNS, [f"{headline}.{reason}", *notes])

    change = total.mean - total_before.mean
    for row in rows:
        row |= _split(now[row["segment"]], before[row["segment"]], total, total_before)
        row["share"] = row["change"] / change if abs(change) > _NO_CHANGE else None
    rows.sort(key=lambda row: -row["change"] * math.copysign(1, change))
    mix, quality = (math.fsum(row[part] for row in rows) for part in ("mix", "quality"))
    headline += f", against {readable(total_before.mean)} on {listed(spans_of(days))}."
    parts = f"The change of {change:+.4f} is {quality:+.4f} from quality and {mix:+.4f} from traffic mix."
    return Rows(rows, COLUMNS, [headline, parts, *notes])


def _earlier_period(span: Span, first: Day | None, last: Day | None) -> Span:
    if not first:
        if last:
            raise InputError("--against-to ends the earlier period. Give its first day too, with --against.")
        return Span(span.first, span.first).widened(before=7 * math.ceil(len(span) / 7), after=-1)
    earlier = Span.parse(first, last)
    if earlier.last >= span.first:
        raise InputError(f"the earlier period ({earlier}) must end before {span.first}. Change --against.")
    return earlier


@dataclass(frozen=True)
class _Cut:
    """One measure by one dimension, of one model or of all."""

    reader: Reader
    dimension: str
    measure: Measure
    model: str | None

    def sums_on(self, span: Span) -> defaultdict[str, _Sums]:
        warehouse = self.reader.warehouse
        days = warehouse.days_in(span)
        figures = self.reader.published(days, [self.measure])
        models = sorted({series.model for day in figures.values() for series in day})
        if self.model is not None and models and self.model not in models:
            raise InputError(f"'{self.model}' has no requests on {span}. {suggestion(self.model, models)}")
        sql = self.reader.package.query(
            "monitoring/segments", dimension=self.dimension, measure=self.measure, model=self.model
        )
        with warehouse.connect(["recommendation_metrics"], days) as engine:
            return defaultdict(_Sums, {row.pop("segment"): _Sums(**row) for row in engine.rows(sql)})

    def earlier_figures(self, earlier: Span, runs: dict[date, Row]) -> tuple[Figures, list[str]]:
        """Against one unfinished day, the earlier ones are brought to its age."""
        reader = self.reader
        found = current_runs(reader.warehouse, earlier)
        notes = [f"Left out: {message}"] if (message := other_rules(reader.warehouse, found.values())) else []
        alike = under_present_rules(reader.warehouse, found)
        same_age = SameAge(reader, runs[max(runs)], alike)
        if same_age.is_needed and len(runs) == 1 and same_age.can_compare(self.measure):
            return same_age.figures([self.measure], 0), [*notes, *same_age.notes]
        if same_age.is_needed:
            notes.append(f"{same_age.day} is unfinished, and events that have yet to arrive count as a change.")
        return reader.published(alike, [self.measure]), notes

    def pooled(self, figures: Figures) -> tuple[set[date], defaultdict[str, _Sums]]:
        """The days that have this cut, and its sums over them."""
        days: set[date] = set()
        sums: defaultdict[str, _Sums] = defaultdict(_Sums)
        for day, rows in figures.items():
            for series, row in rows.items():
                if (series.dimension or "model") == self.dimension and self.model in (None, series.model):
                    days.add(day)
                    segment = sums[series.model if series.segment is None else series.segment]
                    segment.requests += row["requests"]
                    segment.numerator += (row["value"] or 0) * row["denominator"]
                    segment.denominator += row["denominator"]
        return days, sums


def _total(segments: Collection[_Sums]) -> _Sums:
    return _Sums(
        numerator=math.fsum(each.numerator for each in segments),
        denominator=math.fsum(each.denominator for each in segments),
    )


def _described(segment: str, now: _Sums, before: _Sums) -> Row:
    row = {"segment": segment, "requests": now.requests, "mean": now.mean, "median": now.median}
    return dict.fromkeys(COLUMNS) | row | {"requests_before": before.requests, "mean_before": before.mean}


def _split(now: _Sums, before: _Sums, total: _Sums, total_before: _Sums) -> Row:
    """Kitagawa's decomposition, which leaves no remainder. Mix is measured from the overall mean, so
    that gaining traffic counts against a segment only if it is worse than the rest. A segment that
    one period lacks is all mix."""
    weight, weight_before = now.denominator / total.denominator, before.denominator / total_before.denominator
    means = [each.numerator / each.denominator for each in (now, before) if each.denominator] or [0.0]
    overall = (total.numerator / total.denominator + total_before.numerator / total_before.denominator) / 2
    mix = (weight - weight_before) * ((means[0] + means[-1]) / 2 - overall)
    quality = (weight + weight_before) / 2 * (means[0] - means[-1])
    return {"mix": mix, "quality": quality, "change": mix + quality}
