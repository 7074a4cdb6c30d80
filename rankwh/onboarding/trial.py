"""A draft, tried: one day of the samples is built into a warehouse that is thrown away. And the days to build next."""

from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path

from rankwh.daily.accounting import credited_note
from rankwh.daily.build import metrics
from rankwh.inputs.sources import reading_of
from rankwh.onboarding.sample import Sample
from rankwh.package.days import Span
from rankwh.results.errors import InputError, count_of
from rankwh.settings import load_settings

_LONGEST_GAP = timedelta(days=7)


def days_around(config: Path, impressions: Sample, day: date) -> Span:
    """The file's days that run on from its busiest. One that lies far from them is more likely a clock's fault."""
    try:
        days = impressions.days(reading_of(load_settings(config), "impressions", Span(date.min, date.max)))
    except InputError:
        days = []
    first = last = day
    for each in days:
        last = each if last < each <= last + _LONGEST_GAP else last
    for each in reversed(days):
        first = each if first - _LONGEST_GAP <= each < first else first
    return Span(first, last)


def trial(
    config: Path, samples: Mapping[str, Sample], day: date, is_whole: bool, scratch: Path
) -> tuple[str, str, list[str]]:
    """What came of it, how to take that, and notes. Samples of logs may fail checks that the whole logs pass."""
    settings = load_settings(config)
    saved = {name: str(sample.save()) for name, sample in samples.items()}
    inputs = {name: section.model_copy(update={"path": saved[name]}) for name, section in settings.inputs.items()}
    settings = settings.model_copy(update={**inputs, "warehouse": str(scratch / "warehouse")})
    try:
        rows = metrics(day, force=not is_whole, config=settings)
    except InputError as error:
        message = str(error)
        for name, file in saved.items():
            message = message.replace(file, f"the sample of [{name}]")
        return "see below", "NOT BUILT", [message]
    # No figure mixes surfaces.
    surface = settings.default_surface
    scores = [row for row in rows if row["metric"] == f"ndcg@{settings.k}" and row["value"] is not None]
    scores = [row for row in scores if row.get("surface") == surface]
    requests = sum(row["requests"] for row in scores)
    ndcg = sum(row["value"] * row["requests"] for row in scores) / (requests or 1)
    result = f"NDCG@{settings.k} {ndcg:.4f} over {count_of(requests, 'request')} of {day}"
    result += f", on {surface}" if surface else ""
    notes = [note] if (note := credited_note(rows)) else []
    if not is_whole:
        notes = [f"{each} Those lists are only a sample, so a build may credit more." for each in notes]
        return result, "tried on the first rows of one file of each input", notes
    doubt = "NOT SURE: no item was relevant; check the outcomes and the ids"
    return result, "tried on your files" if ndcg else doubt, notes
