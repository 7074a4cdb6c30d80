"""Each mistake gets a short message with its cause and remedy, and the figures stay as they were."""

import gzip

import pytest

from rankwh.results import limits
from support.project import DAY, Project, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

HEADER = "request_id,user_id,model,category,ts,item_id,position\n"
EVENTS = "ts,request_id,user_id,item_id,event_type,value\n"
CLICK = f"{DAY} 09:00:10,graded,u1,earbuds,click,\n"


def impression(ts=f"{DAY} 09:00:00", position=1, category="toys"):
    return f"graded,u1,v1,{category},{ts},earbuds,{position}\n"


def settings(top="", impressions="", rest=""):
    return f'{top}\n[impressions]\npath = "impressions.csv"\n{impressions}\n[events]\npath = "events.csv"\n{rest}'


def mapped(line):
    return settings(rest=f"[impressions.columns]\n{line}")


MISTAKES = {
    "a missing file": ("impressions.csv", None, "no file matches impressions.csv"),
    "a missing column": ("impressions.csv", (HEADER + impression()).replace("item_id", "sku"), "no column 'item_id'"),
    "a missing dimension": ("rankwh.toml", settings('dimensions = ["shelf"]'), "no column 'shelf'"),
    "a column twice": ("impressions.csv", HEADER.replace("model", "ts") + impression(), "names a column twice: "),
    "an empty file": ("events.csv", "", "events.csv is empty"),
    "only a header": ("impressions.csv", HEADER, "have no rows"),
    "only a header of events": ("events.csv", EVENTS, "has no events for 2023-07-15"),
    "events of another month": ("events.csv", EVENTS + CLICK.replace("-07-", "-06-"), "has no events for"),
    "events without ids": ("events.csv", "ts,item_id,event_type\n", "no request_id, user_id or device_id"),
    "ids that do not match": ("events.csv", EVENTS + CLICK.replace("graded", "R-graded"), "request_id 'R-graded'"),
    "unknown types only": ("events.csv", EVENTS + CLICK.replace("click", "tap"), 'such as tap = "click"'),
    "a truncated gzip": (
        "events.csv",
        gzip.compress((EVENTS + CLICK * 99).encode())[:-20],
        "truncated or damaged gzip",
    ),
    "a gzip with a wrong checksum": (
        "events.csv",
        gzip.compress((EVENTS + CLICK).encode())[:-8] + bytes(8),
        "damaged gzip",
    ),
    "a truncated Parquet file": ("events.csv", b"PAR1 and no more", "damaged Parquet"),
    "a spreadsheet": ("events.csv", b"PK\x03\x04", "Save it as CSV"),
    "NaN seconds": ("events.csv", EVENTS + CLICK.replace("click,", "dwell,NaN"), "NaN or infinite seconds"),
    "negative seconds": (
        "events.csv",
        EVENTS + CLICK.replace("click,", "watch,-3"),
        "line 2, request graded: negative seconds",
    ),
    "a word for a number": ("events.csv", EVENTS + CLICK.replace("click,", "dwell,long"), "unreadable value: 'long'"),
    "an ambiguous number": ("events.csv", EVENTS + CLICK.replace("click,", 'dwell,"1,234"'), 'decimal = ","'),
    "an ambiguous date": ("impressions.csv", HEADER + impression("07/08/2023 09:00"), "timestamp_format"),
    "two date orders": (
        "impressions.csv",
        HEADER + impression("15/07/2023") + impression("07/15/2023"),
        "day first in",
    ),
    "a two-digit year": ("impressions.csv", HEADER + impression("15-07-23 09:00"), "timestamp_format"),
    "an ambiguous zone": ("impressions.csv", HEADER + impression(f"{DAY} 09:00:00 CST"), "unreadable ts"),
    "positions from zero": ("impressions.csv", HEADER + impression(position=0), "first_position = 0"),
    "a fractional position": ("impressions.csv", HEADER + impression(position=1.5), "unreadable position: '1.5'"),
    "GBK": ("impressions.csv", (HEADER + impression(category="图书")).encode("gbk"), 'encoding = "gbk"'),
    "UTF-16": ("impressions.csv", (HEADER + impression()).encode("utf-16"), '"utf-16"'),
    "an endless line": ("events.csv", EVENTS + "x" * (limits.LINE_BYTES + 1), "longer than the limit"),
    "no settings": ("rankwh.toml", None, "rankwh init"),
    "broken TOML": ("rankwh.toml", "k = ", "not valid TOML"),
    "no impressions section": ("rankwh.toml", "k = 5", "[impressions] is missing"),
    "a misspelt key": ("rankwh.toml", settings("dimension = []"), "Did you mean 'dimensions'?"),
    "a misspelt key in a section": ("rankwh.toml", settings(impressions="encodng = 'gbk'"), "Did you mean 'encoding'?"),
    "a key below its place": ("rankwh.toml", settings(impressions="k = 5"), "Move it to the top"),
    "a misspelt zone": ("rankwh.toml", settings('timezone = "Europe/Berln"'), "Europe/Berlin"),
    "a cutoff of zero": ("rankwh.toml", settings("k = 0"), "k is 0, but"),
    "a misspelt measure": ("rankwh.toml", settings('measures = ["ndgc@5"]'), "Did you mean 'ndcg'?"),
    "too many measures": ("rankwh.toml", settings(f"measures = {['rr'] * 101}"), "the limit is 100"),
    "too many dimensions": ("rankwh.toml", settings(f"dimensions = {[f'd{n}' for n in range(21)]}"), "the limit is 20"),
    "our column as a dimension": ("rankwh.toml", settings('dimensions = ["model"]'), "cannot be a dimension"),
    "SQL as a dimension": ("rankwh.toml", settings('dimensions = ["a; drop"]'), "cannot name a column"),
    "a misspelt field": ("rankwh.toml", mapped('itemid = "item_id"'), "Did you mean 'item_id'?"),
    "a misspelt column": ("rankwh.toml", mapped('item_id = "itme_id"'), "Did you mean 'item_id'?"),
    "a second statement": ("rankwh.toml", mapped('item_id = "item_id; drop table x"'), "exactly one"),
    "a subquery": ("rankwh.toml", mapped('item_id = "(select 1)"'), "one value of one row"),
    "an aggregate": ("rankwh.toml", mapped('item_id = "max(item_id)"'), "one value of one row"),
    "broken SQL": ("rankwh.toml", mapped('item_id = "case when"'), "not valid SQL"),
    "an unknown function": (
        "rankwh.toml",
        mapped('item_id = "nonesuch(item_id)"'),
        "item_id under [impressions.columns]",
    ),
    "a cast that fails": ("rankwh.toml", mapped('position = "item_id::int"'), "[impressions]"),
    "sql that writes": ("rankwh.toml", '[impressions]\nsql = "drop table x"', "must be one SELECT"),
    "no outcomes at all": ("rankwh.toml", '[impressions]\npath = "impressions.csv"', "nothing to grade"),
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop")).shop()
    project.build()
    assert figures_on_disk(project)
    return project


def figures_on_disk(project):
    """A refusal is noted in a new run of the day, whose other files are the same."""
    files = (file for file in project.warehouse.glob("data/*/dt=2*/*/*") if "daily_status" not in file.parts)
    return {(file.parents[1], file.read_bytes()) for file in files}


def refusal(project, *arguments):
    before = figures_on_disk(project)
    result = project.run("metrics", *arguments)
    assert result.exit_code == 2, result.output
    assert figures_on_disk(project) == before
    assert len(result.stderr.splitlines()) <= 6
    return result.stderr


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(shop, mistake):
    name, content, message = MISTAKES[mistake]
    if content is None:
        (shop.folder / name).unlink()
    else:
        shop.write(name, content)
    assert message in refusal(shop, "--date", DAY)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["15/07/2023"], "YYYY-MM-DD"),
        (["2023-02-30"], "is not a date"),
        (["2023-08-01"], "cover 2023-07-15 to 2023-07-16"),
        ([DAY, "--to", "2023-07-01"], "Swap the dates"),
        (["1980-01-01", "--to", DAY], "the limit is 3,700"),
        (["9999-12-31"], "outside the years"),
    ],
)
def test_a_bad_date_is_named_and_changes_nothing(template, dates, message):
    assert message in refusal(template, "--date", *dates)


def test_too_many_bad_rows_refuse_their_own_day_alone(project):
    rows = shown("good", "a", click=1) + shown("bad", "a", at(33), click="perhaps")
    result = project.logs(rows).run("metrics", "--date", DAY, "--to", "2023-07-16")
    assert result.exit_code == 2 and "unreadable click: 'perhaps'" in result.stderr
    assert project.column("clicks") == {"good": 1}


def test_a_busy_day_whose_events_all_come_too_early_is_no_day_of_zeros(project):
    impressions = [row for n in range(100) for row in shown(f"r{n}", "a")]
    events = [event("click", "a", f"r{n}", at(1)) for n in range(100)]
    assert "keep the same time" in refusal(project.logs(impressions, events), "--date", DAY)


def test_a_missing_folder_of_events_is_no_day_of_zeros(project):
    project.write("2023-07-14/events.csv", [event("click", "a", "r", at(-3))])
    project.logs(shown("r", "a")).settings(settings().replace("events.csv", "{date}/events.csv"))
    assert "has no events for 2023-07-15" in refusal(project, "--date", DAY)


def test_a_list_past_the_limit_is_refused(project):
    sql = f"select 'r' as request_id, '{DAY}' as ts, range({limits.LIST_LENGTH + 1}) as items"
    project.settings(f'max_rejected = 1\n[impressions]\nsql = "{sql}"\n[impressions.columns]\nclick = "position = 1"')
    assert "longer than the limit" in refusal(project, "--date", DAY)


def test_contradictory_judgments_are_refused(project):
    project.write("judgments.csv", "query,item_id,grade\nq,a,1\nq,a,1\nq,a,2\n")
    project.logs(shown("r", "a", query="q"), judgments='path = "judgments.csv"')
    assert "judgments.csv, line 4: a second, different grade" in refusal(project, "--date", DAY)


def test_a_grade_under_another_name_is_not_taken_for_all_ones(project):
    project.write("judgments.csv", "query,item_id,relevance\nq,a,0\nq,b,1\n")
    project.logs(shown("r", "ab", query="q"), judgments='path = "judgments.csv"')
    assert 'as grade = "relevance"' in refusal(project, "--date", DAY)

    settings = project.config.read_text()
    for grade, reciprocal_rank in [("relevance", 1 / 2), ("1", 1)]:
        project.settings(f'{settings}\n[judgments.columns]\ngrade = "{grade}"').build()
        assert project.column("rr") == {"r": reciprocal_rank}


@pytest.mark.parametrize("name", ["items", "judgments"])
def test_item_ids_in_another_spelling_are_refused(project, name):
    project.write("listed.csv", "query,item_id\nq,doc-7\n")
    project.logs(shown("r", "7", query="q", click=1), **{name: 'path = "listed.csv"'})
    assert f"in [{name}]: they have '7', and it has 'doc-7'" in refusal(project, "--date", DAY)


def test_queries_in_another_spelling_are_named(project):
    project.write("judgments.csv", "query,item_id\nShoes,a\n")
    result = project.logs(shown("r", "a", query="shoes"), judgments='path = "judgments.csv"').run(
        "metrics", "--date", DAY
    )
    assert "they have 'shoes', and it has 'Shoes'" in result.stderr
    assert project.column("ndcg") == {"r": None}


@pytest.mark.parametrize(("column", "is_noted"), [("amount", True), ("value", False)])
def test_purchases_without_a_value_column_are_noted(project, column, is_noted):
    figures = project.logs(shown("r", "a"), [event("purchase", "a", "r", **{column: 5})]).build()
    assert any("If purchases have a value" in note for note in figures.notes) == is_noted


def test_one_chance_match_does_not_hide_an_id_mismatch(project):
    impressions = [row for n in range(200) for row in shown(f"r{n}", "7")]
    events = [event("click", "seven" if n else "7", f"r{n}") for n in range(200)]
    assert "only 1 of 200 click events" in refusal(project.logs(impressions, events), "--date", DAY)


@pytest.mark.parametrize(
    ("suffix", "requests", "message"), [("csv", 1, "2.csv has no outcome"), ("jsonl", 100, "renamed")]
)
def test_a_renamed_outcome_is_no_day_of_zeros(project, suffix, requests, message):
    project.write(f"1.{suffix}", shown("r", "a", at(-5), clicked=1))
    project.write(f"2.{suffix}", [row for n in range(requests) for row in shown(f"r{n}", "a", is_click=1)])
    project.settings(f'[impressions]\npath = "*.{suffix}"\n[impressions.columns]\nclick = "clicked"')
    assert message in refusal(project, "--date", DAY)
