"""Any run and judgments give the figures of their definition, whatever holds them and however the ids are spelled."""

import json
from math import log2

import numpy as np
import pandas
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import rankwh
from support.formats import FORMATS, ids, save_split


def nested(rows, value):
    """The rows of one query may spell it differently, and a dict needs one key for them."""
    keys = {row["plain"]: row["query_id"] for row in rows}
    return {key: {row["item_id"]: row[value] for row in rows if row["plain"] == plain} for plain, key in keys.items()}


def lines(rows, form):
    """A plain space parts the fields, so an id can hold only the other kinds."""
    cells = ({name: str(value).replace(" ", "\u00a0") for name, value in row.items()} for row in rows)
    return "".join(form.format(**row) + "\n" for row in cells).encode()


def table(rows):
    return [{name: value for name, value in row.items() if name != "plain"} for row in rows]


def in_cells(rows, value):
    return [
        {"qid": query, "items": list(items), value: list(items.values())}
        for query, items in nested(rows, value).items()
    ]


TREC = {"score": "{query_id} Q0 {item_id} 0 {score} tag", "grade": "{query_id} 0 {item_id} {grade}"}
RANKLIB = TREC | {"grade": "{grade} qid:{query_id} 1:0.5 # {item_id}"}
FORMS = {
    "one file": lambda rows, value, draw: FORMATS[draw(st.sampled_from(list(FORMATS)))](table(rows)),
    "several files": lambda rows, value, draw: table(rows),
    "TREC": lambda rows, value, draw: lines(rows, TREC[value]),
    "TREC, line by line": lambda rows, value, draw: lines(rows, TREC[value].replace(" ", " \t")),
    "RankLib": lambda rows, value, draw: lines(rows, RANKLIB[value]),
    "nested JSON": lambda rows, value, draw: json.dumps(nested(rows, value)).encode(),
    "lists in cells": lambda rows, value, draw: FORMATS[draw(st.sampled_from(list(FORMATS)[3:]))](
        in_cells(rows, value)
    ),
    "dict": lambda rows, value, draw: nested(rows, value),
    "frame": lambda rows, value, draw: draw(st.sampled_from([pandas.DataFrame, polars.DataFrame]))(table(rows)),
}


def dcg(grades):
    return sum(grade / log2(position + 1) for position, grade in enumerate(grades, 1))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=4)
@given(data=st.data())
def test_any_table_gives_the_same_figures_in_every_form(tmp_path_factory, form, data):
    draw, folder = data.draw, tmp_path_factory.mktemp("forms")
    (queries, spell_query), (items, spell_item) = draw(ids()), draw(ids())
    pick = draw(st.randoms(use_true_random=True)).choice
    given = {
        "score": {query: {item: pick([-1.5, 0.25, 0.25, 1e-7, 1234.0]) for item in items} for query in queries},
        "grade": {query: {item: pick([0, 1, 2]) for item in items} for query in queries},
    }
    sources = []
    for value, numbers in given.items():
        rows = [
            {"plain": query, "query_id": spell_query(query), "item_id": spell_item(item), value: number}
            for query in queries
            for item, number in numbers[query].items()
        ]
        # One side is in this form, or both are; the other has the plain ids.
        if value == "score" and draw(st.booleans()):
            source = numbers
        else:
            source = FORMS[form](draw(st.permutations(rows)), value, draw)
        if isinstance(source, bytes):
            (folder / value).write_bytes(source)
            source = folder / value
        sources.append(save_split(draw, source, folder / value) if isinstance(source, list) else source)

    found = {row["query_id"]: row["value"] for row in rankwh.evaluate(*sources, "dcg", per_query=True)}

    order = {
        query: sorted(items, key=lambda item: (given["score"][query][item], item), reverse=True) for query in queries
    }
    assert found == approx({query: dcg(given["grade"][query][item] for item in order[query]) for query in queries})


@pytest.mark.parametrize(
    ("run", "judgments"),
    [
        ({"q": {"a": 2.0, "b c": 1}}, {"q": {"b c": True}}),
        ({7: {8: 2, 9: np.float32(1)}, 6: {}}, {"7": ["9"]}),
        ({np.str_("é"): [np.str_("a"), np.str_("b")]}, {"é": {"b"}}),
        ({np.int64(7): [2**63, 5]}, {7: {np.uint8(5): 1, 6: float("nan")}}),
        ({"q": {"a": "2", 5: "1"}}, {"q": {"5": 1, "a": None}}),
        ({"q ": ["a", " b"]}, {"q": ["b\u3000"]}),
        ({"q": ["4.0", "5.0"]}, {"q": [5, 5]}),
        ({"q": ["a", "b", "b"]}, {"q": ["b", "b"]}),
    ],
)
def test_a_dict_means_the_same_whether_or_not_it_is_plain(run, judgments):
    """The one relevant item is second."""
    assert [row["value"] for row in rankwh.evaluate(run, judgments, ["ap", "recall"])] == [1 / 2, 1]


def test_arrays_of_ids_follow_the_same_rule():
    for top in ([["a ", "45"]], [[7.0, 45.0]], [["7.0", "45.0\u00a0"]]):
        assert rankwh.evaluate(np.array(top), {0: [45]}, "rr")[0]["value"] == 1 / 2
    for groups in (["7 ", "\u00a07"], [7.0, 7.0], ["7.0", "7.0"]):
        [row] = rankwh.evaluate_scores([0, 1], [2, 1], "rr", groups, per_query=True)
        assert (row["query_id"], row["value"]) == ("7", 1 / 2)


@pytest.mark.parametrize("item", ["NULL", "1.2345678901234568e+17"])
def test_what_is_no_id_is_refused_in_every_form(save, item):
    runs = [save("trec", f"q Q0 {item} 1 1 t\n"), save("csv", f"qid,docno,score\nq,{item},1\n"), {"q": [item]}]
    for run in runs:
        with pytest.raises(rankwh.InputError, match="the item_id is missing" if item == "NULL" else "digits lost"):
            rankwh.evaluate(run, {"q": ["a"]})
