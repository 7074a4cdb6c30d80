"""Input that would give a wrong number gives a message instead."""

import gzip
import math
import re

import pandas
import pyarrow.parquet
import pytest

import rankwh

QRELS = "1 0 a 1\n1 0 b 0\n"
RUN = "1 Q0 a 1 2.5 t\n1 Q0 b 2 1.5 t\n"
TABLE = "qid,docno,score\n1,a,2.5\n"

BAD_RUNS = {
    RUN + "1 Q0 c 3 0.5\n": "run, line 3: it has 5 fields, not 6",
    RUN + "1 Q0 c\n" + RUN: "run, line 3: it has 3 fields, not 6",
    RUN + "1  c 3 0.5 t\n": "run, line 3: it has 5 fields, not 6",
    RUN + "\n# note\n1 Q0 c 3 NaN t\n": "run, line 5: the score 'NaN' is not a number",
    RUN + "1 Q0 c 3 nan t\n": "run, line 3: the score 'NaN' is not a number",
    RUN + "1 Q0 c 3 0,5 t\n": "score has both decimal marks: '0,5' (run, line 3)",
    RUN.encode() + b"1 Q0 caf\xe9 3 0.5 t\n": "line 3 of run is not UTF-8",
    RUN.encode("utf-16"): "--encoding",
    gzip.compress(RUN.encode() * 99)[:-9]: "run is a truncated or damaged gzip file",
    "": "run is empty",
    "# nothing\n": "run has no rows",
    "qid,docno,score\n": "run has no rows",
    "qid,items\n": "run has no rows",
    '```json\n{\n"1": {"a": 1}}\n```': "run has a line of other text above its JSON",
    "0.9\n0.4\n": "run has one number on each line, and no ids",
    '{"1": [{"id": "a", "bm25_score": 3}]}': "--column score=bm25_score",
    "1\ta\t0.93\n": "the position '0.93' is not a whole number",
    "1\ta\t17\n1\tb\t12\n": "its least rank is 12",
    RUN.replace("1 Q0", "q1 Q0"): "have no query in common: the run has 'q1', and the judgments '1'",
    QRELS: "run looks like judgments",
    "qid,docno,label\n1,a,1\n": "run looks like judgments",
    TABLE + "1,b,\n": "run, line 3: the score is missing or NaN",
    TABLE + "1,b,NaN\n": "run, line 3: the score 'NaN' is not a number",
    TABLE + ",b,1\n": "run, line 3: the query_id is missing",
    TABLE + "1,b\n": "run, line 3: fewer fields than the header",
    "qid,docno,rank\n1,a,1.5\n": "run, line 2: the position '1.5' is not a whole number",
    "qid,docno,rank\n1,a,-1\n": "the position '-1' is not a whole number from 0 up",
    "qid,docno,rank\n1,a,1\n1,b,70\n1,c,70\n": "run has two items at position 70 of query '1': 'b' and 'c'",
    "model,qid,docno,score\nv1,1,a,1\nv2,1,a,2\n": "run holds several runs: query '1' has both 'v1' and 'v2'",
    "qid,sku,rank\n1,a,1\n": "run has no column for the item_id",
    '{"1": {"a": NaN}}': "run, query '1': the score 'NaN' is not a number",
    '{"1": {"a": 1.5, "b"': "run, line 1: the JSON is broken or cut short",
    '{"qid": {"0": 1}, "docno": {"0": 7}, "score": {"0": 1}}': "run holds columns, not queries",
    '{"qid": 1, "docno": ["a", "b"], "score": 1}\n': "docno in run holds lists",
    '{"qid": 1, "docno": ["a", "b"], "score": [1]}\n': "run, line 1: score and the items differ in length",
    '{"qid": 1, "items": ["a", "b"], "scores": [1, 2]}\n': "--column score=scores",
    "1,a,0.5\n": "run has no header: line 1 holds values, not the names of columns. Add a line of names, such as",
    '{"qid": 1, "items": [{"name": "a"}]}\n': "run, line 1: items holds objects",
    RUN + "1 Q0 c 3 0.5 u\n": "run holds several runs: query '1' has both 't' and 'u' as its tag",
    RUN + "1 Q0 c 1 9 t\n": "run holds several runs: query '1' has ranks that start at 1 twice",
    RUN + "1  Q0 d 1 9 t\n": "query '1' has ranks that start at 1 twice",
    "qid,user_id,docno,score\n1,u,a,1\n1,v,b,2\n": "several lists for one query: query '1' has both 'u' and 'v'",
    '{"1": ["a"], "1": ["b"]}': "run, query '1': it has two lists",
    "qid,docno,rank,score,new_score\n1,b,9,1,7\n1,a,1,2,3\n": "--column score=new_score",
}
BAD_JUDGMENTS = {
    QRELS + "1 0 a 2\n": "qrels contradicts itself: item 'a' of query '1' has the grade 1, and also 2",
    '{"1": {"a": 1, "a": 0}}': "qrels contradicts itself",
    QRELS + "1 0 c high\n": "qrels, line 3: the grade 'high' is not a number",
    QRELS + "1 0 c inf\n": "qrels, line 3: the grade 'inf' is not a number",
    QRELS + "1 0 c 1 1\n": "qrels, line 3: it has 5 fields, not 4",
    "qid,docno,label\n1,a,\n": "qrels has no rows with a grade",
    "qid,docno,label\n1,a,1\n1,,2\n": "qrels, line 3: the item_id is missing",
    "qid,docno,human_label\n1,a,x\n1,b,y\n": "--column grade=human_label",
    "qid,docno,stufe\n1,a,0.1\n1,b,1\n": "--column grade=stufe",
    '[{"qid": 1, "docno": "a", "verdict": "Exact"}, {"qid": 1, "docno": "b", "verdict": "No"}]': "grade=verdict",
    "1\t0\ta\tgood\n": "the grade 'good' is not a number. Correct or remove it.\nIf the grades are labels",
    "qid,sku,relevant\n1,a,1\n1,b,0\n": "qrels has no column for the item_id",
    "2 qid:1 1:0.5\n": "Name each item after a #",
    "2 1:0.5 2:1 3:7\n": "qrels is in LibSVM's form, but its lines have no qid:, and there is no qrels.query",
    "2 qid:1 1:0.5 # a\n0 qid:1 1:0.5\n": "qrels, line 2, does not read `grade qid:query features # item`",
    '{"judgmentRatings": [{"query": "1"}]}': "not one judgment list of the Search Relevance Workbench",
    '{"1": {"a": 1%s}}' % ("0" * 5000): "qrels holds a number of thousands of digits",
    '{"1": {"a": 1%s}}' % ("0" * 400): "the grade 'more than 1e308' is not a number",
    "qid,docno,was_clicked\n1,a,1\n1,b,0\n": "--column grade=was_clicked",
    RUN: "qrels looks like a run",
    "1\ta\t1\n": "qrels looks like a run",
    "qid,docno,rank,score\n1,a,1,2.5\n": "qrels looks like a run",
}


@pytest.mark.parametrize(("text", "message"), BAD_RUNS.items(), ids=BAD_RUNS.values())
def test_a_bad_run_is_named_with_its_cause(save, text, message):
    with pytest.raises(rankwh.InputError, match=re.escape(message)):
        rankwh.evaluate(save("run", text), {"1": {"a": 1, "b": 0}}, "rr")


@pytest.mark.parametrize(("text", "message"), BAD_JUDGMENTS.items(), ids=BAD_JUDGMENTS.values())
def test_bad_judgments_are_named_with_their_cause(save, text, message):
    with pytest.raises(rankwh.InputError, match=re.escape(message)):
        rankwh.evaluate({"1": ["a", "b"]}, save("qrels", text), "rr")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-"], "standard input is empty"),
        (["absent.txt"], "there is no file at 'absent.txt'"),
        (["-m", "ctr"], "It needs logs"),
        (["-m", "weighted_ap"], "needs the weight of each judgment, which qrels does not hold"),
        (["--column", "grad=x"], "Did you mean 'grade'?"),
        (["--column", "grade"], "OURS=YOURS"),
        (["--grades", "E"], "Give each label a number"),
        (["--grades", "2=1"], "qrels, line 1: the grade '1' is not in --grades"),
        (["--changes", "3"], "--changes compares runs"),
        (["--fail-if-worse"], "--fail-if-worse compares runs"),
        (["run", "--fail-if-worse"], "one judged query allows no test"),
        (["--margin", "0.1"], "--margin belongs to --fail-if-worse"),
        (["-q", "--unjudged", "3"], "Give one at a time"),
        (["--explain", "7"], "the query '7' has no judgments"),
        (["--by", "market"], "neither qrels nor run has a column 'market'"),
        (["-m", "coverage@5"], "--items FILE"),
        (["-m", "err(max_grade=0.5)"], "err(max_grade=1)"),
        (["--test", "wilcoxon"], "Choose from: t, randomisation"),
        (["--encoding", "klingon"], "unknown encoding"),
    ],
)
def test_bad_usage(save, command, options, message):
    done = command(save("qrels", QRELS), save("run", RUN), *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("run", "judgments", "message"),
    [
        ({"1": {"a": 1}}, {"1": {"a": 0.9, "b": 0.8, "c": 0.7}}, "Are the arguments swapped?"),
        ({"1": {"a", "b"}}, {"1": ["a"]}, "its items have no order"),
        ({"1": [("a", 0.5)]}, {"1": ["a"]}, "is not an id"),
        ({"1": {"a": None}}, {"1": ["a"]}, "query '1': the score is missing"),
        ({"1": ["a", pandas.NA]}, {"1": ["a"]}, "<NA> is not an id"),
        ({"1": {"a": pandas.NA}}, {"1": ["a"]}, "query '1': the score is missing"),
        ({"1": [0.9, 0.5]}, {"1": ["a"]}, "0.9 is not an id"),
        ({"1": ["a"]}, {"1": pandas.Series([3, 1], index=[7, 8])}, "could be the index of this Series, or its values"),
        ({"query_id": ["1"], "item_id": ["a"]}, {"1": ["a"]}, "holds columns, not queries"),
        ({"1": {"a": math.nan}}, {"1": ["a"]}, "the score 'NaN' is not a number"),
        ({"1": ["a", ""]}, {"1": ["a"]}, "the item_id is missing"),
        ({}, {"1": ["a"]}, "the run argument has no rows"),
        (None, {"1": ["a"]}, "cannot be read as a table"),
        (pandas.DataFrame({"qid": [1, 1], "docno": [1, 2], "score": [1, math.nan]}), {"1": [1]}, "row 2: .* NaN"),
        ({"1": ["a"]}, {"1": {"a": 5000}}, "too large to add"),
    ],
)
def test_bad_python_arguments(run, judgments, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.evaluate(run, judgments, "ndcg(gain=exp)")


def test_a_nan_that_parquets_statistics_hide_is_found(tmp_path):
    run = pyarrow.table({"qid": [1, 1], "docno": [1, 2], "score": [1, math.nan]})
    pyarrow.parquet.write_table(run, tmp_path / "run")
    with pytest.raises(rankwh.InputError, match="row 2: the score 'NaN' is not a number"):
        rankwh.evaluate(tmp_path / "run", {"1": [1]})


def test_a_named_grade_column_must_exist(save):
    with pytest.raises(rankwh.InputError, match="no column 'clickd'"):
        rankwh.evaluate({"1": ["a"]}, save("j.csv", "qid,docno,label\n1,a,0\n"), columns={"grade": "clickd"})


def test_a_run_with_no_judged_item_does_not_score_zero_silently(save, command):
    done = command(save("qrels", QRELS), save("run", "1 Q0 doc_a 1 1 t\n"))
    assert done.exit_code == 0
    assert "run scores 0, because none of its items is judged for its query: it has 'doc_a'" in done.stderr
