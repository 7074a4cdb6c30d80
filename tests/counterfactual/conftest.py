from dataclasses import dataclass

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import rankwh
from benchmarks.error_rates.replay import LENGTH, World
from rankwh.reference.counterfactual import Impression
from rankwh.settings.bias import Bias
from support.project import Project, at

# The rankers that serve each day from 2023-07-15 on, and their requests.
TRAFFIC = ({"a": 6_000, "random": 2_000}, {"a": 5_000, "b": 5_000}, {"a": 5_000, "personal": 400}, {"a": 1_000})


@dataclass
class Simulated:
    world: World
    project: Project
    rows: dict  # the impressions, by day and ranker

    def settings(self, **bias):
        return rankwh.load_settings(self.project.config).model_copy(update={"bias": Bias(**bias)})

    def run(self, ranker):
        return {f"q{query}": [f"i{item}" for item in order] for query, order in enumerate(self.world.orders[ranker])}


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A world whose bias and appeal are known. Every click on an even item earns 5."""
    world, random, rows, tables = World(), np.random.default_rng(3), {}, []
    for day, rankers in enumerate(TRAFFIC):
        for ranker, requests in rankers.items():
            log = world.log(random, ranker, requests)
            lists = enumerate(
                zip(*(each.tolist() for each in (log.user, log.query, log.item, log.clicked)), strict=True)
            )
            own = rows[day, ranker] = [
                Impression(
                    f"{day}{ranker}{n}", f"{ranker}{user}", f"q{query}", f"i{item}", place, click, float(click), revenue
                )
                for n, (user, query, items, clicks) in lists
                for place, item, click in zip(range(1, LENGTH + 1), items, clicks, strict=True)
                for revenue in [5.0 * click * (item % 2 == 0)]
            ]
            columns = dict(zip(Impression._fields, zip(*own, strict=True), strict=True))
            columns |= {
                "click": columns.pop("clicked"),
                "model": [ranker] * len(own),
                "ts": pyarrow.repeat(at(24 * day + 9), len(own)),
            }
            tables.append(pyarrow.table(columns).drop_columns("grade"))
    project = Project(tmp_path_factory.mktemp("simulated"))
    pyarrow.parquet.write_table(pyarrow.concat_tables(tables), project.folder / "impressions.parquet")
    project.settings('measures = ["dcg@10"]\n[impressions]\npath = "impressions.parquet"')
    project.build("2023-07-15", "2023-07-18")
    return Simulated(world, project, rows)
