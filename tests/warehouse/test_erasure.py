"""forget and prune: what they remove is in no file, and what they keep has not moved."""

import json
import shutil
import signal
from datetime import date

import duckdb
import pytest

import rankwh
from rankwh.daily.provenance import has_same_inputs
from rankwh.engines.duck import DuckDB
from rankwh.warehouse import Warehouse
from rankwh.warehouse.forgotten import Forgotten
from rankwh.warehouse.place import Folder
from rankwh.warehouse.writer import open_writer
from support.project import DAY, Project, at, event, nearly, shown
from support.storage import ask_catalog, commit_again, first_release, killed_at, stored_text

NEXT_DAY = "2023-07-16"
ANNA, HER_QUERY = "anna.berg@example.com", "rare illness"
FIGURES = ("daily_metrics", "daily_positions", "daily_exposure", "daily_quality_reasons")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    def request(request_id, user_id, query, hour, **others):
        return shown(request_id, "ab", at(hour), user_id=user_id, query=query, search=query, shop="north", **others)

    rows = [
        *request(f"{ANNA}/1", ANNA, HER_QUERY, 9),
        *request("r2", ANNA, "shoes", 10),
        *request("r3", "42", "shoes", 11),
        *request("u421-4", "421", "hats", 12),
        *request("u42-5", "42", "hats", 33),
        *(row | {"position": HER_QUERY} for row in request(f"{ANNA}/6", ANNA, HER_QUERY, 13)),
    ]
    events = [event("click", "b", f"{ANNA}/1"), event("click", "a", "r2", at(10, 60))]
    events += [event("click", "a", "u42-5", at(33, 60))]
    project = Project(tmp_path_factory.mktemp("built"))
    project.logs(rows, events, 'dimensions = ["query", "search", "shop"]\nmax_rejected = 1')
    project.build(DAY, NEXT_DAY)
    rankwh.alerts(DAY, NEXT_DAY, config=project.config)
    entries = [["default", "query", HER_QUERY, "ctr"], ["default", "query", "hats", "ctr"]]
    project.write(f"warehouse/reported/calibrated/{NEXT_DAY}.json", json.dumps(entries))
    return project


def segments(project, dimension):
    sql = f"from daily_segment_metrics where dt = '{DAY}' and dimension = '{dimension}' and metric = 'ap'"
    return {row["segment"]: (row["requests"], row["numerator"]) for row in project.query(sql)}


def test_a_forgotten_user_is_in_no_file_even_after_a_rebuild_and_no_figure_moves(shop):
    before = [shop.table(name) for name in FIGURES]
    shop.write("warehouse/.staging/1/scratch/left.csv", ANNA)
    assert ANNA in stored_text(shop) and HER_QUERY in stored_text(shop)

    assert rankwh.forget(ANNA, config=shop.config) == [{"dt": date(2023, 7, 15), "requests": 2}]
    for rebuild in (False, True):
        if rebuild:
            shop.build(DAY, NEXT_DAY)
        text = stored_text(shop)
        assert ANNA not in text and HER_QUERY not in text
        assert [shop.table(name) for name in FIGURES] == [nearly(rows) for rows in before]
        # Her first click was at position 2, and her second at 1. Another user has searched for shoes too.
        expected = {"(forgotten)": (1, 0.5), "shoes": (2, 1), "hats": (1, 0)}
        assert segments(shop, "query") == segments(shop, "search") == expected
        assert segments(shop, "shop") == {"north": (4, 1.5)}
        hers = "select query, shop, position from recommendation_metrics join credited_events using (request_id)"
        assert ask_catalog(shop.warehouse, f"{hers} where user_id is null order by position") == [
            ["(forgotten)", "north", 1],
            ["(forgotten)", "north", 2],
        ]
    assert len(shop.query("from shown_items join recommendation_metrics using (dt, request_id)")) == 5 * 2
    assert "hats" in (shop.warehouse / "reported" / "calibrated" / f"{NEXT_DAY}.json").read_text()
    assert [Forgotten(Folder(shop.warehouse)).holds(each) for each in (ANNA, "42", None)] == [True, False, False]


def test_forgetting_clears_a_users_devices_sessions_and_addresses(project):
    def request(request_id, hour, query, page, **ids):
        return shown(request_id, "ab", at(hour), query=query, page=page, country="Luxembourg", **ids)

    rows = [
        *request("her-phone/1", 9, "Rare illness", "/s?q=rare+illness", device_id="her-phone", session_id="visit-1"),
        *request("r2", 33, "é", "/s?q=%C3%A9", user_id="u42", device_id="family-pc", session_id="visit-2"),
        *request("r3", 34, None, "/item?from=divorce&u=u42", session_id="visit-2"),
        *request("r4", 35, "é", "/s?q=%C3%A9", user_id="u7", device_id="family-pc", session_id="visit-3"),
        *request("r5", 10, "hats", "/s?q=hats", device_id="42", session_id="visit-4"),
        *request("r6", 11, "socks", "/", user_id="42"),
    ]
    events = [
        event("login", None, ts=at(26), user_id="u42", device_id="her-phone"),
        event("purchase", "a", ts=at(10), device_id="her-phone", value=5),
        event("click", "b", "r4", at(35, 5)),
    ]
    project.logs(rows, events, 'dimensions = ["page", "country"]\nmeasures = ["requests_per_session", "revenue"]')
    project.build(DAY, NEXT_DAY)
    before = project.table("daily_metrics")
    private = ["u42", "her-phone", "family-pc", "visit-1", "visit-2", "illness", "divorce"]
    assert all(text in stored_text(project) for text in private)

    assert [row["requests"] for row in rankwh.forget("u42", 42, config=project.config)] == [2, 1]
    for rebuild in (False, True):
        if rebuild:
            project.build(DAY, NEXT_DAY)
        stored = stored_text(project)
        assert not [text for text in private if text in stored]
        assert project.table("daily_metrics") == nearly(before)
        kept = project.query("select user_id, device_id, query, page, country from recommendation_metrics order by ts")
        assert [tuple(row.values())[:4] for row in kept] == [
            (None, None, None, "(forgotten)"),
            (None, "42", "hats", "/s?q=hats"),
            (None, None, None, "/"),
            (None, None, None, "(forgotten)"),
            (None, None, None, "(forgotten)"),
            ("u7", None, "é", "/s?q=%C3%A9"),
        ]
        assert {row["country"] for row in kept} == {"Luxembourg"}
        assert project.query("select user_id, device_id, value from all_purchases") == [
            {"user_id": None, "device_id": None, "value": 5}
        ]
    assert not project.table("user_devices")
    assert "an unknown user" in project.run("explain", "--date", NEXT_DAY, "r2").output
    assert not any(row["differences"] for row in rankwh.verify(DAY, NEXT_DAY, config=project.config))


def test_a_short_id_is_not_found_inside_a_longer_one(shop):
    result = shop.run("forget", "42", "nobody")

    assert result.exit_code == 0 and "No request has the id 'nobody'" in result.stderr
    users = shop.column("user_id")
    assert (users["r3"], users["u421-4"], "u42-5" in users, len(users)) == (None, "421", False, 5)
    assert Forgotten(Folder(shop.warehouse)).new_request_id("u42-5") in users
    assert rankwh.forget([42], config=shop.config) == []


def test_an_id_is_forgotten_in_either_of_unicodes_spellings(shop, caplog):
    users = "case user_id when '42' then 'zo\u00eb' when '421' then 'rene\u0301' end"
    commit_again(shop, DAY, recommendation_metrics=f"select * replace ({users} as user_id) from old")
    assert rankwh.forget("zoe\u0308", "ren\u00e9", config=shop.config) == [{"dt": date(2023, 7, 15), "requests": 2}]
    assert set(shop.column("user_id").values()) == {None, "42"} and "No request" not in caplog.text


def test_any_table_loses_its_mentions_of_a_forgotten_user(shop):
    rankwh.forget(ANNA, 42, 'o"neil', config=shop.config)
    kept = ["42 of 300 requests", "such as '421'", f"x{ANNA}"]
    mended = {
        f'{{"user": "{ANNA}"}}': '{"user": "(forgotten)"}',
        "42 of 300 don't match, such as '42'": "42 of 300 don't match, such as '(forgotten)'",
        f"they have 'a' and '{ANNA}/{HER_QUERY}', and '42'.": "they have 'a' and '(forgotten)', and '(forgotten)'.",
        '1,"o""neil",2': '1,"(forgotten)",2',
    }
    details = [*mended, *kept]
    day = date(2023, 7, 15)
    with open_writer(rankwh.load_settings(shop.config)) as writer, DuckDB(writer.scratch) as engine:
        engine.connection.execute("create table notes as select ? as dt, unnest(?) as detail", [day, details])
        engine.write_days("from notes", {day: writer.new_folder("notes", day)})
        writer.carry_over(day)
        writer.commit([day], {})
    [file] = Warehouse(rankwh.load_settings(shop.config)).files("notes", [day])
    assert sorted(text for (text,) in duckdb.connect().sql(f"select detail from '{file}'").fetchall()) == sorted(
        [*mended.values(), *kept]
    )


@pytest.mark.parametrize(("event", "part"), [("os.rename", ".ok"), ("shutil.rmtree", "/data/")])
def test_a_killed_forget_is_finished_without_the_ids(shop, event, part):
    assert killed_at(shop, event, part, 1, "forget", ANNA) == -signal.SIGKILL
    assert ask_catalog(shop.warehouse, "select count(*) from recommendation_metrics") == [[5]]
    assert "rankwh repair" in shop.run("prune", "--before", DAY).stderr

    assert shop.run("repair").stderr == ""
    assert ANNA not in stored_text(shop) and HER_QUERY not in stored_text(shop)


def test_forget_says_which_damaged_days_it_passed_over(shop):
    shutil.rmtree(shop.warehouse / "data" / "daily_metrics" / f"dt={DAY}")
    with pytest.raises(rankwh.InputError, match=f"--date {DAY}`"):
        rankwh.forget("42", config=shop.config)
    assert shop.query(f"select user_id from recommendation_metrics where dt = '{NEXT_DAY}'") == [{"user_id": None}]
    assert shop.run("repair").exit_code == 2

    shop.build(DAY)
    assert shop.run("repair").exit_code == 0
    assert "42" not in shop.column("user_id").values()


def test_prune_deletes_the_earlier_days_which_may_be_built_again(shop):
    assert rankwh.prune(NEXT_DAY, config=shop.config) == [{"dt": date(2023, 7, 15), "requests": 4}]
    assert not list(shop.warehouse.rglob(f"*{DAY}*"))
    assert ask_catalog(shop.warehouse, "select distinct dt::text from daily_metrics") == [[NEXT_DAY]]

    shop.build(DAY)
    assert ask_catalog(shop.warehouse, "select count(*) from recommendation_metrics") == [[5]]


def test_a_killed_prune_has_deleted_whole_days(shop):
    assert killed_at(shop, "shutil.rmtree", "/data/", 3, "prune", "--before", NEXT_DAY) == -signal.SIGKILL
    assert ask_catalog(shop.warehouse, "select count(*) from recommendation_metrics") == [[1]]
    assert len(shop.table("recommendation_metrics")) == 1

    shop.run("repair")
    assert not list(shop.warehouse.rglob(f"*{DAY}*"))


def test_a_transaction_from_before_a_deletion_fails_and_does_not_lose_the_day(shop):
    with duckdb.connect(shop.warehouse / "rankwh.duckdb", read_only=True) as client:
        client.execute("begin; select count(*) from runs")
        rankwh.forget(ANNA, config=shop.config)
        with pytest.raises(duckdb.Error, match="Run it again"):
            client.execute("select count(*) from recommendation_metrics")


@pytest.mark.parametrize(
    ("words", "message"),
    [(["prune", "--before", "2123-07-15"], "in the future"), (["forget", " "], "blank")],
)
def test_a_slip_deletes_nothing(shop, words, message):
    result = shop.run(*words)
    assert result.exit_code == 2 and message in result.stderr
    assert len(shop.table("recommendation_metrics")) == 5


SECRETS = {
    "impressions_options": "where = \"user_id <> 'WHERE-SECRET'\"",
    "impressions.columns": """user_id = "md5('SALT-SECRET' || user_id)"
        click = "position::int = length('FLAG-SECRET')" """,
}


def test_no_sql_of_the_user_is_stored_or_shown(project):
    rows = shown("r", "ab", user_id="u")
    project.logs(rows, **SECRETS | {"impressions.columns": SECRETS["impressions.columns"].replace("= len", "< len")})
    project.build()
    assert "SECRET" not in stored_text(project)

    message = project.logs(rows, **SECRETS).run("verify", "--date", DAY).stderr
    assert "impressions.columns.click was SQL with digest" in message and "SECRET" not in message


def test_a_run_knows_whether_its_logs_are_read_alike(project):
    def is_alike(run, old, new):
        return has_same_inputs(run, rankwh.load_settings(project.settings(text.replace(old, new)).config))

    text = first_release(project).config.read_text()
    [old_run] = project.query("from runs where is_current")
    project.build()
    for run in (old_run, *project.table("runs")):
        assert is_alike(run, "[impressions]", "k = 3\n[impressions]")
        assert not is_alike(run, "[impressions]", 'timezone = "Asia/Tokyo"\n[impressions]')
        assert not is_alike(run, "[events]", '[events]\nwhere = "true"')

    rows = "select 'r' as request_id, 'a' as item_id, 1 as position, timestamp '2023-07-16' as ts, true as click"
    project.settings(text := f'[impressions]\nsql = "{rows}"').build(NEXT_DAY)
    [run] = project.query(f"from runs where dt = '{NEXT_DAY}'")
    assert is_alike(run, " as ts", "  as ts") and not is_alike(run, "'r'", "'s'")
