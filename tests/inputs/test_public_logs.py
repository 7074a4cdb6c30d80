"""Public logs build from the settings in docs/recipes.md, or from a preset."""

import csv
import gzip
import json

import pyarrow.parquet
import pytest
from pytest import approx

from support.manual import example
from support.places import public_data


def recipe(project, word, data):
    for file in public_data(data).iterdir():
        (project.folder / file.name).symlink_to(file)
    return project.settings(example("docs/recipes.md", word))


def clicks(project):
    rows = project.query("select model, sum(clicks) as clicks from recommendation_metrics group by model")
    return {row["model"]: row["clicks"] for row in rows}


def test_expedia_gives_pytrec_evals_daily_figures(project):
    rows = recipe(project, "srch_id", "expedia").build("2013-05-26", "2013-06-30")
    ours = {(str(row["dt"]), row["model"], row["metric"]): (row["value"], row["requests"]) for row in rows}
    expected = list(csv.DictReader((project.folder / "expected_daily.csv").read_text().splitlines()))

    assert {key[:2] for key in ours} == {(row["dt"], row["model"]) for row in expected}
    for row in expected:
        assert ours[row["dt"], row["model"], row["metric"]] == (
            approx(float(row["value"]), abs=1e-9),
            int(row["requests"]),
        )


@pytest.mark.parametrize("word", ["list_contains", "unnest"])
def test_ebnerd_has_its_clicks(project, word):
    recipe(project, word, "ebnerd").stage("2023-02-23", "2023-03-02")
    rows = pyarrow.parquet.read_table(project.folder / "behaviors.parquet").to_pylist()
    assert clicks(project) == {"default": sum(len(row["article_ids_clicked"]) for row in rows)}


def test_the_open_bandit_sample_has_its_published_clicks(project):
    recipe(project, "filename", "obd").stage("2019-11-24", "2019-11-30")
    assert clicks(project) == {"bts": 69, "random": 46}
    assert project.quality("impressions") == {"used": 20_000}


def ubi_sample(project, application, more=""):
    section = f"""path = "{public_data("ubi")}/*.gz"\npreset = "ubi"\nwhere = "application = '{application}'\""""
    return project.settings(f"[events]\n{section}\n[impressions]\n{section}\n{more}")


def test_the_ubi_sample_has_its_clicks(project):
    ubi_sample(project, "esci_ubi_sample", "first_position = 0").stage("2024-12-10", "2024-12-15")
    with gzip.open(public_data("ubi/ubi_queries_events.ndjson.gz")) as lines:
        rows = [row for row in map(json.loads, lines) if row.get("application") == "esci_ubi_sample"]
    clicked = {
        (row["query_id"], row["event_attributes"]["object"]["object_id"])
        for row in rows
        if row.get("action_name") == "click"
    }
    assert clicks(project) == {"default": len(clicked)}


def test_the_ubi_preset_rejects_nothing_of_the_samples_shop(project):
    ubi_sample(project, "Chorus").stage("2025-01-24")
    assert "rejected" not in project.quality("impressions") and clicks(project)["default"] > 0
