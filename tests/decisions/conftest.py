import re
from datetime import date, timedelta

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from support.project import Project, at, shown

FIRST, DAYS = date(2023, 7, 15), 12
SETTINGS = """dimensions = ["trial"]
measures = ["ndcg@5", "ndcg@10", "ndcg@20", "dcg@10", "ctr", "bounce_rate", "revenue"]"""
OUTCOMES = {"click": 1, "dwell": 9, "revenue": 1}


@pytest.fixture(scope="session")
def built_days(tmp_path_factory):
    rows = [
        row
        for day in range(DAYS)
        for model in "ab"
        for row in shown(f"{model}{day}", "x", at(24 * day + 9), model=model, user_id=model, trial="t", **OUTCOMES)
    ]
    project = Project(tmp_path_factory.mktemp("days")).logs(rows, settings=SETTINGS)
    project.build(FIRST, FIRST + timedelta(DAYS - 1))
    return project


@pytest.fixture(scope="session")
def originals(built_days):
    """The text of the settings and of each commit marker; and each day's file of requests, and their schema."""
    texts = {file: file.read_text() for file in [built_days.config, *sorted(built_days.warehouse.glob("commits/*.ok"))]}
    files = sorted(built_days.warehouse.glob("data/recommendation_metrics/dt=2*/*/*.parquet"))
    return texts, files, pyarrow.parquet.read_schema(files[0])


@pytest.fixture
def plant(built_days, originals):
    """Twelve published days from 2023-07-15, whose requests are the given columns; `day` and `second` count from 0.

    Statistics need exact control of each request's figures, and more requests than it is quick to build. All tests
    share one warehouse, since a copy would first have to be mended. A test that builds a day must work on a copy.
    """
    texts, files, schema = originals
    _, *markers = texts
    built_days.settings(texts[built_days.config])

    def plant(**columns):
        count = len(columns["user_id"])
        usual = {"request_id": np.arange(count), "model": "a", "trial": "t", "shown": 10}
        usual |= dict.fromkeys(["day", "second", "clicks", "timed_clicks", "bounces", "purchases", "revenue"], 0)
        usual |= dict.fromkeys(["ndcg_at_5", "ndcg_at_10", "ndcg_at_20", "dcg_at_10", "ap"], columns.pop("ndcg", 0.5))
        columns = usual | columns
        columns = {name: np.broadcast_to(values, count) for name, values in columns.items()}
        days = columns["day"].astype(int)
        columns["dt"] = np.datetime64(FIRST) + days
        columns["ts"] = columns["dt"].astype("datetime64[us]") + 10**6 * columns["second"]
        typed = [
            pyarrow.array(columns[field.name]).cast(field.type)
            if field.name in columns
            else pyarrow.nulls(count, field.type)
            for field in schema
        ]
        table = pyarrow.table(typed, names=schema.names)
        for day, (file, marker) in enumerate(zip(files, markers, strict=True)):
            pyarrow.parquet.write_table(table.filter(days == day), file, compression="none", use_dictionary=False)
            size = rf"\1 {file.stat().st_size}"
            marker.write_text(re.sub(r"(recommendation_metrics/\S+) \d+", size, texts[marker]))
        return built_days

    return plant
