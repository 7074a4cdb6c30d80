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
    histograms: dict[tuple[str, date, str | None, str | None], list[Row]] = defaultdict(list)
    for row in reader.rows("item_counts"):
        histograms[row["histogram"], row["dt"], row.get("surface"), row["model"]].append(row)

    def column(name: str, *key: Any) -> np.ndarray:
        return np.array([row[name] for row in histograms.get(key, [])], dtype=np.int64)

    def counts(*key: Any) -> np.ndarray:
        return np.repeat(column("times", *key), column("items", *key))

    published: dict[tuple[Any, ...], Row] = {
        (row["dt"], *Ranker.of(row)): row for row in reader.table("daily_exposure")
    }
    shown = {key[1:] for key in histograms if key[0] == "shown" and key[1] in days}
    for key in shown | set(published):
        (day, surface, model), reference = key, None
        if key in shown:
            size = int(column("items", "size", day, surface, None).sum())
            sampled, history = counts("sampled", *key), counts("earlier", day, surface, None)
            impressions, earlier = (column(name, "shown", *key) for name in ("impressions", "times"))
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
        findings.compare(day, f"the exposure of {Ranker(surface, model or '')!r}", published.get(key), reference)
