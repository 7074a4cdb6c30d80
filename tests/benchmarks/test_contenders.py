"""The simulated inputs, and the contenders whose libraries the tests have."""

import json
import sys
from math import log2
from pathlib import Path

import duckdb
import pytest
from pytest import approx

from benchmarks import processes, simulation
from benchmarks.bench import CONTENDERS, Bench, read_lines
from benchmarks.cases import CASES
from benchmarks.peers import Peer
from benchmarks.simulation import Logs, Runs


def ask(sql):
    with duckdb.connect() as connection:
        return connection.execute(sql).fetchall()[0]


@pytest.mark.parametrize("script", ["with_polars", "with_pytrec_eval"])
def test_a_contender_scores_a_worked_case_whatever_the_order_of_its_rows(project, script):
    # Query 1 has grades at positions 2, 4 and 11, and one that the run misses. Query 2 finds nothing.
    graded = [(1, 4, 3), (2, 99, 1), (1, 2, 1), (1, 11, 2), (1, 99, 1)]
    judgments = project.write("j.parquet", [{"query_id": q, "item_id": i, "grade": g} for q, i, g in graded])
    rows = [{"query_id": query, "item_id": n, "position": n} for n in range(12, 0, -1) for query in (2, 1)]

    output = processes.run([sys.executable, CONTENDERS / f"{script}.py", judgments, project.write("r.parquet", rows)])

    ndcg = (1 / log2(3) + 3 / log2(5)) / (3 + 2 / log2(3) + 1 / log2(4) + 1 / log2(5))
    assert read_lines(output.output) == approx({"ndcg@10": ndcg / 2, "ap@10": (1 / 2 + 2 / 4) / 4 / 2})


def test_a_day_has_the_shape_that_the_docs_give_however_it_is_split(tmp_path, monkeypatch):
    logs = Logs(4000)
    whole = logs.folder(tmp_path / "whole")
    monkeypatch.setattr(simulation, "PART_REQUESTS", 1500)
    parts = logs.folder(tmp_path / "parts")

    for name in ("impressions", "events"):
        one, other = (ask(f"select sum(hash(t)) from '{folder}/{name}/*.parquet' as t") for folder in (whole, parts))
        assert one == other
    counts = "count(distinct (request_id, item_id)), count(distinct model), count(distinct category)"
    assert ask(f"select {counts} from '{parts}/impressions/*.parquet'") == (80_000, 2, 8)
    assert ask(f"select count(*) / 4000 from '{parts}/events/*.parquet'") == (approx(3.5, abs=0.15),)


def test_the_cases_that_hurt_are_as_named(tmp_path):
    folder = Logs(4000, longest_list=5000, all_relevant=True, heavy_user_share=0.05).folder(tmp_path)
    impressions, events = (f"'{folder}/{name}/*.parquet'" for name in ("impressions", "events"))

    def most(counted, group):
        return ask(f"select max(n) from (select count(distinct {counted}) as n from {impressions} group by {group})")[0]

    assert most("item_id", "request_id") == 5000
    assert most("request_id", "user_id") == approx(200, abs=45)
    assert ask(f"select count(*) from {events} where event_type = 'dwell' and value >= 5") == (3999 * 20 + 5000,)


def test_a_trec_run_has_no_ties_and_every_query_is_judged(tmp_path):
    folder = Runs(30, 1000, relevant_share=0.001, trec=True).folder(tmp_path)
    judged, lines = (
        [line.split() for line in (folder / name).read_text().splitlines()] for name in ("qrels.txt", "run.txt")
    )

    assert len({(line[0], line[2]) for line in lines}) == len({(line[0], line[4]) for line in lines}) == 30_000
    assert len({line[0] for line in judged}) == 30


def test_a_few_percent_of_the_events_before_the_last_day_come_late(tmp_path):
    events = Logs(4000, days=2, layout="folder a day", late_share=0.03).folder(tmp_path) / "events"

    [late] = events.glob("*/late_*")
    assert late.parent.name == "date=2023-07-14"
    [share] = ask(f"select avg(contains(filename, '/late_')::int) from '{late.parent}/*.parquet'")
    assert share == approx(0.03, abs=0.005)


def test_the_polars_day_agrees_with_the_simulation(tmp_path):
    folder = Logs(300).folder(tmp_path)
    logs = [folder / name / "*.parquet" for name in ("impressions", "events")]

    output = processes.run([sys.executable, CONTENDERS / "day_with_polars.py", *logs]).output

    assert read_lines(output) == approx(json.loads((folder / "truth.json").read_text()))


@pytest.mark.parametrize("case", ["eval-all-relevant", "dicts-small", "night"])
def test_rankwh_agrees_with_its_peer_or_with_the_simulation(tmp_path, monkeypatch, case):
    monkeypatch.setattr(Peer, "python", lambda peer, parent: Path(sys.executable))

    outcome = CASES[case](Bench(tmp_path, scale=0.001, most_runs=1))

    assert [timing.verdict for timing in outcome.timings] == ["equal", "equal"]
