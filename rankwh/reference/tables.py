"""The rows of each published table that follow from some requests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

from rankwh.package.measures import Measure
from rankwh.reference.attribution import Request
from rankwh.reference.exposure import at_common_volume
from rankwh.reference.items import attribute_of, grade, item_rows
from rankwh.reference.requests import counts, log_fractions, query_of, scores
from rankwh.reference.rules import Rules, agreed
from rankwh.results.rows import Row

# Computes the team's own SQL expressions for each of some rows, which are of the named table.
Evaluate = Callable[[str, Sequence[Row], Sequence[str]], list[tuple[float | None, ...]]]


class Ranker(NamedTuple):
    """What served a request: a model, on a surface if the settings have any."""

    surface: str | None
    model: str

    @classmethod
    def of(cls, row: Row) -> "Ranker":
        return cls(row.get("surface"), row["model"])

    @property
    def columns(self) -> Row:
        return {"model": self.model} if self.surface is None else self._asdict()

    def __repr__(self) -> str:
        return repr(self.model) + ("" if self.surface is None else f" on {self.surface!r}")


@dataclass(frozen=True)
class Context:
    """What is known beyond the logs."""

    rules: Rules
    measures: Sequence[Measure]
    catalogue: Mapping[str, Row]  # by item
    judgments: Mapping[str | None, Mapping[str, float]]  # by query, then item
    unmeasured: Mapping[date, Collection[str]]
    evaluate: Evaluate

    @cached_property
    def without_judgments(self) -> Rules:
        return replace(self.rules, settings=self.rules.settings.model_copy(update={"judgments": None}))

    def ranker(self, request: Request) -> Ranker:
        return Ranker(self.rules.surface_of(request.rows), request.model)

    def judged(self, request: Request) -> Mapping[str, float]:
        return self.judgments.get(query_of(request, self.rules), {})


def request_items(requests: Sequence[Request], context: Context) -> list[list[Row]]:
    """For each request, its rows of request_items."""
    rules, formula = context.rules, context.rules.settings.grades.formula
    lists = [item_rows(request, context.judged(request), context.catalogue, rules) for request in requests]
    credited = [
        {name: agreed(request.rows, name, "(none)") for name in rules.facts_in_formula} | item
        for request, items in zip(requests, lists, strict=True)
        for item in items
        if item["last_event_at"]
    ]
    by_formula = iter(context.evaluate("request_items", credited, [formula]) if formula else [])
    for request, items in zip(requests, lists, strict=True):
        judged = context.judged(request)
        for item in items:
            grade(item, next(by_formula)[0] if formula and item["last_event_at"] else None, judged, rules)
    return lists


def recommendation_metrics(
    requests: Sequence[Request], lists: Sequence[list[Row]], sessions: Mapping[tuple[date, str], Row], context: Context
) -> list[Row]:
    """A row for each request. A measure over counts also gets its numerator and denominator, for the day's sums."""
    rows, settings_on = [], cache(context.rules.settings.on)
    for request, items in zip(requests, lists, strict=True):
        unknown = context.unmeasured[request.day]
        row = counts(request, items, context.rules, unknown) | context.ranker(request).columns
        row |= {name: min(request.values(name), default=None) for name in context.rules.request_ids}
        row |= sessions.get((request.day, request.request_id), {})
        for column, fraction in log_fractions(row, context.measures).items():
            _add_fraction(row, column, *fraction)
        row |= _scores(request, items, context)
        rows.append(row | {"ndcg": row[f"ndcg_at_{settings_on(row.get('surface')).k}"]})

    metrics = {m.name: context.rules.settings.metrics[m.name] for m in context.measures if m.family == "team"}
    if texts := [text for metric in metrics.values() for text in (metric.numerator, metric.denominator)]:
        for row, values in zip(rows, context.evaluate("recommendation_metrics", rows, texts), strict=True):
            for name, numerator, denominator in zip(metrics, values[::2], values[1::2], strict=True):
                _add_fraction(row, name, numerator, denominator)
    return rows


def _scores(request: Request, items: Sequence[Row], context: Context) -> Row:
    """A measure of behaviour is what it would be with no judgments."""
    unknown, rules = context.unmeasured[request.day], context.rules
    row = scores(
        request, items, context.catalogue, [m for m in context.measures if not m.is_of_behaviour], rules, unknown
    )
    if measures := [measure for measure in context.measures if measure.is_of_behaviour]:
        touched = [item | {"grade": item["behaviour_grade"]} for item in items if item["last_event_at"]]
        values = scores(request, touched, context.catalogue, measures, context.without_judgments, unknown)
        row |= dict.fromkeys(values) if "relevant" in unknown else values
    return row


def _add_fraction(row: Row, column: str, numerator: float | None, denominator: float | None) -> None:
    if numerator is None or denominator is None:
        numerator = denominator = 0
    row[column] = numerator / denominator if denominator else None
    row[f"numerator of {column}"], row[f"denominator of {column}"] = numerator, denominator


def credited_events(requests: Sequence[Request]) -> Iterator[Row]:
    for request in requests:
        for item, credits in request.credits.items():
            place = {"item_id": item, "position": request.first_positions.get(item)}
            for credit in credits:
                yield {"dt": request.day, "request_id": request.request_id, **place, **credit._asdict()}


def daily_positions(requests: Sequence[Request], lists: Sequence[list[Row]], context: Context) -> Iterator[Row]:
    filled, clicks, relevant = (Counter[tuple[date, Ranker, int]]() for _ in range(3))
    for request, items in zip(requests, lists, strict=True):
        day, model = request.day, context.ranker(request)
        filled.update((day, model, position) for position, _ in request.filled)
        clicks.update((day, model, item["position"]) for item in items if item["clicked"])
        relevant.update((day, model, item["position"]) for item in items if item["behaviour_grade"] > 0)
    for key, impressions in filled.items():
        row = {"dt": key[0], **key[1].columns, "position": key[2]}
        row |= {"impressions": impressions, "clicks": clicks[key], "relevant": relevant[key]}
        yield row | {name: None for name in ("clicks", "relevant") if name in context.unmeasured[key[0]]}


def daily_item_exposure(requests: Sequence[Request], context: Context) -> Iterator[Row]:
    by_day: dict[tuple[date, str | None], list[Request]] = defaultdict(list)
    for request in requests:
        by_day[request.day, context.ranker(request).surface].append(request)
    for (day, surface), own in by_day.items():
        shown, kept = (
            Counter((request.model, item) for request in some for _, item in request.filled)
            for some in (own, at_common_volume(own, context.rules.shuffled(surface)))
        )
        for (model, item), times in shown.items():
            counts = {"impressions": times, "sampled_impressions": kept[model, item]}
            yield {"dt": day, **Ranker(surface, model).columns, "item_id": item, **counts}


def shown_items(request: Request, context: Context) -> Iterator[Row]:
    filled = defaultdict(list)
    for row in request.rows:
        filled[row["position"]].append(row)
    for position, item in request.filled:
        listed, names = context.catalogue.get(item, {}), context.rules.settings.attributes
        attributes = {name: attribute_of(name, filled[position], listed) for name in names}
        yield {"dt": request.day, "request_id": request.request_id, "position": position, "item_id": item} | attributes


def daily_attribute_exposure(requests: Sequence[Request], context: Context) -> Iterator[Row]:
    shown = Counter[tuple[Any, ...]]()
    for request in requests:
        ranker = context.ranker(request)
        for row, name in product(shown_items(request, context), context.rules.settings.attributes):
            text = row[name] if row[name] is None or isinstance(row[name], str) else str(row[name]).lower()
            shown[request.day, ranker, name, text, row["position"]] += 1
    for (day, ranker, name, text, position), times in shown.items():
        yield {
            "dt": day,
            **ranker.columns,
            "attribute": name,
            "value": text,
            "position": position,
            "impressions": times,
        }
