"""daily_exposure against the reference's figures from the items' counts."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from typing import Any

import numpy as np

from rankwh.daily.logs import Logs
from rankwh.daily.verification.findings import Findings
from rankwh.daily.verification.scope import Reader
from rankwh.reference import exposure
from rankwh.reference.tables import Ranker
from rankwh.results.rows import Row


def check_exposure(logs: Logs, days: Collection[date], findings: Findings) -> None:
    reader = Reader(logs)
    published = reader.table("daily_exposure")
    surfaces: list[str | None] = [None]
    if logs.settings.surfaces is not None:
        shown = reader.sums("daily_item_exposure", ["model"], {})
        surfaces = sorted({ranker.surface for _, ranker in shown} | {row["surface"] for row in published})
    for surface in surfaces:
        _check_surface(reader, surface, [row for row in published if row.get("surface") == surface], days, findings)


def _check_surface(
    reader: Reader, surface: str | None, rows: list[Row], days: Collection[date], findings: Findings
) -> None:
    histograms: dict[tuple[str, date, str | None], list[Row]] = defaultdict(list)
    for row in reader.rows("item_counts", surface=surface):
        histograms[row["histogram"], row["dt"], row["model"]].append(row)

    def column(name: str, *key: Any) -> np.ndarray:
        return np.array([row[name] for row in histograms.get(key, [])], dtype=np.int64)

    def counts(*key: Any) -> np.ndarray:
        return np.repeat(column("times", *key), column("items", *key))

    published = {(row["dt"], row["model"]): row for row in rows}
    shown = {(day, model) for name, day, model in histograms if name == "shown" and day in days}
    for day, model in shown | set(published):
        reference = None
        if (day, model) in shown:
            size = int(column("items", "size", day, None).sum())
            sampled, history = counts("sampled", day, model), counts("earlier", day, None)
            impressions, earlier = (column(name, "shown", day, model) for name in ("impressions", "times"))
            reference = {
                "impressions": int(impressions.sum()),
                "items_shown": len(sampled),
                "catalogue_items": size,
                "sampled_impressions": int(sampled.sum()),
                "coverage": np.count_nonzero(sampled) / size,
                "gini": exposure.gini(sampled, size),
                "top_1_percent_share": exposure.top_share(sampled, size),
                "long_tail_share": exposure.long_tail_share(impressions, earlier, history) if len(history) else None,
                "novelty": exposure.novelty(impressions, earlier, history, size) if len(history) else None,
            }
        findings.compare(
            day, f"the exposure of {Ranker(surface, model or '')!r}", published.get((day, model)), reference
        )
