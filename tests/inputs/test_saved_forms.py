"""A log as people really save it gives the same figures as a clean one."""

import gzip
import json
import re
from datetime import datetime
from itertools import product
from math import log2

import pytest
from pytest import approx

import rankwh
from support.project import DAY, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

CLEAN = f"""request_id,user_id,shelf,ts,item_id,position,click,dwell,revenue
r,,图书,{DAY} 13:05:00,007,1,false,,
r,,图书,{DAY} 13:05:00,7,2,true,2.5,
r,,图书,{DAY} 13:05:00,c,3,true,30.5,1234.5
"""
HEADER, *ROWS = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";")
RECORDS = [
    {name: value for name, value in zip(HEADER.split(","), row.split(","), strict=True) if value} for row in ROWS
]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def times(spelling):
    return SEMICOLONS.replace(f"{DAY} 13:05:00", spelling)


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS.replace("1234.5", "1.234,5").replace(".5", ",5"),
    "thousands commas": SEMICOLONS.replace("1234.5", "1,234.5"),
    "tabs, gzipped": gzip.compress(CLEAN.replace(",", "\t").encode()),
    "bars and spaces": CLEAN.replace(",", " | "),
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("2.5,\n", "2.5,\r"),
    "header case and spaces": CLEAN.replace(HEADER, HEADER.title().replace("_", " ").replace(",", " ,")),
    "title rows": f'Export, "July\n\nsep=,\n{CLEAN}',
    "empty rows": "\n".join([HEADER, "", ROWS[0], ",,,,,,,,", "  ", *ROWS[1:], "", ""]),
    "two files joined": "\n".join([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "quotes that quote nothing": "\n".join([HEADER + ",query", *(row + ',"air max" nike' for row in ROWS)]),
    "a lone quote in TSV": "\n".join([HEADER + ",query", *(row + ',"air' for row in ROWS)]).replace(",", "\t"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "quotes after spaces": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "a note over two lines": "\n".join([HEADER + ",note", *(row + ',"a, ""b""\nc"' for row in ROWS)]),
    "a note whose lines look like rows": "\n".join(
        [HEADER + ",note", *(row + ',"a' + "\nb,b,b,b,b,b,b,b,b,b" * 2 + '"' for row in ROWS)]
    ),
    "NULL and NA": re.sub(r",(?=\n)", ",NULL", CLEAN.replace(",,", ",NA,")),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "NO"),
    "counts and whole numbers with a point": CLEAN.replace("true", "1.0").replace("1,false", "1.0,0"),
    "an offset": times(f"{DAY}T18:35:00+05:30"),
    "an offset after a space": times(f"{DAY} 15:05:00 +0200"),
    "day first": times("15/07/2023 13:05"),
    "month first": times("7/15/2023 1:05:00 PM"),
    "dots": times("15.07.2023 13:05:00"),
    "a month's name": times("15 Jul 2023 13:05:00"),
    "Chinese": times("2023年7月15日 13:05"),
    "compact": times("20230715130500"),
    "epoch seconds": times("1689426300"),
    "epoch milliseconds": times("1689426300000"),
    "epoch microseconds": times("1689426300000000"),
    "JSON Lines": JSON_LINES,
    "JSON Lines with other keys and blank lines": JSON_LINES.replace("item_id", "itemId").replace("\n", "\r\n\r\n"),
    "a JSON array": json.dumps(RECORDS, indent=2),
}
OPTIONS = {
    'encoding = "gbk"': CLEAN.encode("gbk"),
    'encoding = "utf-16"': CLEAN.encode("utf-16"),
    'timestamp_format = "%y|%d|%m %H.%M"': times("23|15|07 13.05"),
}


@pytest.mark.parametrize(
    ("content", "option"),
    [pytest.param(content, "", id=name) for name, content in FORMS.items()]
    + [pytest.param(content, option, id=option) for option, content in OPTIONS.items()],
)
def test_a_saved_form_gives_the_clean_rows(project, read, content, option):
    project.write("log.TXT", content)
    project.settings(f'dimensions = ["shelf"]\n[impressions]\npath = "log.TXT"\n{option}')
    user = "null" if content[0] in ("{", "[") else "user_id"  # JSON leaves out what has no value.
    rows = read("impressions", f"request_id, {user}, shelf, ts, problem, item_id, position, click, dwell, revenue")
    request = ("r", None, "图书", datetime(2023, 7, 15, 13, 5), None)
    items = [("007", 1, False, None, None), ("7", 2, True, 2.5, None), ("c", 3, True, 30.5, 1234.5)]
    assert rows == [request + item for item in items]


def test_the_clean_rows_give_their_figures(project):
    project.write("log.TXT", CLEAN)
    project.settings('dimensions = ["shelf"]\n[impressions]\npath = "log.TXT"').build()
    [row] = project.query(
        "select user_id, shelf, ts, shown, clicks, bounces, revenue, dcg_at_10 from recommendation_metrics"
    )
    assert tuple(row.values()) == (None, "图书", datetime(2023, 7, 15, 13, 5), 3, 2, 1, 1234.5, approx(2 / log2(4)))
    assert project.quality("impressions") == {"used": 3}


def test_one_unambiguous_date_settles_the_others(project, read):
    rows = shown("august", "a", "07/08/2023 09:00", click=1) + shown("july", "a", "15/07/2023 09:00", click=1)
    project.logs(rows)
    assert read("impressions", "ts::date::text") == [("2023-08-07",), (DAY,)]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_line_cut_short_rejects_only_itself(project, suffix):
    rows = [row for n in range(2000) for row in shown(f"r{n}", ["a,b"], at(9 if n < 1500 else 33), click=1)]
    file = project.write(f"log.{suffix}", rows)
    lines = file.read_text().splitlines()
    lines[1700] = lines[1700][: lines[1700].index("a,b") + 1]
    file.write_text("\n".join(lines))
    project.settings(f'[impressions]\npath = "{file.name}"').stage(DAY, "2023-07-16")

    assert project.quality("impressions") == {"used": 1999, "rejected": 1}
    assert project.query("select dt::text as dt, file, line, detail from rejected_rows") == [
        {"dt": "2023-07-16", "file": file.name, "line": 1701, "detail": None}
    ]


def test_an_unreadable_line_counts_against_its_own_file(project):
    project.write("large.csv", [row for n in range(2000) for row in shown(f"r{n}", "a", click=1)])
    project.write("small.csv", f"request_id,item_id,position,ts,click\ns,a,1,{DAY},1\ns,b")
    result = project.settings('[impressions]\npath = "*.csv"').run("metrics", "--date", DAY)
    assert result.exit_code == 2 and "1 of 2 lines in small.csv" in result.stderr


def test_other_event_types_are_counted_and_named(project):
    events = [event("click", "a", "r"), event("page_view", None), event("page_view", None)]
    notes = project.logs(shown("r", "a"), events).build().notes
    assert any("page_view (2)" in note for note in notes)
    assert project.quality("events") == {"used": 1, "unattributed": 2}


def test_one_rows_offset_does_not_reach_the_next(project, read):
    times = ["2023/07/15 05:00:00", f"{DAY} 13:00:00 +0800", "2023/07/15 05:00:00", "Sat, 15 Jul 2023 05:00:00 GMT"]
    times += ["20230715T050000Z", f"{DAY}T13:00:00,000+08:00", "202307150500"]
    project.logs([row for n, ts in enumerate(times) for row in shown(f"r{n}", "a", ts, click=1)])
    assert read("impressions", "ts") == [(at(5),)] * len(times)


def test_timestamp_format_applies_to_integers_too(project, read):
    project.write("log.parquet", shown("r", "a", 2023071505, click=1))
    project.settings('[impressions]\npath = "log.parquet"\ntimestamp_format = "%Y%m%d%H"')
    assert read("impressions", "ts") == [(at(5),)]


def test_a_stray_comma_does_not_turn_decimals_into_thousands(project):
    project.logs(shown("r", "a", dwell="3.512") + shown("s", "a", dwell="0,5"))
    assert "both decimal marks" in project.run("metrics", "--date", DAY).stderr


def test_a_point_between_semicolons_may_mark_thousands(project, read):
    def revenues(*amounts, separator=";", option=""):
        lines = ["request_id,item_id,position,ts,revenue", *(f"r,a,1,{DAY},{amount}" for amount in amounts)]
        project.write("log.csv", "\n".join(lines).replace(",", separator))
        project.settings(f'[impressions]\npath = "log.csv"\n{option}')
        return [revenue for (revenue,) in read("impressions", "revenue")]

    with pytest.raises(rankwh.InputError, match=r"the point in '1\.200' .* may mark thousands"):
        revenues("1.200", "30")
    assert revenues("1.200", "30", option='decimal = ","') == [1200, 30]
    assert revenues("1.200", "0.500") == [1.2, 0.5]
    assert revenues("1.200", "30", separator=",") == [1.2, 30]


def test_a_value_matters_only_to_the_events_that_use_it(project):
    project.logs(shown("r", "a"), [event("click", "a", "r", value="thumbnail"), event("search", None, value="shoes")])
    project.stage()
    assert project.quality("events") == {"used": 1, "unattributed": 1}


def test_a_bad_cell_in_arithmetic_rejects_only_its_row(project):
    rows = [row for n, ms in enumerate([31_000, "None", "long"]) for row in shown(f"r{n}", "a", ms=ms)]
    project.logs(rows, settings="max_rejected = 0.5", **{"impressions.columns": 'dwell = "ms / 1000"'}).stage()
    assert project.column("dcg_at_10") == {"r0": 2, "r1": 0}
    assert project.query("select line from rejected_rows") == [{"line": 4}]


def test_text_that_looks_the_same_meets_in_every_input_and_in_the_settings(project):
    """The log has no-break spaces and accents apart from their letters, and the other files have neither."""
    apart, whole = "cafe\u0301\u00a0\u1112\u1161\u11ab", "caf\u00e9 \ud55c"
    typed = apart.replace("\u00a0", " ")
    project.write("log.parquet", shown(apart, ["a", apart], query=apart))
    project.write("events.jsonl", [event(whole, whole, whole)])
    project.write("judgments.csv", f"query,item_id,grade\n{whole},{whole},1\n")
    project.write("items.csv", f"item_id,brand\na,Other\n{whole},{apart}\n")
    logs = f"""impressions.path = "log.parquet"\nevents.path = "events.jsonl"
        events.types."{typed}" = "click"\n"""
    graded = f"""attributes = ["brand"]\nitems.path = "items.csv"\ngrades.formula = "brand = '{typed}'\""""
    for more in ('judgments.path = "judgments.csv"', graded):
        project.settings(logs + more).stage()
        assert project.column("(clicks, ndcg)") == {whole: (1, approx(1 / log2(3)))}


def test_a_catalogues_row_of_totals_is_no_item(project):
    header, items, totals = "item_id,popularity\n", "a,1\nb,3\n", "Total,4\n"
    catalogue = project.folder / "items.csv"
    project.logs(shown("r", "a", click=1), items='path = "items.csv"')

    def novelty():
        [row] = rankwh.evaluate({"q": {"a": 1.0}}, {"q": {"a": 1}}, ["novelty@1"], items=catalogue)
        return row["value"]

    for label, action in product(["Total", "Grand Total"], [project.stage, novelty]):
        catalogue.write_text(f"{header}{items}{label},4\n,\n")
        with pytest.raises(rankwh.InputError, match=f"items.csv, line 4: '{label}' looks like a row of totals"):
            action()

    # Both remedies: without the row, a has a quarter of the popularity; as an item, it leaves a an eighth.
    for text, size, bits in [(header + items, 2, 2), (header + totals + items, 3, 3)]:
        catalogue.write_text(text)
        assert len(project.stage().query("from stg_rankwh__items")) == size
        assert novelty() == approx(bits)


@pytest.mark.parametrize(
    ("value", "revenue"),
    [
        ("amount * qty", 1410 + 21),
        ("coalesce(amount, qty) * qty", 1410 + 21),
        ("case when amount > 100 then amount else 0 end", 1410),
        ("case when item_id = 'b' then -amount else amount end", 1410 - 10.5),
        ("if(item_id = 'b', (amount) * 2, amount)", 1410 + 21),
    ],
)
def test_a_number_in_an_expression_may_be_spelled_as_in_a_column(project, read, value, revenue):
    amounts = {"r": ("1,410.00", "10.50"), "s": ("1 410", "10.5")}
    events = [
        event("purchase", "ab"[nth], request, amount=amount, qty=nth + 1)
        for request in amounts
        for nth, amount in enumerate(amounts[request])
    ]
    project.logs(shown("r", "ab") + shown("s", "ab"), events, **{"events.columns": f'value = "{value}"'})
    totals = read("events", "request_id, sum(value) over (partition by request_id)")
    assert dict(totals) == {"r": revenue, "s": revenue}


@pytest.mark.parametrize(
    ("amount", "mark", "revenue"), [("1,410", ".", 2820), ("1,410", ",", 2.82), ("1.410,5", ",", 2821)]
)
def test_a_doubtful_comma_in_an_expression_asks_for_the_decimal_mark(project, read, amount, mark, revenue):
    events = [event("purchase", "a", "r", amount=amount)]
    project.logs(shown("r", "a"), events, **{"events.columns": 'value = "amount * 2"'})
    message = project.run("metrics", "--date", DAY).stderr
    assert f'decimal = "{mark}"' in message and "410" not in message
    project.settings(project.config.read_text().replace("[events]", f'[events]\ndecimal = "{mark}"'))
    assert read("events", "value") == [(revenue,)]


def test_a_comma_in_a_row_that_the_expression_skips_decides_nothing(project, read):
    events = [event("purchase", "a", "r", data="1.250"), event("click", "a", "r", data="1.410,00")]
    value = "case when event_type = 'purchase' then data * 2 end"
    project.logs(shown("r", "a"), events, **{"events.columns": f'value = "{value}"'})
    assert read("events", "value") == [(2.5,), (None,)]


@pytest.mark.parametrize("user", ["user_id", "coalesce(user_id, request_id)"])
def test_a_long_id_is_not_compared_as_a_fraction(project, read, user):
    rows = shown("robot", "a", user_id=2**60, click=1) + shown("person", "a", user_id=2**60 + 1, click=1)
    project.logs(rows, impressions_options=f'where = "{user} <> {2**60}"')
    assert read("impressions", "request_id") == [("person",)]


def test_a_missing_list_that_is_split_shows_no_item(project):
    nothing = ["NA", "NULL", "\\N"]
    rows = "".join(f"s{n},{at()},{cell}\n" for n, cell in enumerate(nothing))
    project.write("log.csv", f"request_id,ts,results\nr,{at()},a|NA\n{rows}")
    columns = """items = "string_split(trim(results), '|')"\nclick = "item_id = 'a'\""""
    project.settings(f'[impressions]\npath = "log.csv"\n[impressions.columns]\n{columns}').stage()
    assert project.column("shown") == {"r": 2, "s0": 0, "s1": 0, "s2": 0}


def test_text_above_json_is_named(project):
    project.write("log.json", "// exported today\n" + FORMS["a JSON array"])
    result = project.settings('[impressions]\npath = "log.json"').run("metrics", "--date", DAY)
    assert "log.json has a line of other text above its JSON" in result.stderr


def test_a_nan_that_parquets_statistics_hide_rejects_its_row(project):
    project.write("log.parquet", shown("r", "a", revenue=5.0) + shown("s", "a", revenue=float("nan")))
    project.settings('max_rejected = 0.5\n[impressions]\npath = "log.parquet"').stage()
    assert project.column("revenue") == {"r": 5}
