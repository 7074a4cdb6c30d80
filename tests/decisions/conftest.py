import shutil
from datetime import date, timedelta

import numpy as np
import pyarrow
import pyarrow.compute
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


@pytest.fixture
def lent_days(built_days, tmp_path):
    """The built days themselves, since a copy would first have to be mended.

    The settings and the commit markers are put back afterwards. A test that builds a day must work on a copy.
    """
    settings, commits = built_days.config.read_text(), built_days.warehouse / "commits"
    shutil.copytree(commits, tmp_path / "commits")
    yield built_days
    built_days.settings(settings)
    shutil.copytree(tmp_path / "commits", commits, dirs_exist_ok=True)


@pytest.fixture
def plant(lent_days):
    """Twelve published days from 2023-07-15, whose requests are the given columns; `day` and `second` count from 0.

    Statistics need exact control of each request's figures, and more requests than it is quick to build.
    """
    project = lent_days

    def plant(**columns):
        count = len(columns["user_id"])
        usual = {"request_id": np.arange(count), "model": "a", "trial": "t", "shown": 10}
        usual |= dict.fromkeys(["day", "second", "clicks", "timed_clicks", "bounces", "purchases", "revenue"], 0)
        usual |= dict.fromkeys(["ndcg_at_5", "ndcg_at_10", "ndcg_at_20", "dcg_at_10", "ap"], columns.pop("ndcg", 0.5))
        columns = usual | columns
        table = pyarrow.table({name: np.broadcast_to(values, count) for name, values in columns.items()})
        for day, file in enumerate(sorted(project.warehouse.glob("data/recommendation_metrics/*/*/*.parquet"))):
            rows = table.filter(pyarrow.compute.field("day") == day).drop_columns("day")
            rows = rows.append_column("dt", pyarrow.repeat(FIRST + timedelta(day), len(rows)))
            rows = rows.append_column("ts", [np.datetime64(at(24 * day)) + 10**6 * rows["second"].to_numpy()])
            typed = {
                field.name: rows[field.name].cast(field.type)
                if field.name in rows.column_names
                else pyarrow.nulls(len(rows), field.type)
                for field in pyarrow.parquet.read_schema(file)
            }
            pyarrow.parquet.write_table(pyarrow.table(typed), file)
        # An empty marker lists no sizes, so the files are taken as they are.
        for marker in project.warehouse.glob("commits/*.ok"):
            marker.write_text("")
        return project

    return plant
