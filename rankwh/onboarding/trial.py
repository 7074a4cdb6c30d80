"""A draft, tried: one day of the samples is built into a warehouse that is thrown away."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from rankwh.daily.build import metrics
from rankwh.errors import InputError, count_of
from rankwh.onboarding.sample import Sample
from rankwh.settings import load_settings


def trial(config: Path, samples: Mapping[str, Sample], day: date, is_whole: bool, scratch: Path) -> tuple[str, str]:
    """What came of it, and how to take that. Samples that are not the whole logs may fail checks that the logs pass."""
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
        return message, "NOT BUILT"
    scores = [row for row in rows if row["metric"] == f"ndcg@{settings.k}" and row["value"] is not None]
    requests = sum(row["requests"] for row in scores)
    ndcg = sum(row["value"] * row["requests"] for row in scores) / (requests or 1)
    result = f"NDCG@{settings.k} {ndcg:.4f} over {count_of(requests, 'request')} of {day}"
    if not is_whole:
        return result, "tried on the first rows of one file of each input"
    return result, "tried on your files" if ndcg else "NOT SURE: no item was relevant; check the outcomes and the ids"
