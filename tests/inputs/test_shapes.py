import pytest

from rankwh.compiler.expressions import Expression
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from support.project import DAY, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

FORMATS = ("jsonl", "parquet", "csv")
EVENTS = '[events]\npath = "events.csv"\n'


def test_one_row_for_each_request_with_a_list(project):
    for suffix in FORMATS:
        lists = {suffix: ["7", "é,x", "007"], f"empty {suffix}": []}
        project.write(f"log.{suffix}", [{"request_id": n, "ts": at(), "items": each} for n, each in lists.items()])
    project.write("events.csv", [event("click", item, suffix) for item in ("007", "é,x") for suffix in FORMATS])
    project.settings(f'[impressions]\npath = "log.*"\n{EVENTS}').stage()

    full = dict.fromkeys(FORMATS, (3, pytest.approx((1 / 2 + 2 / 3) / 2)))
    assert project.column("(shown, ap)") == full | {f"empty {suffix}": (0, 0) for suffix in FORMATS}
    assert project.query("select requests from daily_metrics where metric = 'ap'") == [{"requests": 3 * 2}]
    assert project.quality("impressions") == {"used": 3 * 4}


@pytest.mark.parametrize(
    "event_id", ["", *(f'event_id = "order_id{more}"' for more in ("", " || ':' || position", " || item_id"))]
)
def test_an_orders_lines_of_one_item_add_up_and_its_copy_does_not(project, event_id):
    lines = [{"sku": sku, "price": price} for sku, price in [("a", 0.1), ("a", 0.1), ("b", 5), ("a", 20), ("a", -3)]]
    for suffix in ("jsonl", "parquet"):
        order = {"request_id": suffix, "ts": at(10), "event_type": "purchase", "order_id": suffix, "lines": lines}
        project.write(f"orders.{suffix}", [order, order])
    project.write("log.csv", shown("jsonl", "ab") + shown("parquet", "ab"))
    columns = f'items = "lines"\nitem_id = "element.sku"\nvalue = "element.price"\n{event_id}'
    project.settings(f'impressions.path = "log.csv"\n[events]\npath = "orders.*"\n[events.columns]\n{columns}')
    project.stage()
    assert project.column("revenue") == dict.fromkeys(["jsonl", "parquet"], pytest.approx(0.2 + 5 + 20 - 3))


@pytest.mark.parametrize(
    "test", ["list_contains(clicked, item_id)", "contains(clicked, item_id)", "item_id in clicked"]
)
def test_a_list_of_clicked_items_is_searched_as_a_list(project, read, test):
    for suffix in FORMATS:
        project.write(f"log.{suffix}", [{"request_id": "r", "ts": at(), "items": ["7", "17", "1"], "clicked": ["17"]}])
    project.settings(f'[impressions]\npath = "log.*"\n[impressions.columns]\nclick = "{test}"')
    assert sorted(read("impressions", "item_id, click")) == sorted([("7", False), ("17", True), ("1", False)] * 3)


def test_plain_text_is_still_searched_as_text(project, read):
    rows = [
        row | {"title": title} for row, title in zip(shown("r", "abc"), ["x", "[new] on sale", "sale"], strict=True)
    ]
    project.logs(rows, **{"impressions.columns": "click = \"contains(title, 'sale')\""})
    assert read("impressions", "click") == [(False,), (True,), (True,)]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_nested_fields_and_numbers_in_expressions(project, read, suffix):
    rows = [
        {"id": 1, "at": at(), "kind": kind, "hit": {"doc": {"id": item}, "rank": rank, "ms": ms}}
        for kind, item, rank, ms in [("shown", "a", 0, 0), ("shown", "b", 1, 31_000), ("debug", "c", 1, 0)]
    ]
    project.write(f"log.{suffix}", rows)
    project.settings(f"""[impressions]
        path = "log.{suffix}"
        where = "kind = 'shown'"
        [impressions.columns]
        request_id = "id"
        ts = '"at"'
        item_id = "hit.doc.id"
        position = "hit.rank + 1"
        click = "hit.ms > 0"
        dwell = "hit.ms / 1000"
        """)
    rows = read("impressions", "request_id, ts, item_id, position, click, dwell")
    assert rows == [("1", at(), "a", 1, False, 0), ("1", at(), "b", 2, True, 31)]


def test_sql_in_place_of_a_path(project, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    project.write("requests.csv", [{"request_id": "r", "ts": at()}])
    project.write("results.csv", "request_id,item_id,position,click\nr,a,1,0\nr,b,2,1\n")
    sql = "select * from 'requests.csv' join 'results.csv' using (request_id); -- both exports"
    project.settings(f'[impressions]\nsql = "{sql}"').build()
    assert project.column("rr") == {"r": 0.5}
    assert "both exports" not in project.table("runs")[0]["settings"]


def test_date_folders_read_only_the_days_needed_and_find_late_rows(project):
    project.write(f"{DAY}/a.csv", shown("on time", "a", click=1))
    project.write("2023-07-16/a.csv", shown("late", "a", click=1))
    project.write(f"{DAY}/_SUCCESS", "")
    for far in ("2023-07-12", "2023-07-18"):
        project.write(f"{far}/a.csv", b"PAR1 and no more")
    project.settings('[impressions]\npath = "{date}/*"').stage()
    assert set(project.column("ndcg")) == {"on time", "late"}


def test_files_of_one_glob_may_differ_in_format_columns_and_types(project):
    project.write("logs/1.parquet", shown(1, [7, 8]))
    project.write("logs/2.parquet", shown("002", [7.0, 8.0], 1689411600, arm="b", user_id="NULL"))
    project.write("logs/3.csv", [dict(reversed(row.items())) for row in shown("3", ["007", "7"], ARM="c")])
    project.write("logs/4.jsonl", shown("4", [8, 7]) + shown("5", [7], arm="d"))
    project.write("events.csv", [event("click", "7", request) for request in ("1", "002", "3", "4")])
    project.settings(f'[impressions]\npath = "logs"\n[impressions.columns]\nmodel = "arm"\n{EVENTS}').stage()

    assert project.column("rr") == {"1": 1, "002": 1, "3": 0.5, "4": 0.5, "5": 0}
    assert project.column("model") == {"1": "default", "002": "b", "3": "c", "4": "default", "5": "d"}
    assert set(project.column("user_id").values()) == {None}


def test_a_json_key_that_first_appears_late_is_read_in_any_usual_spelling(project, read):
    events = [event("click", "a", "r", at(9, second)) for second in range(1500)]
    project.write("events.jsonl", [*events, event("purchase", "a", "r", Value=25, eventId="p")])
    project.logs(shown("r", "a")).settings(project.config.read_text() + '[events]\npath = "events.jsonl"')
    assert read("events", "value, event_id")[-2:] == [(None, None), (25, "p")]


@pytest.mark.parametrize("items", ["[1 2 3]", "['1' '2' '3']", [1.0, 2.0, 3.0]])
def test_lists_as_data_frames_write_them(project, read, items):
    project.write("log.parquet", [{"request_id": "r", "ts": at(), "items": items}])
    project.settings(f'[impressions]\npath = "log.parquet"\n{EVENTS}')
    assert sorted(read("impressions", "position, item_id")) == [(1, "1"), (2, "2"), (3, "3")]


def test_a_requests_outcome_is_never_given_to_each_item_of_its_list(project):
    project.write("log.jsonl", [{"request_id": "r", "ts": at(), "items": ["a", "b"], "click": 1, "revenue": 10}])
    project.write("events.csv", [event("click", "b", "r")])
    project.settings(f'[impressions]\npath = "log.jsonl"\n{EVENTS}').stage()
    assert project.column("[clicks, revenue]") == {"r": [1, None]}

    project.settings(project.config.read_text() + '[impressions.columns]\npurchase = "revenue > 0"')
    assert "every item of a list the same value" in project.run("metrics", "--date", DAY).stderr


def test_a_partition_folder_is_a_column_and_markers_are_no_data(project):
    for folder, suffix in {"model=v1": "parquet", "model=a%2Fb+c": "jsonl"}.items():
        project.write(f"logs/{folder}/part.{suffix}", shown(folder, "a", click=1))
        project.write(f"logs/{folder}/_started_123", "")
    project.settings('[impressions]\npath = "logs"').stage()
    assert project.column("model") == {"model=v1": "v1", "model=a%2Fb+c": "a/b+c"}


@pytest.mark.parametrize("around", ["{}", "list_contains(a, {})"])
def test_what_spark_cannot_compute_is_refused_inside_a_search_too(around):
    expression = Expression(around.format("regexp_extract(a, 'x', 1, 'i')"), "click")
    with pytest.raises(InputError, match="cannot be translated for spark"):
        expression.sql({"a": ("a", "text")}, Package("spark"), None)
