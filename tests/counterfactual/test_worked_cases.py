"""Small logs, with every figure worked out by hand."""

import csv
import json
import shutil
from math import log2

import duckdb
import pytest
from pytest import approx

import rankwh
from rankwh.package.rendering import Package
from rankwh.settings.bias import Bias
from support.manual import example
from support.places import public_data
from support.project import DAY, Project, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

CURVE = "curve = [8, 4, 2, 1]"
ITEMS = "item_id,stars,code\na,1,007\nb,2,008\nc,10,009\nd,,010\n"


def shop(project):
    """Ann buys c, shown third. Bob clicks a at the top, and b in a list that skips position 2."""
    impressions = [
        *shown("1", "abc", user_id="ann-1234", query="hats"),
        *shown("2", "abd", user_id="bob", query="hats"),
        *shown("3", "a", user_id="bob", query="2"),
        *shown("3", "bc", start=3, user_id="bob", query="2"),
    ]
    events = [event("click", "c", "1"), event("purchase", "c", "1", value=30), event("click", "a", "2")]
    events.append(event("click", "b", "3"))
    project.write("items.csv", ITEMS)
    project.logs(impressions, events, 'attributes = ["stars", "code"]', bias=CURVE, items='path = "items.csv"').build()
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return shop(Project(tmp_path_factory.mktemp("worked")))


def replay(project, run=None, day=DAY, **options):
    return rankwh.replay(run, day, config=project.config, **options)


def clicked(rows, is_clicked):
    return [row | {"click": int(is_clicked(row))} for row in rows]


def two_lengths():
    """Lists of one item are always clicked, and say nothing of position 2."""
    for n in range(100):
        yield from shown(f"one{n}", "a", model="mix", click=1)
    for n in range(200):
        yield from clicked(shown(n, "ab" if n % 2 else "ba", model="mix"), lambda row, n=n: n < 120 / row["position"])


def two_rankers():
    """They differ only in their first two items."""
    for model, items in (("old", "abcd"), ("new", "bacd")):
        for n in range(60):
            rows = shown(f"{model}{n}", items, model=model, query="hats")
            yield from clicked(rows, lambda row, n=n: n % (2 * row["position"]) == 0)


def two_pages():
    """The first page has positions 1, 3 and 4, and only those who click nothing go on. Its length, 3, is the limit."""
    for n in range(100):
        rows = [row for row in shown(n, "a?bc" if n % 2 else "a?bcdef", query="hats") if row["item_id"] != "?"]
        yield from clicked(rows, lambda row, n=n: n % 2 and row["item_id"] == "b")


CASES = {
    "repeat": clicked(shown("1", "abacad"), lambda row: row["position"] in (1, 2, 4, 6)),
    "ties": clicked(shown("1", "abcd", query="hats") + shown("2", "cbad", query="hats"), lambda r: r["item_id"] == "a"),
    "no top": shown("1", "ab", start=2, click=1),
    "lengths": two_lengths(),
    "rankers": two_rankers(),
    "pages": two_pages(),
}
ON = {name: at(24 * nth).date() for nth, name in enumerate(CASES)}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """A day for each case, and no logs."""
    rows = [row | {"ts": f"{ON[name]} 09:00"} for name, own in CASES.items() for row in own]
    project = Project(tmp_path_factory.mktemp("cases")).logs(rows, bias="exponent = 1")
    project.build(min(ON.values()), max(ON.values()))
    (project.folder / "impressions.csv").unlink()
    return project


def bias(project, case, **source):
    return rankwh.bias(
        ON[case], config=rankwh.load_settings(project.config).model_copy(update={"bias": Bias(**source)})
    )


def test_a_score_moves_each_click_by_the_ratio_of_propensities(built):
    """c goes from 3 to 1, and a from 1 to 2, as d has no stars. In request 3, b keeps the second filled position."""
    clicks, dcg, revenue = rows = replay(built, score="stars")
    assert (clicks["logged"], clicks["replayed"]) == approx((3 / 3, (4 + 1 / 2 + 1) / 3))
    assert (revenue["logged"], revenue["replayed"]) == approx((30 / 3, 30 * 4 / 3))
    assert dcg["logged"] == approx((3 * 4 / log2(4) + 1 + 4 / log2(4)) / 3)
    assert dcg["replayed"] == approx((3 * 4 + 1 / log2(3) + 4 / log2(4)) / 3)
    assert (clicks["largest_weight"], clicks["effective_clicks"]) == approx((4, 5.5**2 / (16 + 1 / 4 + 1)))
    assert [row["result"] for row in rows] == ["unclear"] * 3
    # Ann gains 3 in one request, and Bob loses 1/2 in two. Student's 97.5% point for one degree of freedom is 12.706.
    # Each is 13/6 off the mean, and that square is divided by the share of the requests that are the other's.
    error = ((13 / 6) ** 2 / (2 / 3) + (13 / 6) ** 2 / (1 / 3)) ** 0.5 / 3
    assert clicks["ci_high"] - clicks["difference"] == approx(12.706 * error, rel=1e-4)


def test_the_logged_order_makes_no_difference_at_all(built, tmp_path):
    rankwh.judgments(DAY, lists=True, out=tmp_path / "lists.parquet", config=built.config)
    duckdb.connect().sql(
        f"copy (select *, -logged_position as score from '{tmp_path}/lists.parquet') to '{tmp_path}/scored.csv'"
    )
    rows = replay(built, [built.folder / "impressions.csv", tmp_path / "scored.csv"], score=["-position", "1"])
    assert len(rows) == 12
    assert {(row["difference"], row["ci_low"], row["ci_high"], row["unlogged"]) for row in rows} == {(0, 0, 0, 0)}


@pytest.mark.parametrize("rerank", [False, True])
def test_the_logged_order_makes_no_difference_when_a_list_repeats_an_item(cases, project, rerank):
    rows = shown("1", "abacad")
    runs = [
        project.write("twice.csv", rows * 2),
        project.write(
            "scores.csv", [{"request_id": 1, "item_id": r["item_id"], "score": -r["position"]} for r in rows]
        ),
    ]
    if rerank:
        runs.append(project.write("equal.csv", [{"request_id": 1, "item_id": item, "score": 1} for item in "abacad"]))
    found = [row for row in replay(cases, runs, rerank=rerank) if row["metric"] != "revenue"]
    assert {(row["difference"], row["unlogged"]) for row in found} == {(0, 0)}
    # A run that names a once has no place for its copies, so c goes from 4 to 3, and d from 6 to 4.
    assert replay(cases, {"1": list("abcd")}, rerank=rerank)[0]["replayed"] == approx(1 + 1 + 4 / 3 + 6 / 4)


@pytest.mark.parametrize("rerank", [False, True])
def test_equal_scores_keep_the_order_of_each_logged_list(cases, rerank):
    """d goes to the top of both lists, so a goes from 1 to 2 in one, and from 3 to 4 in the other. x is left over."""
    run = {"hats": {"d": 2, "a": 1, "b": 1, "c": 1, "x": 1, "0": 1}}
    found = replay(cases, run, ON["ties"], rerank=rerank, score="item_id = 'd'")
    assert [(row["replayed"], row["unlogged"]) for row in found[::3]] == [approx(((1 / 2 + 3 / 4) / 2, 0))] * 2


def test_the_dbt_macro_places_equal_scores_and_repeated_rows_alike():
    """As above, but n is new and takes the top. So a goes from 1 to 3 in one list, and off the end of the other."""
    macro = Package().macros.replay("logs", "run", exponent=1, key="query", user_id=None, grade=None)
    [row] = (
        duckdb.connect()
        .sql(f"""
        with logs as (
            select request_id, 'hats' as query, position, items[position] as item_id, item_id = 'a' as clicked
            from (values (1, 'abcd'), (2, 'cbad')) as lists (request_id, items), range(1, 5) as slots (position)
        ),
        run as (select 'hats' as query, unnest(split('nddabc0', '')) as item_id, unnest([3, 2, 2, 1, 1, 1, 1]) as score)
        select replayed, unlogged from ({macro})""")
        .fetchall()
    )
    assert row == approx(((1 / 3 + 0) / 2, 1 / (1 + 1 / 2 + 1 / 3 + 1 / 4)))


def test_a_run_by_query_shows_its_own_items_unless_it_reranks(built):
    """Of its three positions, x takes the first in both lists, and c the second in one that lacked it."""
    run = {"hats": ["x", "c", "b", "a"]}
    [clicks, *_] = rows = replay(built, run)
    assert (clicks["requests"], clicks["logged"], clicks["replayed"]) == (2, 1, approx((2 + 0) / 2))
    assert clicks["unlogged"] == approx((8 + 8 + 4) / (2 * 14))
    assert "lower bounds" in rows.notes[-2]
    [clicks, *_] = replay(built, run, rerank=True)
    assert (clicks["replayed"], clicks["unlogged"]) == approx(((4 + 1 / 2) / 2, 0))


@pytest.mark.parametrize(
    ("run", "options", "cause"),
    [
        ("request_id,item_id,score\n9,a,1\n", {}, "no request in common.*'9'.*'1', '2', '3'"),
        ("request_id,item_id,score\n1,a,1\n1,b,NaN\n", {}, "line 3.*score"),
        ("request_id,item_id,rank\n1,a,1\n1,b,1\n", {}, "two items at position 1 of '1': 'a' and 'b'"),
        ("request_id,item_id,rank\n1,A,1\n1,B,2\n", {}, "no item in common.*'A', 'B'"),
        ("query_id,item_id,rank\n2,a,1\n", {}, "--key request_id or --key query"),
        (None, {"score": "'NaN'::double * stars"}, "NaN at position 1 of request '1'"),
        (None, {"score": "start"}, "Did you mean 'stars'"),
        (None, {"score": "item_id"}, "Could not convert string 'a'"),
        (None, {"score": "try_cast(item_id as double)"}, "gives no item a number"),
        (None, {"score": "stars", "model": "v9"}, "no model of that name"),
        (None, {}, "a candidate"),
    ],
)
def test_a_bad_candidate_is_refused_with_its_cause(built, project, run, options, cause):
    with pytest.raises(rankwh.InputError, match=cause):
        replay(built, run and project.write("run.csv", run), **options)


def test_the_command_takes_a_trec_run_whose_key_is_named(built, project):
    run = project.write("run.txt", "2 Q0 b 1 0.9 r\n2 Q0 a 2 0.1 r\n")
    result = built.run("replay", run, "--date", DAY, "--key", "query", "--format", "json")
    assert json.loads(result.stdout)[0]["replayed"] == 4
    assert "fills only 67%" in result.stderr


def test_judgments_are_gain_for_each_look_and_eval_reads_them(built, project):
    printed = built.run("judgments", "--date", DAY, "--prior", 0, "--format", "csv").stdout
    assert printed.splitlines() == [
        "query,item_id,grade,impressions",
        *("2,b,4.0,1", "2,a,0.0,1", "2,c,0.0,1"),
        *("hats,c,12.0,1", "hats,a,0.5,2", "hats,b,0.0,2", "hats,d,0.0,1"),
    ]
    [row] = rankwh.evaluate({"hats": ["a", "c"], "2": ["b"]}, project.write("judgments.csv", printed), "dcg")
    assert row["value"] == approx((0.5 + 12 / log2(3) + 4) / 2)


def test_an_export_has_numbers_for_training_and_no_forgotten_user(built, project):
    shutil.copytree(built.folder, project.folder, dirs_exist_ok=True)
    rankwh.forget("ann-1234", config=project.config)
    rows = rankwh.judgments(DAY, lists=True, config=project.config)
    assert {name: rows[2][name] for name in rows.columns[1:]} == {
        "request_id": "1",
        "user_id": None,
        "logged_model": "default",
        "query": None,
        "item_id": "c",
        "logged_position": 3,
        "stars": 10,
        "code": "009",
        "clicked": True,
        "grade": 3,
        "propensity": 1 / 4,
    }
    grades = rankwh.judgments(DAY, config=project.config)
    assert [(row["item_id"], row["impressions"]) for row in grades if row["query"] == "hats"] == [
        (item, 1) for item in "adb"
    ]


def test_a_request_id_that_names_a_forgotten_user_is_exported_under_its_new_id(project):
    rows = [row for user in ("ann-1234", "bob") for row in shown(f"{user}/1", "ab", user_id=user, query=user, click=1)]
    project.logs(rows).build()
    rankwh.forget("ann-1234", config=project.config)
    exported = rankwh.judgments(DAY, lists=True, config=project.config)
    assert [(row["request_id"][:10], row["propensity"]) for row in exported[::2]] == [
        ("bob/1", None),
        ("forgotten-", None),
    ]
    assert len(exported) == 4 and "ann" not in str([*exported])


def test_forced_days_stay_out_and_what_was_never_logged_is_null(project):
    sound = [row | {"grade": row["position"] - 1} for row in shown("r", "ab")]
    damaged = [row | {"grade": 1} for row in [*shown("s", "ab", at(33)), *shown("t", [None], at(33))]]
    project.logs(sound + damaged, bias="exponent = 1")
    rankwh.metrics(DAY, "2023-07-16", force=True, config=project.config)
    clicks, dcg, revenue = rows = rankwh.replay(None, DAY, "2023-07-16", score="position", config=project.config)
    assert (dcg["requests"], dcg["logged"], dcg["replayed"]) == approx((1, 2 / log2(3), 2))
    assert {row[name] for row in (clicks, revenue) for name in ("logged", "difference", "result")} == {None}
    assert rows.notes[0].startswith("2023-07-16 is doubtful, and is left out")

    project.settings(project.config.read_text().replace("exponent = 1", "curve = [1]"))
    with pytest.raises(rankwh.InputError, match="curve ends at position 1, but 50%"):
        replay(project, score="position")
    project.settings(project.config.read_text().replace("curve =", "exponent = 0\ncurve ="))
    with pytest.raises(rankwh.InputError, match="curve and exponent each give a curve"):
        replay(project, score="position")


def test_shuffled_lists_are_compared_at_equal_length_from_the_warehouse_alone(cases):
    found = bias(cases, "lengths", shuffled="mix")
    assert [row["propensity"] for row in found] == approx([1, 60 / 120])
    assert found[1]["ci_low"] < 1 / 2 < found[1]["ci_high"] < 1


def test_the_command_gives_a_stated_curve_as_exact(built):
    found = json.loads(built.run("bias", "--date", DAY, "--format", "json").stdout)
    assert [(row["ci_low"], row["propensity"], row["ci_high"]) for row in found] == [(2**-n,) * 3 for n in range(4)]


def test_harvesting_needs_clicked_items_that_link_each_position_to_the_top(cases):
    with pytest.raises(rankwh.InputError, match="between the top and these positions: 3, 4"):
        bias(cases, "rankers", harvest=True)


def test_expedia_has_a_shuffled_arm_whose_lists_skip_positions(project):
    (project.folder / "expedia_logs.csv.gz").symlink_to(public_data("expedia") / "expedia_logs.csv.gz")
    recipe = example("docs/recipes.md", "expedia_logs")
    days = ("2013-05-26", "2013-06-30")
    project.settings(f'attributes = ["price_usd"]\n{recipe}\n[bias]\nshuffled = "random"').build(*days)
    curve = rankwh.bias(*days, config=project.config)
    # A power law fitted to more of the contest's shuffled searches has an exponent of 0.49.
    assert curve[19]["ci_low"] < 20**-0.49 < curve[19]["ci_high"] < 1
    rows = rankwh.replay(
        project.folder / "expedia_logs.csv.gz",
        *days,
        score="-price_usd",
        config=project.config,
        columns={"query_id": "srch_id", "item_id": "prop_id", "position": "position"},
    )
    assert [row["difference"] for row in rows[:3]] == [0, 0, None]
    assert rows[3]["ci_low"] < rows[3]["difference"] < rows[3]["ci_high"]


def test_an_export_as_csv_reads_back_the_same_and_stays_text_in_spreadsheets(project):
    texts = ["-x", "'-x", "''-x", "=1+1", "+44", "@me", "\tx", "\ry", "a\rb", "'tis", "-é"]
    rows = [row for text in texts for row in shown(text, texts, query=text, click=1)]
    project.write("impressions.parquet", rows)
    logs = '[impressions]\npath = "impressions.parquet"\n[bias]\nexponent = 0\n'
    project.settings(logs).build()

    def exported(*options):
        return project.run("judgments", "--date", DAY, "--format", "csv", *options).stdout_bytes

    judged = project.write("judgments.csv", exported())
    with judged.open(encoding="utf-8", newline="") as stream:
        assert not [cell for row in csv.reader(stream) for cell in row if cell[0] in "-=+@\t\r"]
    [row] = rankwh.evaluate(dict.fromkeys(texts, texts), judged, "recall")
    assert (row["value"], row["queries"]) == (1, len(texts))

    run = project.write("lists.csv", exported("--lists"))
    [clicks, *_] = replay(project, run, key="request_id", columns={"position": "logged_position"})
    assert (clicks["difference"], clicks["unlogged"], clicks["requests"]) == (0, 0, len(texts))

    project.settings(logs + '[judgments]\npath = "judgments.csv"').build()
    graded = project.query("select count(*) as items from request_items where grade = 1 and position is not null")
    assert graded[0]["items"] == len(texts) ** 2


def test_spaces_around_a_query_are_no_part_of_it_in_any_format(project):
    queries = ["shoes", "shoes ", "\u3000shoes", "red\u00a0hats ", "  ", "null "]
    rows = [row for n, query in enumerate(queries) for row in shown(f"r{n}", "a", query=query, click=1)]
    project.write("impressions.parquet", rows)
    project.settings('[impressions]\npath = "impressions.parquet"\n[bias]\nexponent = 1').build()
    found = rankwh.judgments(DAY, config=project.config)
    assert [(row["query"], row["impressions"]) for row in found] == [("red hats", 1), ("shoes", 3)]
    [clicks, *_] = replay(project, {"shoes ": ["a"], "red\u00a0hats ": ["a"]})
    assert (clicks["requests"], clicks["difference"]) == (4, 0)


@pytest.mark.parametrize("source", [{"shuffled": "default"}, {"harvest": True}])
def test_lists_that_never_fill_position_one_are_told_to_count_from_their_first(cases, source):
    with pytest.raises(rankwh.InputError, match=r"(?s)first position that is logged is 2.*subtract 1 from position"):
        bias(cases, "no top", **source)


def test_a_first_page_that_skips_a_position_keeps_its_gap(cases):
    [clicks, *_] = found = replay(cases, {"hats": list("bacdef")}, ON["pages"])
    assert (clicks["logged"], clicks["replayed"], clicks["unlogged"]) == approx((1 / 2, 3 / 2, 0))
    assert "Only positions 1 to 3" in found.notes[0] and "fills only" not in found.notes[-2]
