"""The manual's examples run, and print what it shows. support/manual.py says how a page is followed."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial

import pyarrow
import pytest
import yaml

import rankwh
from support.manual import PAGES, assert_shows, delegated, example, examples, has_steps, read, untaken
from support.places import FIXTURES
from support.project import DAY, at, event, shown
from support.staging import StagedProject
from support.trackers import TRACKERS, expected, scores, segment

# Their examples are dbt models, changes to the source and benchmarks, which have tests of their own.
FOR_OTHER_TOOLS = ("docs/dbt.md", "docs/architecture.md", "docs/performance.md")

pytestmark = pytest.mark.usefixtures("no_catalog")


@pytest.fixture
def project(tmp_path):
    with closing(StagedProject(tmp_path / "project")) as project:
        yield project


@pytest.mark.parametrize("page", [page for page in PAGES if has_steps(page) and page not in FOR_OTHER_TOOLS])
def test_a_reader_can_follow_the_page(reader, page):
    reader.follow(page)


def test_each_example_that_is_left_to_a_test_names_one_that_exists():
    """conftest.py then fails that test unless it reads the example."""
    for test, block in delegated():
        file, name, case = re.fullmatch(r"(.*)::(\w+)(?:\[(.*)])?", test).groups()
        assert block and f"\ndef {name}(" in read(file) and (not case or f'"{case}"' in read(file)), test


def test_an_example_that_its_test_does_not_read_is_noticed(monkeypatch):
    test = "tests/daily/test_recipes.py::test_a_news_site"
    monkeypatch.setattr("support.manual._taken", set())
    monkeypatch.setenv("PYTEST_CURRENT_TEST", test)
    example("docs/signals.md", "videos.csv")
    assert len(untaken(test)) == 1
    example("docs/signals.md", "front_page.csv")
    assert untaken(test) == []


@pytest.mark.parametrize("quoted", ["ndcg 0.5\n", "ndcg 0.6\n…\n", "…\nctr 0.1\n…\nndcg 0.5\n"])
def test_output_that_is_cut_changed_or_reordered_is_noticed(quoted):
    assert_shows("ndcg   0.5\n…\n", "ndcg 0.5\nctr 0.1\n")
    with pytest.raises(AssertionError):
        assert_shows(quoted, "ndcg 0.5\nctr 0.1\n")


def test_the_readme_shows_what_make_metrics_prints(reader):
    reader.enter("a new folder")
    reader.console(f"$ rankwh metrics --demo --date {DAY}\n" + example("README.md", "(simulated)"))


def test_the_daily_job_builds_and_checks_yesterday(reader, monkeypatch):
    monkeypatch.setattr(rankwh, "demo", partial(rankwh.demo, requests=50))
    reader.enter("a new folder")
    reader.sh("rankwh metrics --demo && cd demo-shop")
    reader.sh(example("docs/scheduling.md", "rankwh alerts"))


def test_the_tutorials_export_is_what_its_simulation_writes(tmp_path):
    subprocess.run([sys.executable, shutil.copy(FIXTURES / "tutorial" / "simulate.py", tmp_path)], check=True)
    for name in ("searches.csv", "events.csv"):
        assert (tmp_path / name).read_bytes() == (FIXTURES / "tutorial" / name).read_bytes()


def test_the_settings_for_ga4_give_the_figures_of_its_log(project):
    project.write(f"ga4/{DAY}/export.parquet", TRACKERS["ga4"].files["stream"])
    assert scores(project.settings(example("docs/presets.md", '"ga4"')).stage()) == expected("ga4")


def test_a_changed_preset_keeps_one_list_and_names_its_ranker(project):
    products = [{"product_id": "a", "position": 1}]
    lists = [
        segment(second, "Product List Viewed", list_id=name, ranker="v7", products=products)
        for second, name in enumerate(["home", "search"])
    ]
    project.write("tracks/day.jsonl", [*lists, segment(9, "Product Clicked", product_id="a")])
    project.settings(example("docs/presets.md", '"segment"')).stage()
    assert list(project.column("model").values()) == ["v7"]


def test_the_settings_for_a_store_read_its_folders_and_its_table(project):
    """A folder stands in for the buckets. tests/inputs/test_stores.py shows that the two read alike."""
    from deltalake import write_deltalake

    project.write(f"shop-logs/impressions/dt={DAY}/part.parquet", shown("r", "ab"))
    write_deltalake(project.folder / "shop-lake/events", pyarrow.Table.from_pylist([event("click", "b", "r")]))
    project.settings(example("docs/stores.md", "s3://").replace("s3://", "")).stage()
    assert project.column("rr") == {"r": 1 / 2}


def test_each_way_to_map_a_column_reads_what_it_says(project):
    cells = re.findall(r"`(\w+ = [^`]+)`", read("docs/init.md").replace("\\|", "|"))
    [ts, nested, dwell, model, click, items, element, request_id] = cells
    common = [ts, model, request_id]

    def scored(row, *mappings):
        project.write("log.jsonl", [row | {"Shown at": at()}])
        project.settings("\n".join(['[impressions]\npath = "log.jsonl"\n[impressions.columns]', *common, *mappings]))
        project.stage()
        sql = "select request_id, model, item_id, position, request_items.seconds from request_items"
        return [tuple(row.values()) for row in project.query(f"{sql} join recommendation_metrics using (request_id)")]

    one_item = {"hit": {"doc": {"id": "a"}}, "position": 1, "dwell_ms": 8000}
    assert scored(one_item, nested, dwell) == [("log.jsonl:1", "v1", "a", 1, 8)]
    a_list = {"products": [{"sku": "a"}, {"sku": "b"}], "clicked_items": ["b"]}
    assert scored(a_list, items, element, click) == [("log.jsonl:1", "v1", "b", 2, None)]


def test_the_gate_fails_the_job_and_writes_its_summary(tmp_path):
    for name, source in {"qrels.txt": "qrels.txt", "main.txt": "reranked.csv", "candidate.txt": "bm25.txt"}.items():
        shutil.copy(FIXTURES / "offline" / source, tmp_path / name)
    [[step]] = map(yaml.safe_load, examples("docs/offline.md", "yaml"))
    script = f'rankwh() {{ "$PYTHON" -m rankwh "$@"; }}\n{step["run"]}'
    variables = os.environ | {"PYTHON": sys.executable, "GITHUB_STEP_SUMMARY": "summary.md"}
    assert subprocess.run(["sh", "-c", script], cwd=tmp_path, env=variables).returncode == 1
    assert "| candidate.txt | ndcg@10 |" in (tmp_path / "summary.md").read_text()
