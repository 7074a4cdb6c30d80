"""Any bytes end in rows, or in a short message of our own. Limits bound the work on the way."""

import gzip
import json
from contextlib import closing, contextmanager
from functools import partial
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankwh
from rankwh.engines import EngineError
from rankwh.inputs import tidy
from rankwh.inputs.layout import File, Layout
from rankwh.results import limits
from rankwh.results.errors import InputError
from support.formats import FORMATS
from support.project import DAY, shown
from support.staging import StagedProject

LOG = shown("r", "abc", f"{DAY} 09:00:00", click=1, dwell=2.5)
LISTS = [{"request_id": "r", "ts": f"{DAY} 09:00:00", "items": ["a", "b"], "grade": [1, 2]}]
TABLE = [{"qid": "q", "docno": item, "score": score} for score, item in enumerate("abc")]
LOGS = [save(rows) for save in FORMATS.values() for rows in (LOG, LISTS)]
RUNS = [
    *(save(rows) for save in FORMATS.values() for rows in (TABLE, [{"qid": "q", "items": ["a", "b"]}])),
    b"# a run\nq Q0 a 1 2.5 t\nq Q0 b 2 1.5 t\n",
    b"q 0 a 1\nq 0 b 0\n",
    b"q\ta\t1\nq\tb\t2\n",
    b"2 qid:q 1:0.5 # a\n0 qid:q 1:0.1 # b\n",
    b'{"q": {"a": 2, "b": 1}, "r": {"a": 1}}',
    b'{"q": ["a", "b"]}',
    json.dumps({"judgmentRatings": [{"query": "q", "ratings": [{"docId": "a", "rating": "1"}]}]}).encode(),
]
PIECES = [bytes([byte]) for byte in b"\"',;|\t\n\r \\#{}[]:.-e0\0\xff\xc3"]
PIECES += [
    b"null",
    b"NaN",
    b"1e999",
    b"9" * 30,
    b"\xef\xbb\xbf",
    b"\\ud800",
    b"\\u0000",
    b"[" * 2000,
    b'"": 1,',
    b"PAR1",
]
PIECES += [b"rankwh_file,", b'"rankwh_line": "x",', b"item_id,", b'"ts": {},', b'"QID": 1,']


@st.composite
def mangled(draw, sound):
    """A sound file with a few stretches replaced, and perhaps cut short or packed."""
    content, random = draw(st.sampled_from(sound)), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        start = random.randrange(len(content) + 1)
        piece = draw(st.sampled_from(PIECES) | st.binary(max_size=4))
        content = content[:start] + piece + content[start + random.choice([0, 0, 1, 5, len(content)]) :]
    return gzip.compress(content, mtime=0) if random.random() < 0.1 else content


@contextmanager
def rows_or_a_message(*names):
    try:
        yield
    except rankwh.InputError as error:
        assert not isinstance(error, EngineError) and "cannot read" not in str(error)  # Those quote the engine.
        assert len(str(error)) < 1000 and any(name in str(error) for name in names)


@settings(max_examples=50)
@given(mangled(LOGS) | st.binary())
def test_any_bytes_as_a_log(tmp_path_factory, content):
    with closing(StagedProject(tmp_path_factory.mktemp("bytes") / "project")) as project:
        project.write("given", content)
        project.settings('[impressions]\npath = "given"\n[impressions.columns]\nclick = "position = 1"')
        with rows_or_a_message("given", "[impressions"):
            rows = project.stage().query("select * from stg_rankwh__impressions")
            assert all(row["problem"] or (row["request_id"] and row["ts"]) for row in rows)


@pytest.mark.parametrize("role", ["run", "judgments"])
@settings(max_examples=40)
@given(content=mangled(RUNS) | st.binary())
def test_any_bytes_in_eval(tmp_path_factory, role, content):
    (file := tmp_path_factory.mktemp("bytes") / "given").write_bytes(content)
    with rows_or_a_message("given"):
        [row] = rankwh.evaluate(**{"run": {"q": ["a"]}, "judgments": {"q": ["a"]}, role: file}, measures="ndcg")
        assert 0 <= row["value"] <= 1


@settings(max_examples=12)
@given(mangled(LOGS))
def test_any_bytes_in_init(tmp_path_factory, content):
    (file := tmp_path_factory.mktemp("bytes") / "given").write_bytes(content)
    with (
        rows_or_a_message("given", "none of the files"),
        patch("rankwh.onboarding.draft.trial", return_value=("", "", [])),
    ):
        rankwh.init(file, config=file.with_name("rankwh.toml"))
        assert rankwh.load_settings(file.with_name("rankwh.toml")).impressions.path == "given"


@pytest.mark.parametrize("key", ["", "t\0s", "t\ud800s", "rankwh_line", "rankwh_problem"])
def test_a_key_that_cannot_name_a_column_is_not_read(project, read, key):
    project.write(
        "given", FORMATS["JSON Lines"]([row | {key: "x"} for row in LOG]) + b"\n" + FORMATS["JSON Lines"](LOG)
    )
    project.settings('[impressions]\npath = "given"')
    assert read("impressions", "line, problem") == [(line, None) for line in (1, 2, 3, 5, 6, 7)]


def test_a_line_with_one_key_in_two_cases_rejects_only_itself(project, read):
    project.write("given", FORMATS["JSON Lines"]([LOG[0], LOG[1] | {"Query": "a", "QUERY": "b"}, LOG[2]]))
    project.settings('[impressions]\npath = "given"')
    assert read("impressions", "problem") == [(None,), ("two_keys",), (None,)]


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_of_two_columns_that_differ_in_case_the_one_that_is_asked_for_is_read(project, read, name):
    project.write(name, [LOG[0] | {"Query": "Lamp!", "query": "lamp"}])
    settings = f'[impressions]\npath = "{name}"\n[impressions.columns]\n'
    project.settings(settings)
    assert read("impressions", "query") == [("lamp",)]
    project.settings(settings + 'query = "Query"')
    assert read("impressions", "query") == [("Lamp!",)]


def test_a_column_that_comes_twice_is_named(project):
    project.write("log.csv", "request_id,item_id,position,ts,click,click\n")
    with pytest.raises(InputError, match=r"names a column twice: click \(column 5\) and click \(column 6\)\."):
        project.settings('[impressions]\npath = "log.csv"').stage()


@pytest.mark.parametrize("stray", [b"\0", b"\xff"])
@pytest.mark.parametrize("ending", [b"", b",,,\n"], ids=["tidy", "untidy"])
def test_bytes_that_are_no_text_reject_a_line_only_in_a_column_that_is_read(project, read, stray, ending):
    rows = shown("r", ["a", "b?", "c", "d", "e"], click=1, agent="x")
    rows[2]["agent"] = "x?"
    project.write("given", FORMATS["CSV"](rows).replace(b"?", stray) + ending)
    project.settings('[impressions]\npath = "given"')
    assert read("impressions", "problem") == [(None,), ("wrong_encoding",), (None,), (None,), (None,)]


def test_a_parquet_file_that_is_damaged_inside_is_named(project):
    sound = FORMATS["Parquet"](LOG)
    file = project.write("given", sound[:4] + b"\xff" * 12 + sound[16:])
    project.settings('[impressions]\npath = "given"')
    drafting = partial(rankwh.init, file, config=file.with_name("draft.toml"))
    for reading in (project.stage, drafting, lambda: rankwh.evaluate(file, {"r": ["a"]})):
        with pytest.raises(rankwh.InputError, match="given is a truncated or damaged Parquet file"):
            reading()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        # The end is damaged, so a reader that went past the limit would say that instead.
        (lambda: gzip.compress(b"a" * 2 * limits.LINE_BYTES, 1)[:-9], "longer than the limit"),
        (lambda: b"ts" + b"," * limits.COLUMNS + b"\n", "more than the limit of 10,000 columns"),
        (lambda: json.dumps(dict.fromkeys(range(limits.COLUMNS + 1), 1)), "more than the limit of 10,000 columns"),
    ],
)
def test_input_past_a_limit_is_refused_before_it_is_read_whole(project, content, message):
    file = project.write("given", content())
    project.settings('[impressions]\npath = "given"')
    for read in (project.stage, lambda: rankwh.evaluate(file, {"q": ["a"]})):
        with pytest.raises(rankwh.InputError, match=message):
            read()


@pytest.mark.parametrize("line", ['"a"b', 'a"b,"c', '"a', 'a","b'])
def test_lines_with_stray_quotes_are_each_parsed_a_few_times(project, line):
    file = File(project.write("given", "x,y,z\n" + f"{line}\n" * 500), "given")
    seen, reader = [], tidy.csv.reader
    with patch.object(tidy.csv, "reader", lambda lines, **how: reader((seen.append(x) or x for x in lines), **how)):
        assert list(tidy._records(file, Layout("csv", ("x", "y", "z"), ",", 1)))
    assert len(seen) < 20 * 500
