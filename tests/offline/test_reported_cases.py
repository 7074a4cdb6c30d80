"""Shapes and traps that users of other tools have reported, each with its right value. The data is made up."""

import json
from math import log2

import pandas
import polars
import pytest
from pytest import approx

import rankwh

SECOND = 1 / log2(3)
# Gains of 0, 0.1 and 1, in that order.
WORST_OF_ESCI = (0.1 * SECOND + 1 / 2) / (1 + 0.1 * SECOND)
ESCI = "example_id,query,query_id,product_id,esci_label,small_version\n1,rug,4,x,E,1\n2,rug,4,y,I,1\n3,rug,4,z,s,1\n"


@pytest.fixture
def value(save, command):
    def run(judgments, results, *options):
        done = command(save("judgments", judgments), save("run", results), *options, "--format", "json")
        assert done.exit_code == 0, done.output
        run.notes = done.stderr
        return json.loads(done.stdout)[0]["value"]

    return run


def test_word_labels_need_their_grades(value, command):
    run = "query_id,product_id,rank\n4,y,1\n4,z,2\n4,x,3\n"
    assert value(ESCI, run, "-m", "ndcg", "--grades", "E=1, S=0.1, C=0.01, I=0") == approx(WORST_OF_ESCI)
    refused, partial = command("judgments", "run"), command("judgments", "run", "--grades", "E=1,I=0")
    assert refused.exit_code == partial.exit_code == 2
    assert "--grades 'E=1,S=0.1,C=0.01,I=0'" in refused.stderr and "The column holds: E, I, s." in refused.stderr
    assert "line 4: the grade 's' is not in --grades" in partial.stderr


def test_a_gain_is_a_grade_unless_every_row_is_said_to_be_relevant(value):
    files = "qid,docno,gain\n4,x,1\n4,y,0\n4,z,0.1\n", '{"4": ["y", "z", "x"]}'
    assert value(*files, "-m", "ndcg") == approx(WORST_OF_ESCI)
    assert value(*files, "-m", "ndcg", "--column", "grade=1") == 1


@pytest.mark.parametrize(
    "run", ["4 Q0 y 1 9 t\n4 Q0 new 2 8 t\n4 Q0 z 3 7 t\n4 Q0 x 4 6 t\n", "4\ty\t1\n4\tnew\t2\n4\tz\t3\n4\tx\t4\n"]
)
def test_escis_official_scoring_maps_numbers_and_drops_the_unjudged(value, run):
    options = "-m", "ndcg@3", "--grades", "1=0,3=0.1,4=1", "--judged-only"
    assert value("4 0 x 4\n4 0 y 1\n4 0 z 3\n", run, *options) == approx(WORST_OF_ESCI)


def test_a_run_with_nothing_judged_is_left_with_nothing(value):
    assert value("4 0 x 1\n", "4 Q0 y 1 9 t\n", "--judged-only") == 0


def test_an_empty_rating_is_no_judgment(value):
    ratings = 'query,docid,rating\n"rug, red",x,3\n"rug, red",y,1\n"rug, red",z,\nlamp,,\n'
    run = '{"rug, red": ["y", "x", "z"]}'
    assert value(ratings, run) == approx((1 + 3 * SECOND) / (3 + SECOND))
    assert "Rows with an empty grade (not judged): 2." in value.notes
    for judgments in (
        pandas.read_csv("judgments"),
        {"rug, red": {"x": 3, "y": 1, "z": pandas.NA}, "lamp": {"x": None}},
    ):
        assert rankwh.evaluate("run", judgments, "judged")[0]["value"] == approx(2 / 3)


def test_a_query_that_finds_itself_is_noted_and_can_be_dropped(value):
    files = "query-id\tcorpus-id\tscore\ns\tx\t1\nt\ty\t1\n", '{"s": {"s": 9, "x": 8, "y": 1}, "t": {"t": 9, "y": 7}}'
    assert value(*files) == approx(SECOND)
    assert "add --drop-self-hits" in value.notes
    assert value(*files, "--drop-self-hits", "-m", "ndcg@1") == 1
    assert "add --drop-self-hits" not in value.notes


@pytest.mark.parametrize(
    "judgments",
    [
        "# qid:4: rug*1\n\n5\tqid:4\t # x\trug\n1\tqid:4\t # y\trug\n",
        "5 qid:4 1:0.5 2:0 #docid = x inc = 1\n1 qid:4 1:0.1 2:1 #docid = y inc = 1\n",
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n4\tx\t5\t881250949\n4\ty\t1\t881250950\n",
        '{"name": "Rugs", "judgmentRatings": [{"query": "4", "ratings": '
        '[{"docId": "x", "rating": "5.000"}, {"docId": "y", "rating": "1.000"}]}]}',
        '{"took": 3, "hits": {"hits": [{"_source": {"judgmentRatings": [{"query": "4", "ratings": '
        '[{"docId": "x", "rating": "5"}, {"docId": "y", "rating": "1"}]}]}}]}}',
        '{"qid": 4, "doc_ids": ["x", "y"], "relevance": [5, 1]}\n',
    ],
    ids=["RankLib", "LETOR", "RecBole", "Workbench", "Workbench's response", "lists side by side"],
)
def test_other_tools_judgments(value, judgments):
    assert value(judgments, "user_id,item_id,rank\n4,y,1\n4,x,2\n") == approx((1 + 5 * SECOND) / (5 + SECOND))


@pytest.mark.parametrize(
    "run",
    [
        "customer_id,prediction\nann,07 08 09\nbob,08 07 09\ncat,\n",
        "user_id,item_id\nann,\"['07', '08']\"\nbob,['08']\n",
        '{"user": "ann", "items": ["08", "07"], "score": [1, 2]}\n{"user": "bob", "items": ["08"], "score": [1]}\n',
    ],
)
def test_a_list_in_each_row(value, run):
    assert (
        value("customer_id,article_id,price\nann,08,0.05\nbob,08,0.03\n", run, "-m", "ap(norm=min)@12")
        == (1 / 2 + 1) / 2
    )


def test_frames_with_a_list_in_each_row():
    run = polars.DataFrame({"user_id": [1, 2, 3], "recommendations": [[7, 8], [8], []]})
    truth = pandas.DataFrame({"user_id": [1, 2], "relevant": [[8], [8, 9]]})
    assert rankwh.evaluate(run, truth, "ap")[0]["value"] == (1 / 2 + 1 / 2) / 2


def test_a_position_and_a_score_that_disagree_need_a_choice():
    run = pandas.DataFrame({"query_id": "q", "item_id": ["x", "y"], "position": [1, 2], "score": [0.2, 0.7]})

    def rr(table, **columns):
        return rankwh.evaluate(table, {"q": ["y"]}, "rr", columns=columns)[0]["value"]

    with pytest.raises(rankwh.InputError, match=r"(?s)two orders.*--column score=score.*--column position=position"):
        rr(run)
    assert (rr(run, position="position"), rr(run, score="score")) == (1 / 2, 1)
    assert rr(run.rename(columns={"score": "review_score"})) == 1 / 2
    assert rr(run.assign(score=[0.7, 0.2])[::-1]) == rr(run.assign(score=[None, 0.2])) == 1 / 2


def test_a_series_holds_numbers_by_item_or_items_in_order():
    grades = {"q": pandas.Series({"x": 3, "y": 1})}
    lists = pandas.DataFrame({"query": "q", "item": ["y", "x"]}).groupby("query")["item"]
    runs = [{"q": pandas.Series({"x": 0.1, "y": 0.9})}, dict(iter(lists)), lists.agg(list)]
    values = [row["value"] for row in rankwh.evaluate(runs, grades, "ndcg")]
    assert values == approx([(1 + 3 * SECOND) / (3 + SECOND)] * 3)


@pytest.mark.parametrize("queries", [None, ("qid:7 ", "qid:8 ")], ids=["sizes beside it", "qid"])
def test_libsvm_meets_a_score_for_each_line(value, save, command, queries):
    first, second = queries or ("", "")
    save("judgments.query", "2\n1\n")
    lines = f"0 {first}1:0.5 2:1 3:7\n2 {first}1:0.1 2:0 3:1\n1 {second}1:0.3 2:1 3:2\n"
    assert value(lines, "0.9\n-1e-3\n0.2\n", "-m", "rr") == (1 / 2 + 1) / 2
    assert "short has 2 scores, but judgments 3 rows" in command("judgments", save("short", "1\n2\n")).stderr


@pytest.mark.parametrize(("sizes", "how"), [("1\n", "fewer"), ("2\n1\n", "more")])
def test_libsvm_needs_sizes_that_add_up(save, command, sizes, how):
    save("test.query", sizes)
    assert f"add up to {how} rows" in command(save("test", "0 1:5\n1 1:3\n"), save("run", "1\n2\n")).stderr


HITS = [{"document_id": "x", "score": 0.2}, {"document_id": "y", "score": 0.9}]


@pytest.mark.parametrize(
    "hits", [HITS, [{"id": "y"}, {"id": "x"}], [{"doc_id": "x", "rank": 2}, {"doc_id": "y", "rank": 1}]]
)
def test_lists_of_objects(value, hits):
    truth = [{"document_id": "x", "relevance": 3}, {"document_id": "y", "relevance": 1}]
    expected = approx((1 + 3 * SECOND) / (3 + SECOND))
    rows = [{"qid": "empty", "results": []}, {"qid": "q", "results": hits}]
    judged = json.dumps({"qid": "q", "ground_truth": truth})
    assert value(judged, "\n".join(map(json.dumps, rows))) == expected
    assert value(json.dumps({"q": truth}), json.dumps({"q": hits})) == expected
    assert (
        rankwh.evaluate({"frame": polars.DataFrame(rows), "dict": {"q": hits}}, {"q": truth}, "ndcg")[0]["value"]
        == expected
    )


@pytest.mark.parametrize(
    ("run", "column"),
    [
        ('{"qid": "q", "prediction": "It is red.", "found": ["y", "x"]}\n', "item_id=found"),
        (json.dumps({"qid": "q", "prediction": "It is red.", "found": HITS}), "item_id=found"),
        ("qid,prediction,found\nq,It is red.,y|x\n", "item_id=found"),
        ("qid,docno,prediction,fit\nq,x,yes,0.2\nq,y,no,0.9\n", "score=fit"),
        ("qid,docno,prediction,place\nq,x,yes,2\nq,y,no,1\n", "position=place"),
    ],
)
def test_a_text_called_prediction_gives_way_to_the_named_column(value, run, column):
    assert value("q 0 x 1\n", run, "-m", "rr", "--column", column) == 1 / 2
