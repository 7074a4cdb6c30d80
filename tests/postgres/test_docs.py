"""The examples in docs/bi.md and docs/scheduling.md."""

import re
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import log2
from pathlib import Path

import pytest
from pytest import approx

import rankwh
from support.manual import example
from support.places import ROOT
from support.project import at, shown


@pytest.fixture
def shop(project):
    """Of two requests for books, one has a click at position 2. The one for toys has none."""
    books = shown("r1", "a", category="books") + shown("r1", "b", start=2, category="books", click=1)
    books += shown("r2", "ab", category="books")
    project.logs(books + shown("r3", "ab", category="toys"), settings='dimensions = ["category"]').build()
    return project


def test_a_reader_with_the_documented_grants_runs_the_documented_queries(shop, postgres):
    publisher, reader = replace(postgres, user="rankwh"), replace(postgres, user="bi")
    with postgres.connect() as connection:
        for role in (publisher, reader):
            connection.execute(f"create role {role.user} login password '{role.password}'")
        connection.execute(example("docs/bi.md", "create schema"))

    rankwh.publish(publisher.url, schema="rankwh", config=shop.config)

    ndcg = 1 / log2(3)
    with reader.connect() as connection:
        drill_down = connection.execute(example("docs/tables.md", "p50_ndcg")).fetchall()
        series = connection.execute(example("docs/bi.md", "as time")).fetchall()
    assert drill_down == [("books", approx(ndcg / 2), approx(ndcg / 2)), ("toys", 0, 0)]
    assert series == [(at(0), "default", approx(ndcg / 3))]


def test_the_cron_line_publishes_yesterday_and_speaks_only_of_failure(project, postgres):
    # Today has a request too, in case midnight passes.
    now = datetime.now(UTC)
    project.logs(shown("r1", "a", now - timedelta(days=1), click=1) + shown("r2", "a", now, click=1))
    (project.folder / ".venv").symlink_to(Path(sys.executable).parents[1])
    line = example("docs/scheduling.md", "* * * cd").split(maxsplit=5)[5].replace("/srv/search", str(project.folder))
    line = re.sub(r"postgresql://\S+", postgres.url, line)

    def mail():
        return subprocess.check_output(["/bin/sh", "-c", line], env={"PYTHONPATH": str(ROOT)}, text=True)

    assert mail() == ""
    with postgres.connect() as connection:
        assert connection.execute("select ndcg from recommendation_metrics").fetchall() == [(1,)]
    (project.folder / "impressions.csv").unlink()
    assert "error: no file matches impressions.csv" in mail()
