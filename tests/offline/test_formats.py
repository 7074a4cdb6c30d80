"""One run and its judgments, in every form that is read."""

import gzip
import json
import math
import os
import threading

import pandas
import polars
import pyarrow
import pytest
from pytest import approx

import rankwh
from rankwh.offline.sources import named_runs

# Query 1 has grades 0, 2, 1 in the order returned; query 2 has its one relevant item first.
QRELS = "1 0 a 2\n1 0 b 1\n1 0 c 0\n2 0 d#1 1\n"
RUN = "1 Q0 c 1 0.9 tag\n1 Q0 a 2 0.5 tag\n1 Q0 b 3 -1e-3 tag\n2 Q0 d#1 1 7 tag\n"
NDCG = ((2 / math.log2(3) + 1 / 2) / (2 + 1 / math.log2(3)) + 1) / 2
AP = ((1 / 2 + 2 / 3) / 2 + 1) / 2

GRADES = {"1": {"a": 2, "b": 1, "c": 0}, "2": {"d#1": 1}}
SCORES = {"1": {"c": 0.9, "a": 0.5, "b": -0.001}, "2": {"d#1": 7}}
JUDGED_ROWS = [{"query_id": int(q), "doc_id": d, "relevance": g} for q in GRADES for d, g in GRADES[q].items()]
RUN_ROWS = [{"query_id": q, "doc_id": d, "score": s} for q in SCORES for d, s in SCORES[q].items()]

SAVED = {
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: text.replace(" ", " \t  ").replace("\n", " \n  "),
    "space after a tabbed id": lambda text: text.replace(" ", "\t").replace("a\t", "a \t"),
    "tab after a spaced id": lambda text: text.replace("a ", "a\t "),
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "two files joined": lambda text: "\ufeff" + text.replace("\n2", "\n\ufeff2"),
    "CR": lambda text: text.replace("\n", "\r"),
    "comments with other line ends": lambda text: "# one\r\n# two\n" + text.replace("\n", "\r\n", 2),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comments": lambda text: "# qid\tdocno\tscore\n" + text + "  # the end\n",
    "a line commented out": lambda text: text + "#" + text.splitlines()[0],
    "zstd": lambda text: pyarrow.compress(text.encode(), "zstd", asbytes=True),
    "gzip": lambda text: gzip.compress(text.encode()),
}
RUNS = {
    "TREC, with wrong ranks and trailing words": RUN.replace("c 1", "c 9").replace("tag", "my first run"),
    "TREC, with rank 1 throughout": RUN.replace("a 2", "a 1").replace("b 3", "b 1"),
    "TREC, with a tag for each query": RUN.replace("7 tag", "7 other"),
    "MS MARCO": "1\tb\t3\n1\ta\t2\n1\tc\t1\n2\td#1\t1\n",
    "ranx": json.dumps(SCORES, indent=2),
    "JSON lists": '{"1": ["c", "a", "b"], "2": ["d#1"], "3": []}',
    "JSON Lines": "".join(json.dumps({"meta": {"by": "me"}} | row) + "\n" for row in RUN_ROWS),
    "JSON array": json.dumps(RUN_ROWS),
    "PyTerrier": "qid,query,docid,docno,rank,score\n1,x,7,c,0,1\n1,x,8,a,1,1\n1,x,9,b,2,1\n2,y,7,d#1,0,1\n",
    "RecTools": ",user_id,item_id,score,rank\n0,1,c,.9,1\n1,1,a,.5,2\n2,1,b,.1,3\n3,2,d#1,.2,1\n",
    "spreadsheet": "My run\n\nQuery ID;Item ID;Score\n1;c;0,9\n1;a;0,5\n1;b;-0,001\n2;d#1;7\n;;\n",
    "ids saved as floats": "qid,docno,score\n1.0,c,3\n1.0,a,2\n1.0,b,1\n2.0,d#1,1\n",
    "masked with infinity": RUN.replace("-1e-3", "-inf"),
}
JUDGMENTS = {
    "BEIR": "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t1\n1\tc\t0\n2\td#1\t1\n",
    "ranx": json.dumps(GRADES),
    "ir_measures": "query_id,doc_id,relevance,iteration\n1,a,2,0\n1,b,1,0\n1,c,0,0\n2,d#1,1,0\n",
    "PyTerrier": "qid,docno,label\n1,a,2.0\n1,b,1.0\n1,c,0.0\n2,d#1,1.0\n",
    "every line twice": QRELS * 2,
}


def values(run, judgments, measures=("ndcg", "ap"), **options):
    return [row["value"] for row in rankwh.evaluate(run, judgments, measures, **options)]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_trec_files_as_people_save_them(save, saved):
    rows = rankwh.evaluate(save("run", saved(RUN)), save("qrels", saved(QRELS)), ["ndcg", "ap"])
    assert [row["value"] for row in rows] == approx([NDCG, AP])
    assert "unjudged (left out): 0." in rows.notes[1]


@pytest.mark.parametrize("text", RUNS.values(), ids=RUNS)
def test_forms_of_a_run(save, text):
    assert values(save("run", text), GRADES) == approx([NDCG, AP])


@pytest.mark.parametrize("text", JUDGMENTS.values(), ids=JUDGMENTS)
def test_forms_of_judgments(save, text):
    assert values(SCORES, save("qrels", text)) == approx([NDCG, AP])


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, polars.LazyFrame, pyarrow.Table.from_pylist])
def test_data_frames(frame):
    assert values(frame(RUN_ROWS), frame(JUDGED_ROWS)) == approx([NDCG, AP])


def test_dicts_whose_ids_are_numbers():
    assert values({1: ["c", "a", "b"], 2.0: ["d#1"]}, GRADES) == approx([NDCG, AP])


def test_a_folder_of_parquet_parts(save, tmp_path):
    save("run/_SUCCESS", "")
    polars.DataFrame(RUN_ROWS[:2]).write_parquet(tmp_path / "run" / "part-0.parquet")
    polars.DataFrame(RUN_ROWS[2:]).write_parquet(tmp_path / "run" / "part-1.parquet")
    assert values("run", GRADES) == approx([NDCG, AP])


def test_a_pipe_and_standard_input(command, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[QRELS], daemon=True).start()
    done = command(pipe, "-", "-m", "ap", "--format", "json", input=RUN)
    assert json.loads(done.stdout)[0]["value"] == approx(AP)


def test_a_named_encoding(save):
    run = save("run", RUN.replace(" a ", " 鞋\u3000子 ").encode("gbk"))
    qrels = save("qrels", JUDGMENTS["BEIR"].replace("\ta\t", "\t鞋\u3000子\t").encode("gbk"))
    assert values(run, qrels, encoding="gbk") == approx([NDCG, AP])


def test_judgments_without_a_grade_have_grade_one(save):
    rows = "1,a,5,2023-07-01\n1,a,2,2023-07-02\n1,b,1,2023-07-01\n2,d#1,1,2023-07-01\n"
    interactions = save("test.csv", "user_id,item_id,weight,datetime\n" + rows)
    dcg = (1 / math.log2(3) + 1 / 2 + 1) / 2
    assert values(SCORES, interactions, "dcg") == approx([dcg])
    pairs = [{"qid": row["query_id"], "docno": row["doc_id"]} for row in JUDGED_ROWS if row["relevance"]]
    assert values(SCORES, save("pairs.json", json.dumps(pairs)), "dcg") == approx([dcg])
    assert values(SCORES, {"1": {"a", "b"}, "2": ["d#1"]}, "dcg") == approx([dcg])


def test_interactions_without_a_grade_keep_their_weights(save):
    interactions = save("test.csv", "user_id,item_id,weight\n1,a,1\n1,b,10\n")
    assert values({1: ["a", "b"]}, interactions, "weighted_ap(norm=none)") == approx([(1 / 1 + 11 / 2) / 11])


def test_columns_by_other_names(save):
    judgments = save("j.csv", "search,sku,bought\n1,a,True\n1,b,True\n1,c,False\n2,d#1,True\n")
    columns = {"query_id": "search", "item_id": "sku", "grade": "bought"}
    assert values(save("run", RUNS["RecTools"]), judgments, "ap", columns=columns) == approx([AP])


def test_naming_the_score_orders_by_it_in_place_of_the_rank(save):
    run = save("run.csv", "qid,docno,rank,rerank\n1,b,1,0.1\n1,a,2,0.5\n1,c,3,0.9\n2,d#1,1,1\n")
    assert values(run, GRADES, columns={"score": "rerank"}) == approx([NDCG, AP])


def test_positions_keep_their_gaps(save):
    assert values(save("run.csv", "qid,docno,position\n1,a,4\n"), {"1": ["a"]}, "rr") == [1 / 4]


def test_an_integer_id_meets_its_text_and_no_other():
    run = polars.DataFrame({"query_id": [1, 1], "item_id": [7, 8], "rank": [1, 2]})
    assert values(run, {"1": ["007", "8"]}, "rr") == [1 / 2]


def test_tied_integer_ids_are_ordered_as_text():
    run = polars.DataFrame({"query_id": [1, 1], "item_id": [10, 9], "score": [1.0, 1.0]})
    judgments = polars.DataFrame({"query_id": [1], "item_id": [10]})
    assert values(run, judgments, "rr") == values(run, judgments, "rr@5") == [1 / 2]


def test_scores_keep_all_64_bits(save):
    run = save("run", "1 Q0 a 1 1.0000000002 t\n1 Q0 b 2 1.0000000001 t\n")
    assert values(run, {"1": ["a"]}, "rr") == [1]


def test_ids_and_names_stay_text(save):
    odd = "it's \"a\", b\n'); --\r"
    judgments = save("o'brien [1].json", json.dumps({odd: {odd: 1, "\t": 1}}))
    [row] = rankwh.evaluate({odd: ["x", odd]}, judgments, "ap", per_query=True)
    assert (row["query_id"], row["value"]) == (odd, 1 / 4)


def test_a_delta_table_gives_its_current_rows(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(tmp_path / "run", pyarrow.Table.from_pylist([RUN_ROWS[1] | {"score": 99.0}]))
    deltalake.write_deltalake(tmp_path / "run", pyarrow.Table.from_pylist(RUN_ROWS), mode="overwrite")
    assert values(tmp_path / "run", GRADES) == approx([NDCG, AP])


def test_a_run_is_named_without_the_password_in_its_address():
    names = named_runs(["sftp://ann:secret@127.0.0.1/old/run", "sftp://ann:secret@127.0.0.1/new/run"])
    assert len(names) == 2 and "secret" not in "".join(names)
