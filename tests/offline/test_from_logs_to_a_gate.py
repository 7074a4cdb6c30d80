"""`rankwh pool`, and docs/labels.md as a reader follows it. The logs, the runs and all the labels are simulated."""

import random
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from pytest import approx

import rankwh
from rankwh.cli import main
from rankwh.reference import ndcg
from rankwh.reference.labels import drawn_queries, lot
from support.manual import assert_shows, examples
from support.project import DAY, Project, event, shown

PAGE = "docs/labels.md"
COLOURS = ["red", "blue", "green", "black", "white", "grey", "pink", "brown", "gold", "navy"]
THINGS = ["rug", "lamp", "sofa", "desk", "vase", "chair", "shelf", "clock", "bed", "stool", "bench", "mirror"]
TRAFFIC = {query: 1 + 20 // nth for nth, query in enumerate((f"{c} {t}" for t in THINGS for c in COLOURS), 1)}
ITEMS = [f"item-{n}" for n in range(40)]


def truth(query, item):
    return max(int(6 * lot(f"truth {query} {item}")) - 2, 0)


def is_wordy(item):
    """The model likes such items too well, and the candidate puts them first."""
    return ITEMS.index(item) % 3 == 0


def ask_model(query, title):
    item = title.replace("Product ", "item-")
    return min(truth(query, item) + is_wordy(item) + (lot(f"model {query} {item}") < 0.1), 3)


def ranking(query, liking):
    def score(item):
        return truth(query, item) + liking * is_wordy(item) + 4 * lot(f"rank {query} {item}")

    return sorted(ITEMS, key=score, reverse=True)[:10]


RUNS = {name: {query: ranking(query, liking) for query in TRAFFIC} for name, liking in [("main", 0), ("candidate", 2)]}


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    site = Project(tmp_path_factory.mktemp("labels"))
    requests = {f"{query} {n}": query for query, count in TRAFFIC.items() for n in range(count)}
    rows = [
        row
        for request, query in requests.items()
        for row in shown(request, RUNS["main"][query], query=query, kind=query.split()[1])
    ]
    clicks = [event("click", RUNS["main"][query][0], request) for request, query in requests.items()]
    site.write("items.csv", [{"item_id": item, "title": item.replace("item-", "Product ")} for item in ITEMS])
    site.logs(rows, clicks, 'dimensions = ["kind"]', items='path = "items.csv"').build()
    for name, run in RUNS.items():
        lists = (enumerate(items, 1) for items in run.values())
        site.write(
            f"{name}.csv",
            [
                {"query": q, "item_id": item, "rank": at}
                for q, each in zip(run, lists, strict=True)
                for at, item in each
            ],
        )
    return site


def pairs(rows):
    return {(row["query"], row["item_id"]) for row in rows}


def test_a_pool_has_the_unjudged_tops_of_the_drawn_queries(site):
    drawn = drawn_queries(TRAFFIC, 30)
    judged = {query: {items[0]: 0} for query, items in RUNS["main"].items()}
    rows = rankwh.pool(DAY, queries=30, runs=RUNS["candidate"], depth=3, judgments=judged, config=site.config)

    tops = {(query, item) for run in RUNS.values() for query in drawn for item in run[query][:3]}
    assert pairs(rows) == {(query, item) for query, item in tops if item not in judged[query]}
    assert len(rows) == len(pairs(rows))
    assert {row["query"]: row["query_weight"] for row in rows} == approx(drawn, abs=0.005)
    assert all(row["title"] == row["item_id"].replace("item-", "Product ") for row in rows)


def test_a_pool_of_every_chosen_query_weighs_each_by_its_requests(site):
    rows = rankwh.pool(DAY, queries=99, depth=1, where="kind = 'rug'", config=site.config)
    assert {row["query"]: row["query_weight"] for row in rows} == {q: n for q, n in TRAFFIC.items() if "rug" in q}


def test_the_weights_of_a_draw_estimate_the_traffic_without_bias():
    draws = [drawn_queries({f"{trial}:{q}": n for q, n in TRAFFIC.items()}, 20) for trial in range(200)]
    of_rugs = [sum(weight for query, weight in draw.items() if "rug" in query) for draw in draws]
    assert np.mean([sum(draw.values()) for draw in draws]) == approx(sum(TRAFFIC.values()), rel=0.04)
    assert np.mean(of_rugs) == approx(sum(n for query, n in TRAFFIC.items() if "rug" in query), rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"queries": 0}, "--queries is a whole number from 1 up"),
        ({"queries": 5, "runs": {"7": ["a"]}}, "Its ids must be the queries' text"),
        ({"queries": 5, "where": "kind = 'none'"}, "that meets --where has a query"),
        ({"queries": 5, "surface": "home"}, "the settings have no surfaces"),
    ],
)
def test_a_pool_that_cannot_be_drawn_says_why(site, options, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.pool(DAY, config=site.config, **options)


def test_a_pool_keeps_to_its_surface_and_leaves_out_the_judgments_as_they_are_now(project, no_catalog):
    rows = shown("r1", "ab", query="rug", surface="search") + shown("r2", "cd", query="rug", surface="ads")
    rows += [row for n in range(11) for row in shown(f"p{n}", [f"x{n}"], query="for me", surface="search")]
    project.write("labels.csv", "query,item_id,grade\nrug,c,1\n")
    project.logs(rows, settings="[surfaces.search]", judgments='path = "labels.csv"').build()
    project.write("labels.csv", "query,item_id,grade\nrug,c,1\nrug,a,0\n")

    found = rankwh.pool(DAY, queries=5, surface="search", config=project.config)
    assert pairs(found) == {("rug", "b"), *(("for me", f"x{n}") for n in range(11))}
    found = rankwh.pool(DAY, queries=5, depth=1, surface="search", config=project.config)
    assert len(found) == 10 and "only the 10 items that were shown most often" in " ".join(found.notes)


def shell(line):
    """A command's exit code and output, which also goes to the file after a >."""
    command, *target = line.split(" > ")
    program, *words = shlex.split(command)
    if program != "rankwh":
        return 0, subprocess.check_output([program, *words], text=True)
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    for name in target:
        Path(name).write_text(done.stdout)
    return done.exit_code, "" if target else done.stdout


def follow(session):
    for command, output in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", session):
        code, printed = shell(command)
        assert code == 0
        assert_shows(output, printed)


def label_as_people():
    draw, asked = random.Random(0), pandas.read_csv("for_people.csv")
    grades = np.array(list(map(truth, asked["query"], asked["item_id"])))
    slips = np.array(draw.choices([0, -1, 1], [8, 1, 1], k=len(asked)))
    both = [asked.assign(rater="ann", grade=grades), asked.assign(rater="bob", grade=np.clip(grades + slips, 0, 3))]
    pandas.concat(both).to_csv("people.csv", index=False)


def test_the_page(site, reader):
    reader.chdir(site.folder)
    pooling, *sessions = examples(PAGE, "console")
    follow(pooling)
    reader.names["ask_model"] = ask_model
    reader.python(*examples(PAGE, "python"))
    label_as_people()
    for session in sessions:
        follow(session)

    def true_ndcg(run, query):
        pooled = {item for each in RUNS.values() for item in each[query]}
        return ndcg([truth(query, item) for item in run[query]], [truth(query, item) for item in pooled], 10)

    # The candidate is truly worse, and the model's labels alone let it pass. People's do not.
    losses = [true_ndcg(RUNS["candidate"], query) - true_ndcg(RUNS["main"], query) for query in TRAFFIC]
    assert np.average(losses, weights=list(TRAFFIC.values())) < -0.03
    assert shell("rankwh eval model.csv main.csv candidate.csv -m ndcg@10 --fail-if-worse")[0] == 0
    code, printed = shell("rankwh eval people.csv main.csv candidate.csv --model-labels model.csv --fail-if-worse")
    assert code == 1 and "The gate fails. A run is significantly worse" in printed
