"""A warehouse in object storage keeps the promises of one in a folder.

S3 is moto, on loopback. What takes many trials runs on fsspec's store in memory, through the same code.
"""

import itertools
import re
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import rankwh
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.engines.duck import DuckDB
from rankwh.warehouse import Warehouse, commits, copies, deleting, lease, writer
from rankwh.warehouse.remote import Remote
from rankwh.warehouse.store import place_of
from rankwh.warehouse.writer import open_writer
from support.bucket import add_history, serving
from support.pages import Site
from support.project import DAY, Project, at, shown
from support.storage import as_dbt_leaves_it, ask_catalog, second_release, stored_text

NEXT_DAY, ANNA = "2023-07-16", "anna.berg@example.com"
DAYS = [date(2023, 7, 15), date(2023, 7, 16)]
USERS = "select user_id from recommendation_metrics order by dt, request_id"
MEMORY = MemoryFileSystem()


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, serving(patch) as server:
        yield server


@pytest.fixture(autouse=True)
def own_machine(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(writer, "MARKER_DELAY_MS", 0)
    monkeypatch.setattr(commits, "MARKER_DELAY_MS", 0)
    yield folder
    MEMORY.pseudo_dirs[:] = [""]
    MEMORY.store.clear()


def shop_at(project, address):
    rows = [("r1", ANNA, 9), ("r2", "bob", 10), ("r3", "bob", 33)]
    lists = [row for request, user, hour in rows for row in shown(request, "ab", at(hour), user_id=user, click=1)]
    return project.logs(lists, settings=f'warehouse = "{address}"')


def settings_at(project, address):
    return rankwh.load_settings(project.settings(f'warehouse = "{address}"\n[impressions]\npath = "none.csv"').config)


@pytest.fixture(scope="module")
def on_disk(tmp_path_factory):
    project = shop_at(Project(tmp_path_factory.mktemp("on_disk")), "warehouse")
    project.build(DAY, NEXT_DAY)
    return project


@pytest.fixture
def in_memory(on_disk, project):
    """The folder, copied to a store."""
    MEMORY.put(str(on_disk.warehouse), "/team", recursive=True)
    return shop_at(project, "memory://team")


def fetched_days(server):
    return {
        found.groups() for _, target in server.besides_listings() if (found := re.search(r"/(\w+)/dt=([\d-]+)", target))
    }


def test_s3_is_built_read_by_the_day_and_forgets_its_versions(server, project, on_disk, own_machine):
    server.files.mkdir("shop")
    server.files.make_bucket_versioned("shop")
    for text in (b"old", b"new"):
        server.files.pipe_file("shop/search/data/notes.txt", text)
    shop_at(project, "s3://shop/search").build(DAY, NEXT_DAY)
    assert not project.warehouse.exists() and not (project.folder / "s3:").exists()

    server.requests.clear()
    sql = f"select * from daily_metrics where dt = '{NEXT_DAY}' order by all"
    assert project.query(sql) == on_disk.query(sql)
    assert fetched_days(server) == {("daily_metrics", NEXT_DAY)}
    assert {method for method, _ in server.requests} == {"GET", "HEAD"}

    reader = Warehouse.open(rankwh.load_settings(project.config))
    [copy] = reader.files("recommendation_metrics", DAYS[:1])
    server.refused = lambda method, target: method == "DELETE" and "versionId" in target
    with pytest.raises(rankwh.InputError, match="still have the users"):
        rankwh.forget(ANNA, config=project.config)
    server.refused = lambda method, target: False
    rankwh.repair(config=project.config)

    assert not list(own_machine.rglob(f"dt={DAY}/{copy.parent.name}"))
    with pytest.raises(rankwh.InputError, match="replaced or deleted while it was being read"):
        reader.files("recommendation_metrics", DAYS[:1])
    versions = server.files.call_s3("list_object_versions", Bucket="shop")["Versions"]
    old = {each["Key"].removeprefix("search/") for each in versions if not each["IsLatest"]}
    assert {key for key in old if key.startswith(("data/", ".bundle"))} == {"data/notes.txt"}
    assert not [each for each in versions if f"dt={DAY}/{copy.parent.name}/" in each["Key"]]
    assert [row["user_id"] for row in project.query(USERS)] == [None, "bob", "bob"]


def test_s3_is_pulled_into_served_and_published(server, project, on_disk, postgres):
    server.files.mkdir("team")
    project.settings('warehouse = "s3://team/search"')
    assert len(rankwh.pull(as_dbt_leaves_it(on_disk, project.folder / "dbt.duckdb"), config=project.config)) == 2
    assert len(rankwh.publish(postgres.url, config=project.config)) == 2
    with postgres.connect() as connection:
        assert connection.execute(USERS).fetchall() == [(ANNA,), ("bob",), ("bob",)]

    site = Site(project)
    before = site.table(address := f"/list?request=r1&date={DAY}")
    rankwh.forget(ANNA, config=project.config)  # It deletes the files that the server has fetched.
    assert site.table(address) == before and len(before) == 2
    assert "recommendation_update_failed 0" in site.page("/metrics")
    assert not project.warehouse.exists()


def test_s3_refuses_the_late_write_of_a_writer_that_has_lost_its_lock(server, project, monkeypatch):
    server.files.mkdir("late")
    late, other = (place_of(settings_at(project, "s3://late")) for _ in range(2))
    confirm = lease.Lease.confirm

    def stand_still(self):
        confirm(self)
        monkeypatch.setattr(lease.Lease, "confirm", confirm)
        monkeypatch.setattr(lease, "LEASE_SECONDS", -1)
        with other.locked(0):
            other.write("forgotten.json", b"newer")

    with late.locked(0):
        late.write("forgotten.json", b"first")
        monkeypatch.setattr(lease.Lease, "confirm", stand_still)
        with pytest.raises(rankwh.InputError, match="another writer has taken its turn"):
            late.write("forgotten.json", b"stale")
    assert other.read("forgotten.json") == b"newer"


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("s3://absent/search", "s3://absent/search was not found"),
        ("s3://key:hunter2@shop/search", "the address of s3://shop/search has credentials"),
        ("simplecache::s3://key:hunter2@shop", "neither a folder nor one address"),
        ("nosuch://me:hunter2@host/search", "nosuch://host/search"),
        ("s3://barred/search", "access to s3://barred/search is denied"),
    ],
)
def test_a_bad_address_is_named_without_its_password(server, project, monkeypatch, address, message):
    monkeypatch.setattr(server, "refused", lambda method, target: target.startswith("/barred"))
    with pytest.raises(rankwh.InputError, match=message) as raised:
        shop_at(project, address).build()
    assert "hunter2" not in str(raised.value)
    assert {path.name for path in project.folder.iterdir()} <= {"rankwh.toml", "impressions.csv", "temporary"}


class WithPassword(MemoryFileSystem):
    """As sftp does, it takes a user and a password from the address."""

    protocol = "vault"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(re.sub(r"vault://[^/]*", "", path))


def test_a_night_asks_no_more_of_a_long_history_and_stores_no_password(in_memory, monkeypatch):
    fsspec.register_implementation("vault", WithPassword, clobber=True)
    settings = rankwh.load_settings(shop_at(in_memory, "vault://me:hunter2@host/team").config)
    calls = []
    for name in ("cat_file", "get_file", "put_file", "pipe_file", "cp_file", "rm_file", "modified"):
        usual = getattr(MemoryFileSystem, name)
        monkeypatch.setattr(WithPassword, name, lambda *a, usual=usual, **k: calls.append(a[1]) or usual(*a, **k))

    def night(history):
        add_history(settings, history, ["runs", "daily_status", "daily_item_exposure"])
        calls.clear()
        rankwh.metrics(NEXT_DAY, force=True, config=settings)
        return len(calls)

    assert night(7) == night(20) > len([*TABLES, EXPOSURE])
    assert "vault://host/team is sound" in rankwh.repair(config=settings).notes[0]
    assert "hunter2" not in str(in_memory.query(f"from runs where dt = '{NEXT_DAY}'"))
    assert not [name for name, file in MEMORY.store.items() if b"hunter2" in file.getvalue()]


def commit(settings, size):
    """Two days, whose two tables each have so many rows."""
    schema = {table: {"dt": {"type": "DATE", "text": ""}} for table in ("runs", "daily_status")}
    with open_writer(settings) as staging, DuckDB(staging.scratch) as engine:
        for table, day in itertools.product(schema, DAYS):
            engine.write_days(f"select date '{day}' as dt from range({size})", {day: staging.new_folder(table, day)})
        staging.commit(DAYS, schema if size == 1 else {})


def sizes(settings):
    with Warehouse(settings).connect(["runs", "daily_status"], DAYS) as engine:
        found = [
            engine.execute(f"select count(*) from {name} group by dt order by dt") for name in ("runs", "daily_status")
        ]
    assert found[0] == found[1] and len(found[0]) == 2
    return tuple(size for (size,) in found[0])


@pytest.fixture
def before_change(project, monkeypatch):
    """A warehouse in memory whose lock anyone may take, and a way to hold its writers up.

    Each call puts the warehouse back, and has `hook(key)` called before each later change of a file.
    """
    settings, hooks = settings_at(project, "memory://team"), []
    commit(settings, 1)
    before = dict(MEMORY.store)
    monkeypatch.setattr(lease.Lease, "_has_run_out", lambda self, number: True)
    monkeypatch.setattr(Remote, "each", lambda self, request, items: list(map(request, items)))
    for name, place in {"put_file": 2, "pipe_file": 1, "rm_file": 1}.items():

        def change(*arguments, usual=getattr(MemoryFileSystem, name), place=place, **options):  # noqa: B008
            if ".locks" not in arguments[place]:
                hooks[-1](arguments[place])
            return usual(*arguments, **options)

        monkeypatch.setattr(MemoryFileSystem, name, change)

    def start_again(hook):
        MEMORY.store.clear()
        MEMORY.store.update(before)
        hooks.append(hook)
        return settings

    return start_again


def clean_up(settings):
    with open_writer(settings):
        pass


def unless_overtaken(write, *arguments):
    """Whether the writer kept its lock to the end."""
    try:
        write(*arguments)
    except rankwh.InputError as error:
        assert "another writer has taken its turn" in str(error)
        return False
    return True


@pytest.mark.parametrize("rival", [clean_up, lambda settings: commit(settings, 3)], ids=["cleans up", "builds"])
def test_a_writer_that_stands_still_before_any_change_tears_no_day(before_change, rival):
    """Until it goes on, it is as good as killed. Meanwhile another writer takes the lock."""
    seen = set()

    def stand_still(key):
        if next(count) == nth:
            seen.add(sizes(settings))
            rival(settings)
            left.append(sizes(settings))

    for nth in itertools.count(step=1 if rival is clean_up else 3):  # noqa: B007
        settings, count, left = before_change(stand_still), itertools.count(), []
        has_ended = unless_overtaken(commit, settings, 2)
        if not left:
            assert has_ended and sizes(settings) == (2, 2)
            break
        assert sizes(settings) == left[0]
        runs = {f"run={each.run}" for each in commits.read_commits(place_of(settings))}
        assert {name.split("/")[-2] for name in MEMORY.store if "/data/" in name} == runs
    assert rival is not clean_up or seen == {(1, 1), (2, 1), (2, 2)}


@pytest.mark.parametrize("last_step", [".claim", ".ok"])
def test_two_writers_that_stand_still_beside_a_third_lose_no_day(before_change, monkeypatch, last_step):
    """The first stops as it publishes, and the second as it cleans up. The third deletes what has been replaced."""
    monkeypatch.setattr(deleting, "GRACE_SECONDS", -1)

    def stand_still(key):
        if threading.current_thread() is not threading.main_thread():
            if next(count) == nth:
                has_stopped.set()
                may_go_on.wait()
        elif key.endswith(last_step) and not second:
            second.append(pool.submit(unless_overtaken, clean_up, settings))
            second[0].add_done_callback(lambda _: has_stopped.set())
            has_stopped.wait()

    with ThreadPoolExecutor(1) as pool:
        for nth in range(4):  # noqa: B007  Its later steps only delete more files.
            settings, count, second = before_change(stand_still), itertools.count(), []
            has_stopped, may_go_on = threading.Event(), threading.Event()
            try:
                assert not unless_overtaken(commit, settings, 2)
                clean_up(settings)
                left = sizes(settings)
            finally:
                may_go_on.set()
            assert not second[0].result()
            clean_up(settings)
            assert sizes(settings) == left


def test_writers_take_turns_and_a_dead_ones_lock_runs_out(project, monkeypatch):
    settings, order = settings_at(project, "memory://team"), []
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1)
    MEMORY.pipe_file("/team/.locks/7", b"a dead worker")

    def second():
        with open_writer(settings):
            order.append("second")

    with open_writer(settings):
        with (
            pytest.raises(rankwh.InputError, match="still writing to memory://team"),
            open_writer(settings, wait=False),
        ):
            pass
        (waiting := threading.Thread(target=second)).start()
        time.sleep(1.5)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


def test_the_copies_of_a_killed_command_are_deleted_by_the_next(in_memory, own_machine):
    running = Warehouse.open(rankwh.load_settings(in_memory.config))
    [copy] = running.files("recommendation_metrics", DAYS[:1])
    killed = shutil.copytree(running.root.local.parent, own_machine / f"{copies._PREFIX}killed")
    in_memory.query("select 1")
    assert copy.exists() and not killed.exists()
    del running
    assert not copy.exists()


def test_alerts_prune_and_forget_give_a_folder_that_bi_tools_open(in_memory, tmp_path, caplog, own_machine):
    rankwh.alerts(NEXT_DAY, config=in_memory.config)
    assert MEMORY.glob(f"/team/reported/*/{NEXT_DAY}.json") and MEMORY.glob("/team/data/daily_alerts/*/*/*")
    assert [row["dt"] for row in rankwh.prune(NEXT_DAY, config=in_memory.config)] == DAYS[:1]
    assert not [name for name in MEMORY.store if DAY in name]
    rankwh.forget("bob", config=in_memory.config)
    assert "If memory://team keeps versions" in caplog.text

    (folder := tmp_path / "bi").mkdir()
    MEMORY.get("/team", str((copy := shop_at(Project(folder), "warehouse")).warehouse), recursive=True)
    rankwh.repair(config=copy.config)
    assert ask_catalog(copy.warehouse, USERS) == [[None]]
    assert ANNA not in stored_text(copy)


def test_damage_in_a_store_is_mended_or_named(in_memory):
    before = in_memory.table("runs")
    for table in ("runs", "daily_metrics"):
        MEMORY.rm(MEMORY.glob(f"/team/data/{table}/dt={DAY}/*/*"))
    MEMORY.pipe_file("/team/.bundle", b"damaged")
    assert in_memory.table("runs") == before
    with pytest.raises(rankwh.InputError, match=f"daily_metrics are missing or damaged on {DAY}, in memory://team"):
        in_memory.table("daily_metrics")


def test_format_1_opens_in_a_store_and_is_upgraded_there(project):
    sql = "select dt, status, (select count(*) from recommendation_metrics) from daily_status order by dt"
    MEMORY.put(str(second_release(project).warehouse), "/team", recursive=True)
    expected = project.query(sql)
    project.settings('warehouse = "memory://team"\n' + re.sub(r"(?m)^warehouse.*", "", project.config.read_text()))
    assert project.query(sql) == expected
    rankwh.repair(config=project.config)
    assert project.query(sql) == expected and len(MEMORY.glob("/team/data/daily_status/dt=2023*/*/*")) == 4
