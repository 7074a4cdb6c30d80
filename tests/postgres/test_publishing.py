import json
import math
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import rankwh
from rankwh.postgres import copying
from rankwh.postgres.connection import Session
from rankwh.warehouse import Warehouse, deleting
from support.project import Project, at, event, shown
from support.storage import add_column, commit_again, second_release

pytestmark = pytest.mark.usefixtures("no_catalog")

DAYS = ["2023-07-13", "2023-07-14", "2023-07-15"]
BUILT_LATER = """select * replace (false as is_current) from old
    union all select * replace (built_at + interval 1 hour as built_at) from old"""


def three_days(project, clicked="b"):
    """Each day has two requests for books and one for toys. Only the first has a click, on `clicked`."""
    impressions, events = [], []
    for day, hours in zip(DAYS, (-39, -15, 9), strict=True):
        for nth, category in enumerate(["books", "books", "toys"]):
            impressions += shown(
                f"{day}/{nth}", "abc", at(hours), category=category, region="north", user_id=f"user-{nth}"
            )
        events.append(event("click", clicked, f"{day}/0", at(hours, 60)))
    return project.logs(impressions, events, 'dimensions = ["category"]')


@pytest.fixture(scope="module")
def built_shop(tmp_path_factory):
    project = three_days(Project(tmp_path_factory.mktemp("built")))
    project.build(DAYS[0], DAYS[-1])
    return project


@pytest.fixture
def shop(built_shop, project):
    """A warehouse of three days, to change at will."""
    shutil.copytree(built_shop.folder, project.folder, dirs_exist_ok=True)
    return project


def publish(project, database, **options):
    """The days that were copied."""
    return [str(row["dt"]) for row in rankwh.publish(database.url, config=project.config, **options)]


def ask(database, sql):
    with database.connect() as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def assert_same_rows(project, database, schema="public", lists=False):
    """Every table in PostgreSQL holds exactly the warehouse's rows."""
    warehouse = Warehouse(rankwh.load_settings(project.config))
    tables = [table for table in warehouse.manifest.tables if lists or table != "shown_items"]
    with warehouse.connect(tables, warehouse.commits) as engine, database.connect() as connection:
        for table in tables:
            ours = engine.rows(f"select * from {table}")
            columns = ", ".join(f'"{name}"' for name in ours.columns)
            theirs = connection.execute(f"select {columns} from {schema}.{table}")
            assert Counter(theirs) == Counter(tuple(row.values()) for row in ours), table


def wait_for_a_blocked_session(database):
    for _ in range(600):
        sql = "select pid from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()"
        if blocked := ask(database, sql):
            return blocked[0][0]
        time.sleep(0.05)
    pytest.fail("nothing came to wait for the lock")


def test_every_table_arrives_exactly_with_comments_and_indexes(built_shop, postgres):
    result = built_shop.run("publish", postgres.url)

    assert result.exit_code == 0 and "Copied 3 days to schema public" in result.stdout
    assert_same_rows(built_shop, postgres)
    comments = """select col_description(table_name::regclass, ordinal_position) from information_schema.columns
                  where table_schema = 'public'"""
    assert all(text for (text,) in ask(postgres, comments))
    indexes = ask(postgres, "select indexdef from pg_indexes where tablename = 'recommendation_metrics'")
    assert {text.partition("USING ")[2] for (text,) in indexes} == {"btree (dt)", "hash (request_id)"}


def test_percentile_is_exact_on_large_groups_in_a_read_only_transaction(built_shop, postgres):
    publish(built_shop, postgres)
    with postgres.connect() as connection:
        connection.execute("set default_transaction_read_only = on")
        sql = """select n % 2, percentile(sin(n), 0.3), percentile(case when n < 3 then n end, 0.25),
                     percentile(null, 0.5)
                 from generate_series(0, 19999) as n group by 1 order by 1"""
        rows = connection.execute(sql).fetchall()

    even, odd = (approx(np.quantile(np.sin(np.arange(first, 20000, 2)), 0.3), abs=1e-12) for first in (0, 1))
    assert rows == [(0, even, 0.5, None), (1, odd, 1, None)]


def test_only_changed_days_are_copied_with_a_new_column_and_days_under_other_rules_are_named(shop, postgres):
    publish(shop, postgres)
    assert publish(shop, postgres) == []

    three_days(shop, clicked="a")
    shop.settings("k = 2\n" + shop.config.read_text().replace('"category"', '"category", "region"')).build(DAYS[-1])

    result = shop.run("publish", postgres.url)
    assert "Copied 1 day" in result.stdout
    assert "2023-07-13 to 2023-07-14 were built under other settings (k was 10, now 2)" in result.stderr
    assert_same_rows(shop, postgres)
    assert ask(postgres, "select max(ndcg), max(region) from recommendation_metrics") == [(1, "north")]


def test_lists_are_copied_only_on_request_and_never_go_stale(shop, postgres):
    publish(shop, postgres)
    assert ask(postgres, "select to_regclass('shown_items')") == [(None,)]
    assert publish(shop, postgres, lists=True) == DAYS

    commit_again(shop, DAYS[-1])
    assert publish(shop, postgres) == DAYS[-1:]
    assert ask(postgres, "select max(dt)::text, count(*) from shown_items") == [(DAYS[1], 2 * 3 * 3)]
    assert publish(shop, postgres, lists=True) == DAYS[-1:]
    assert_same_rows(shop, postgres, lists=True)


def test_a_refused_day_arrives_as_its_status_until_it_is_published(project, postgres):
    statuses = "select dt::text, status from daily_status"
    assert project.logs(shown("r", "a", click="perhaps")).run("metrics", "--date", DAYS[-1]).exit_code == 2
    assert publish(project, postgres) == DAYS[-1:] and publish(project, postgres) == []
    assert ask(postgres, statuses) == [(DAYS[-1], "refused")]

    project.logs(shown("r", "a", click=1)).build()
    assert publish(project, postgres) == DAYS[-1:]
    assert ask(postgres, statuses) == [(DAYS[-1], "final")]


def test_a_warehouse_of_format_1_arrives_whole_before_and_after_its_migration(project, postgres):
    assert len(publish(second_release(project), postgres)) == 4
    assert_same_rows(project, postgres)
    rankwh.repair(config=project.config)
    assert len(publish(project, postgres)) == 4
    assert ask(postgres, "select dt::text from daily_status where status = 'doubtful'") == [("2023-07-14",)]


def test_a_cut_off_publish_leaves_whole_days_and_the_next_completes_it(shop, postgres):
    publish(shop, postgres)
    commit_again(shop, *DAYS, recommendation_metrics="select * replace (1::double as ndcg) from old", runs=BUILT_LATER)
    # The last table to be copied stalls on the second day, with all the others written.
    ask(
        postgres,
        f"""create function stall() returns trigger language plpgsql as
                'begin perform pg_advisory_xact_lock(1); return new; end';
            create trigger stall before insert on runs for each row when (new.dt = '{DAYS[1]}')
                execute function stall()""",
    )
    command = [sys.executable, "-m", "rankwh", "publish", postgres.url, "--config", shop.config]
    with postgres.connect() as holder:
        holder.execute("select pg_advisory_lock(1)")
        with subprocess.Popen(command) as publisher:
            try:
                wait_for_a_blocked_session(postgres)
            finally:
                publisher.kill()

    best = "select max(ndcg), count(*) from recommendation_metrics group by dt order by dt"
    old = (approx(1 / math.log2(3)), 3)
    assert ask(postgres, best) == [(1, 3), old, old]
    assert ask(postgres, "select count(*) from runs group by dt order by dt") == [(2,), (1,), (1,)]
    assert publish(shop, postgres) == DAYS[1:]
    assert_same_rows(shop, postgres)


def test_a_lost_connection_is_a_short_message(built_shop, postgres):
    publish(built_shop, postgres)
    with postgres.connect() as holder, ThreadPoolExecutor() as pool, holder.transaction():
        holder.execute("lock table rankwh_days")
        publisher = pool.submit(publish, built_shop, postgres)
        ask(postgres, f"select pg_terminate_backend({wait_for_a_blocked_session(postgres)})")
        with pytest.raises(rankwh.InputError, match="Run again to publish the rest"):
            publisher.result()


def test_two_publishers_at_once_copy_each_day_once(built_shop, postgres):
    start = threading.Barrier(2)

    def race(_):
        start.wait()
        return publish(built_shop, postgres)

    with ThreadPoolExecutor() as pool:
        assert sorted(day for days in pool.map(race, range(2)) for day in days) == DAYS
    assert_same_rows(built_shop, postgres)


def test_a_schema_holds_one_warehouse(built_shop, project, postgres):
    project.logs(shown("other", "ab", at(33), click=1)).build("2023-07-16")
    publish(built_shop, postgres)

    with pytest.raises(rankwh.InputError, match=r"2023-07-13 to 2023-07-15\.\n.*--schema.*--replace"):
        publish(project, postgres)
    publish(project, postgres, schema='Other "shop"; 100%')
    assert_same_rows(built_shop, postgres)
    assert_same_rows(project, postgres, schema='"Other ""shop""; 100%"')

    ask(postgres, "create table notes as select 1 as n; create view mine as select * from daily_metrics")
    assert publish(project, postgres, replace=True) == ["2023-07-16"]
    assert_same_rows(project, postgres)
    assert ask(postgres, "select n, count(distinct dt) from notes, mine group by n") == [(1, 1)]


def test_a_moved_warehouse_carries_on_and_its_old_copy_cannot_undo_it(built_shop, shop, postgres):
    publish(built_shop, postgres)
    commit_again(shop, DAYS[-1], runs=BUILT_LATER)

    assert publish(shop, postgres) == DAYS[-1:]
    with pytest.raises(rankwh.InputError, match="not built in"):
        publish(built_shop, postgres)


def test_a_day_deleted_from_the_warehouse_leaves_only_with_replace(shop, postgres):
    publish(shop, postgres)
    next(shop.warehouse.glob(f"commits/{DAYS[0]}_*")).unlink()

    with pytest.raises(rankwh.InputError, match=f"deleted from it: {DAYS[0]}"):
        publish(shop, postgres)
    assert publish(shop, postgres, replace=True) == DAYS[1:]
    assert_same_rows(shop, postgres)


def test_publish_follows_forget_and_prune_and_an_old_copy_cannot_undo_them(built_shop, shop, postgres):
    publish(shop, postgres)
    rankwh.forget("user-0", config=shop.config)
    assert publish(shop, postgres) == DAYS
    assert ask(postgres, "select count(*), min(user_id), count(user_id) from recommendation_metrics") == [
        (9, "user-1", 6)
    ]
    with pytest.raises(rankwh.InputError, match="not built in"):
        publish(built_shop, postgres)

    rankwh.prune(DAYS[2], config=shop.config)
    shop.build(DAYS[0])
    changes = rankwh.publish(postgres.url, config=shop.config)
    assert {str(row["dt"]): row["change"] for row in changes} == {DAYS[0]: "replaced", DAYS[1]: "deleted"}
    assert_same_rows(shop, postgres)

    rankwh.prune("2024-01-01", config=shop.config)
    publish(shop, postgres)
    assert ask(postgres, "select count(*) from recommendation_metrics") == [(0,)]


def test_a_database_whose_tables_are_all_replicated_takes_new_and_changed_days(shop, postgres):
    ask(postgres, "create publication everything for all tables")
    publish(shop, postgres)
    commit_again(shop, DAYS[-1], runs=BUILT_LATER)

    assert publish(shop, postgres) == DAYS[-1:]
    assert_same_rows(shop, postgres)


def test_nothing_outlives_a_transaction_so_a_pooler_may_lend_the_session_to_others(built_shop, postgres, monkeypatch):
    state = """select current_setting('search_path') as path, current_setting('lock_timeout') as timeout,
        (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks,
        (select count(*) from pg_prepared_statements) as prepared"""
    seen, transaction = [], Session.transaction

    @contextmanager
    def watched(session):
        with transaction(session):
            yield
        seen.extend(tuple(row.values()) for row in session.connection.execute(state))

    monkeypatch.setattr(Session, "transaction", watched)
    publish(built_shop, postgres, schema="elsewhere")
    assert set(seen) == set(ask(postgres, state))


@pytest.mark.parametrize(
    "theirs",
    [
        "create table runs as select date '2023-07-15' as dt",
        "create table runs ()",
        "create view daily_metrics as select 1 as one",
        "create table rankwh_days (dt date)",
    ],
)
def test_a_table_of_someone_else_is_never_touched(built_shop, postgres, theirs):
    ask(postgres, theirs)

    result = built_shop.run("publish", postgres.url, "--replace")

    assert result.exit_code == 2 and f"has {theirs.split()[2]}, which rankwh did not create" in result.stderr
    assert ask(postgres, "select count(*) from information_schema.tables where table_schema = 'public'") == [(1,)]


def test_a_percentile_of_someone_else_stays(built_shop, postgres):
    ask(postgres, "create function percentile(float8, float8) returns int language sql as 'select 42'")

    assert "percentile() of its own" in built_shop.run("publish", postgres.url).stderr
    assert ask(postgres, "select percentile(1, 0.5)") == [(42,)]


@pytest.mark.parametrize(
    "damage",
    [
        "drop table daily_metrics",
        "alter table recommendation_metrics drop column ndcg",
        "alter table daily_metrics alter column requests type text",
    ],
)
def test_what_was_dropped_or_retyped_comes_back(built_shop, postgres, damage):
    publish(built_shop, postgres)
    ask(postgres, damage)

    publish(built_shop, postgres)

    assert_same_rows(built_shop, postgres)


def test_a_column_may_change_its_type_between_days(shop, postgres, monkeypatch):
    def published():
        publish(shop, postgres)
        return [value for (value,) in ask(postgres, "select size from daily_exposure order by dt")]

    add_column(shop, DAYS[0], "daily_exposure", "'long' as size")
    assert published() == ["long", None, None]
    add_column(shop, DAYS[1], "daily_exposure", "2.5::double as size")
    assert published() == ["long", "2.5", None]

    monkeypatch.setattr(deleting, "GRACE_SECONDS", 0)
    commit_again(shop, DAYS[0], daily_exposure="select * exclude (size) from old")
    add_column(shop, DAYS[0], "daily_exposure", "7::double as size")
    assert published() == [7, 2.5, None]


def test_a_view_that_pins_a_type_is_named_and_keeps_no_forgotten_user_there(project, postgres):
    def build(kind, day):
        rows = [
            row
            for each, hours, tip in zip(DAYS, (-39, -15, 9), (2, 1, 0.4), strict=True)
            for row in shown(each, "a", at(hours), user_id="gone", click=1, tip=1 if kind == "count" else tip)
        ]
        project.logs(rows, signals=f'tip = "{kind}"').build(day, DAYS[-1])

    def published():
        return ask(postgres, "select user_id, tip from recommendation_metrics order by dt")

    build("count", DAYS[0])
    publish(project, postgres)
    ask(postgres, "create view tips as select tip from recommendation_metrics")
    build("sum", DAYS[1])
    rankwh.forget("gone", config=project.config)

    with pytest.raises(rankwh.InputError, match=f"(?s){DAYS[2]} is left out.*recommendation_metrics.tip .* view tips"):
        publish(project, postgres)
    assert published() == [(None, 1), (None, 1)]

    ask(postgres, "drop view tips")
    publish(project, postgres)
    assert published() == [(None, 1), (None, 1), (None, 0.4)]
    assert_same_rows(project, postgres)


def test_a_damaged_file_stops_at_a_whole_day(shop, postgres):
    next(shop.warehouse.glob(f"data/daily_metrics/dt={DAYS[1]}/*/*.parquet")).write_bytes(b"cut short")

    result = shop.run("publish", postgres.url)

    assert result.exit_code == 2 and f"rankwh metrics --date {DAYS[1]}" in result.stderr
    assert ask(postgres, "select distinct dt::text from recommendation_metrics") == [(DAYS[0],)]


def test_awkward_text_and_names_arrive(project, postgres):
    long_id = np.random.default_rng(0).bytes(5000).hex()
    ids = ['say "hi", \\N', "a\n\\.\nb", "a\r\nb\t", " 007 ", "'; drop table runs; --", "商品🙂", long_id, "a\0b"]
    long = "类" * 21  # 63 bytes
    dimensions = {f"{long}甲": "first", f"{long}乙": "second", "Region": "north", "xmin": "system"}
    project.write("log.parquet", [row for id_ in ids for row in shown(id_, "a", click=1, **dimensions)])
    project.settings(f'dimensions = {json.dumps(list(dimensions))}\n[impressions]\npath = "log.parquet"').build()

    result = project.run("publish", postgres.url)

    assert "NUL" in result.stderr
    rows = ask(
        postgres, f"select request_id, user_id, {long}甲, {long[:20]}_2, Region, xmin_2 from recommendation_metrics"
    )
    assert set(rows) == {(id_.strip(" ").replace("\0", "␀"), None, *dimensions.values()) for id_ in ids}


def test_a_large_table_goes_in_pieces(project, postgres, monkeypatch):
    monkeypatch.setattr(copying, "PIECE_BYTES", 1000)
    rows = "select n as request_id, 'a' as item_id, 1 as position, timestamp '2023-07-15' as ts, n % 2 as click"
    project.settings(f'[impressions]\nsql = "{rows} from range(20000) as numbers (n)"').build()

    publish(project, postgres)

    sql = "select count(*), count(distinct request_id), sum(ndcg), count(distinct cmin::text) > 1"
    assert ask(postgres, f"{sql} from recommendation_metrics") == [(20000, 20000, 10000, True)]


def test_a_role_without_rights_is_told_which_it_needs(built_shop, postgres):
    role = replace(postgres, user=f"{postgres.name}_role")
    ask(postgres, f"create role {role.user} login password '{role.password}'")

    with pytest.raises(rankwh.InputError, match="CREATE on the schema"):
        publish(built_shop, role)


def test_the_password_may_come_from_the_environment_and_is_not_stored(built_shop, postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.password)

    result = built_shop.run("publish", postgres.url.replace(f":{postgres.password}", ""))

    assert result.exit_code == 0
    assert postgres.password not in result.output + str(ask(postgres, "select * from runs, rankwh_days"))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://tester:hunter2@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://tester:hunter2@/postgres?host={folder}", "Check that the server is running"),
        ("postgresql://tester:x@hunter2@127.0.0.1:{port}/postgres", "%40"),
        ("postgresql://tester:12/hunter2@127.0.0.1:{port}/postgres", "%2F"),
        ("postgresql://tester:hunter2%@127.0.0.1:{port}/postgres", "%25"),
        ("postgresql://tester:hunter2", "not of the form"),
        ("postgresql+psycopg2://tester:hunter2@127.0.0.1:{port}/postgres", "not of the form"),
        ("host=127.0.0.1 port={port} password=x hunter2", "not of the form"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(built_shop, postgres_server, tmp_path, url, message):
    result = built_shop.run("publish", url.format(port=postgres_server.port, folder=tmp_path))

    assert result.exit_code == 2 and message in result.stderr
    assert "hunter2" not in result.output


def test_a_missing_extra_is_named(built_shop, postgres_server):
    program = "import sys; sys.modules['psycopg'] = None; from rankwh.cli import main; main()"
    command = [sys.executable, "-c", program, "publish", postgres_server.url, "--config", built_shop.config]

    result = subprocess.run(command, capture_output=True, text=True)

    assert result.returncode == 2
    assert result.stderr == "error: publishing needs psycopg. Install it with `pip install 'rankwh[postgres]'`.\n"
