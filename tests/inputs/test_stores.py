"""The same logs give the same rows from a disk, S3, Delta and Iceberg. S3 is moto, on loopback."""

import gzip
import io
import os
import re
import socket
import sys
from datetime import UTC, timedelta

import pyarrow
import pyarrow.parquet
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import rankwh
from rankwh.inputs.files import find_entries
from rankwh.inputs.layout import zstd
from rankwh.inputs.stores import shown_address
from rankwh.package.days import Span
from rankwh.results.errors import InputError
from support.project import DAY, at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

SECRET = "dummy-secret-key"
COLUMNS = "request_id, item_id, position, ts, model, click"


@pytest.fixture(scope="module")
def moto():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(moto, monkeypatch, tmp_path):
    """A file system with an empty bucket `logs`. No client has any other endpoint, or any credentials to look for."""
    import s3fs

    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": moto,
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": SECRET,
        "REGION": "us-east-1",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "MAX_ATTEMPTS": "1",
        "CONFIG_FILE": str(tmp_path / "none"),
        "SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    files = s3fs.S3FileSystem(endpoint_url=moto, use_listings_cache=False)
    files.call_s3("create_bucket", Bucket="logs")
    yield files
    files.rm("logs", recursive=True)


def table(*models, days=(0,), **more):
    """For each day and model, a list of two whose second item is clicked."""
    rows = [
        row | {"click": row["position"] == 2, "dt": str(row["ts"].date())}
        for day in days
        for model in models
        for row in shown(f"{model}{day}", "ab", at(24 * day + 9).replace(tzinfo=UTC), model=model, **more)
    ]
    return pyarrow.Table.from_pylist(rows)


def as_parquet(rows, **options):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(rows, stream, **options)
    return stream.getvalue()


def reading(project, path, more=""):
    return project.settings(f'timezone = "Asia/Tokyo"\n[impressions]\npath = "{path}"\n{more}')


def delta(place, **options):
    """It ends with the rows of table("kept", "new"), beside those of a day long before."""
    from deltalake import DeltaTable, write_deltalake

    write_deltalake(place, table("kept", "gone", "old", days=(-30, 0)), partition_by=["dt"], **options)
    DeltaTable(place, **options).delete("model = 'gone'")
    DeltaTable(place, **options).update({"model": "'new'", "request_id": "'new0'"}, predicate="model = 'old'")
    return place


def catalog_in(folder, warehouse, **options):
    from pyiceberg.catalog.sql import SqlCatalog

    options["py-io-impl"] = "pyiceberg.io.fsspec.FsspecFileIO"
    catalog = SqlCatalog("c", uri=f"sqlite:///{folder}/catalog.db", warehouse=warehouse, **options)
    catalog.create_namespace("n")
    return catalog


def iceberg(folder, warehouse, **options):
    rows = table("kept", "gone", "new", days=(-30, 0))
    made = catalog_in(folder, warehouse, **options).create_table("n.shown", rows.schema)
    made.append(rows)
    made.delete("model = 'gone'")
    return made


@pytest.fixture
def rows_of(project, read):
    """All that was fetched of a path, whether or not the day needs it."""

    def rows(path, more=""):
        reading(project, path, more)
        return sorted(read("impressions", COLUMNS))

    return rows


RIGHT = [(f"{m}0", item, n, at(9), m, n == 2) for m in ("kept", "new") for n, item in enumerate("ab", 1)]


def test_a_delta_table_gives_the_daily_tables_of_its_current_rows(project):
    project.write("plain.parquet", as_parquet(table("kept", "new")))
    plain = reading(project, "plain.parquet").build()
    delta(str(project.folder / "lake"))
    assert reading(project, "lake").build() == plain
    assert project.column("rr") == {"kept0": 0.5, "new0": 0.5}


def test_a_delta_tables_current_rows_may_be_many_and_nested(project):
    from deltalake import write_deltalake

    row = {"ts": at(), "context": {"model": "v1"}, "products": [{"sku": "a"}, {"sku": "b"}]}
    write_deltalake(project.folder / "lake", pyarrow.Table.from_pylist([row | {"request_id": n} for n in range(3_000)]))
    columns = """items = "products"\nitem_id = "element.sku"\nmodel = "context.model"\nclick = "item_id = 'b'\""""
    figures = reading(project, "lake", f"[impressions.columns]\n{columns}").stage().query("from daily_metrics")
    assert [(row["model"], row["requests"], row["value"]) for row in figures if row["metric"] == "rr"] == [
        ("v1", 3_000, 0.5)
    ]


def test_tables_on_a_disk_give_their_current_rows_of_the_days_needed(project, rows_of):
    assert rows_of(delta(str(project.folder / "lake"))) == RIGHT
    made = iceberg(project.folder, f"file://{project.folder}/ice")
    assert rows_of(made.location().removeprefix("file://")) == RIGHT
    assert rows_of(made.metadata_location) == RIGHT


def test_tables_in_s3_do_too(project, s3, moto, rows_of):
    assert rows_of(delta("s3://logs/lake", storage_options={"allow_http": "true"})) == RIGHT
    assert rows_of(iceberg(project.folder, "s3://logs/ice", **{"s3.endpoint": moto}).location()) == RIGHT
    with pytest.raises(InputError, match="s3://logs/lake is a Delta table"):
        rows_of("s3://logs/lake/dt={date}/*.parquet")


def test_partitions_choose_the_days_where_the_time_is_computed(project, rows_of):
    lake = delta(str(project.folder / "lake"))
    assert rows_of(lake, '[impressions.columns]\nts = "ts + interval 1 hour"') == [
        (*row[:3], row[3] + timedelta(hours=1), *row[4:]) for row in RIGHT
    ]


@pytest.mark.parametrize("kind", ["Delta", "Delta with mapped columns", "Iceberg", "Iceberg partitioned later"])
@pytest.mark.parametrize(
    ("kept", "new", "is_pruned"),
    [("20230715", "2023-07-15-09", True), (DAY, None, True), (DAY, "2023-7-15", False), ("it's 15", None, False)],
)
def test_a_partition_of_text_loses_no_row_however_it_is_spelled(project, rows_of, kind, kept, new, is_pruned):
    from deltalake import write_deltalake

    rows = pyarrow.concat_tables([table("old", days=[-30]), table("kept", "new")]).drop_columns("dt")
    rows = rows.append_column("dt", [["2023-06-15"] * 2 + [kept] * 2 + [new] * 2])
    if kind.startswith("Delta"):
        mapping = {"delta.columnMapping.mode": "name"} if "mapped" in kind else None
        write_deltalake(place := project.folder / "lake", rows, partition_by=["dt"], configuration=mapping)
    else:
        made = catalog_in(project.folder, f"file://{project.folder}/ice").create_table("n.shown", rows.schema)
        early = 4 if "later" in kind else 0
        made.append(rows[:early])
        made.update_spec().add_identity("dt").commit()
        made.append(rows[early:])
        place = made.metadata_location
    found = rows_of(place, '[impressions.columns]\nts = "ts + interval 0 hour"')
    assert found[:4] == RIGHT
    assert len(found) == (4 if is_pruned and "later" not in kind else 6)


@pytest.mark.parametrize(("old_forgets", "new_forgets"), [(True, False), (False, True), (True, True), (False, False)])
def test_an_iceberg_table_that_was_dropped_is_not_read_for_its_successor(project, rows_of, old_forgets, new_forgets):
    def make(model, appends, forgets):
        options = {"delete-after-commit.enabled": str(forgets).lower(), "previous-versions-max": "1"}
        properties = {f"write.metadata.{name}": value for name, value in options.items()}
        made = catalog.create_table("n.shown", table(model).schema, properties=properties)
        for _ in range(appends):
            made.append(table(model))
        return made.location().removeprefix("file://")

    catalog = catalog_in(project.folder, f"file://{project.folder}/ice")
    assert len(rows_of(make("gone", 5, old_forgets))) == 10
    catalog.drop_table("n.shown")
    with pytest.raises(InputError, match="does not tell which version"):
        rows_of(make("new", 2, new_forgets))


def commit_equality_deletes(made, rows, columns):
    """As Flink does: whole rows, with their statistics, of which only `columns` count. pyiceberg writes none."""
    from pyiceberg import manifest
    from pyiceberg.io.pyarrow import _dataframe_to_data_files

    with pytest.MonkeyPatch.context() as patch, made.transaction() as transaction:
        patch.setattr(manifest.ManifestWriterV2, "content", lambda _: manifest.ManifestContent.DELETES)
        patch.setattr("pyiceberg.table.update.snapshot.update_snapshot_summaries", lambda summary, **_: summary)
        with transaction.update_snapshot().fast_append() as commit:
            for file in _dataframe_to_data_files(made.metadata, rows, made.io):
                fields = {each.name: getattr(file, each.name, None) for each in manifest.DATA_FILE_TYPE[2].fields}
                fields["content"] = manifest.DataFileContent.EQUALITY_DELETES
                fields["equality_ids"] = [made.schema().find_field(name).field_id for name in columns]
                (deletes := manifest.DataFile.from_args(**fields)).spec_id = made.spec().spec_id
                commit.append_data_file(deletes)


def test_equality_deletes_take_older_rows_of_their_partition(project, rows_of):
    def rows(*keys, day=0):
        return pyarrow.concat_tables(table(model, days=[day], key=key).cast(schema) for model, key in keys)

    schema = table("m", key="text").schema
    made = catalog_in(project.folder, f"file://{project.folder}/ice").create_table("n.shown", schema)
    made.append(rows(("gone", "1"), ("nameless", None), ("new", "2")))
    # Without a partition they reach every file, whatever the times that stand beside the keys.
    commit_equality_deletes(made, rows(("x", "1"), ("x", None), day=-30), ["key"])
    made.update_spec().add_identity("dt").commit()
    made.append(rows(("kept", "1"), ("replaced", "3")))
    commit_equality_deletes(made, rows(("replaced", "3"), ("x", "1"), ("new", "2")), ["key", "model"])
    commit_equality_deletes(made, rows(("x", "1"), day=1), ["key"])
    made.update_schema().rename_column("key", "renamed").commit()
    assert rows_of(made.metadata_location) == RIGHT
    assert rows_of(made.metadata_location, '[impressions.columns]\nts = "ts + interval 0 hour"') == RIGHT
    made.update_schema().delete_column("renamed").commit()
    with pytest.raises(InputError, match="equality deletes by a column that is nested or was dropped"):
        rows_of(made.metadata_location)


def test_an_iceberg_folder_with_two_latest_versions_is_refused(project, rows_of):
    made = iceberg(project.folder, f"file://{project.folder}/ice")
    project.write(made.metadata_location.removeprefix("file://").replace(".metadata", "x.metadata"), "{}")
    with pytest.raises(InputError, match="does not tell which version"):
        rows_of(made.location().removeprefix("file://"))


def test_only_the_days_and_columns_needed_come_from_s3(s3, rows_of, monkeypatch):
    import s3fs

    heavy = table("kept", page=os.urandom(2**20))
    s3.pipe(f"logs/{DAY}/a.parquet", as_parquet(heavy, use_deprecated_int96_timestamps=True, store_schema=False))
    text = f"{COLUMNS}\nnew0,a,1,{DAY}T09:00Z,new,0\nnew0,b,2,{DAY}T09:00Z,new,1\n".replace(":00Z", ":00:00Z")
    s3.pipe(f"logs/{DAY}/b.csv.gz", gzip.compress(text.encode()))
    s3.pipe({f"logs/{DAY}/_SUCCESS": b"", "logs/2023-06-01/a.parquet": b"PAR1 not needed"})
    ranges, fetch = [], s3fs.S3File._fetch_range
    monkeypatch.setattr(s3fs.S3File, "_fetch_range", lambda f, a, b: ranges.append(fetch(f, a, b)) or ranges[-1])
    assert rows_of("s3://logs/{date}/") == RIGHT
    assert 0 < sum(map(len, ranges)) < 2**17


def test_a_day_among_hourly_folders_fetches_only_its_own(project, s3, rows_of, monkeypatch):
    import s3fs

    hours = {"06/01/09": "old", "07/15/09": "kept", "07/15/23": "new", "08/15/09": "later"}
    s3.pipe({f"logs/2023/{hour}/a.parquet": as_parquet(table(model)) for hour, model in hours.items()})
    asked, call = [], s3fs.S3FileSystem._call_s3

    async def noting(files, method, *more, **request):
        asked.append(request.get("Key") or request.get("Prefix", ""))
        return await call(files, method, *more, **request)

    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", noting)
    assert rows_of("s3://logs/{date:%Y/%m/%d/%H}/*.parquet") == RIGHT
    assert {key[:10] for key in asked if key.endswith(".parquet")} == {"2023/07/15"}
    assert not [key for key in asked if key.startswith(("2023/06", "2023/08"))]


@pytest.mark.parametrize(
    ("path", "wanted", "other", "day"),
    [
        ("{date:%Y/%m/%d}", "2023/07/15/09/a.csv", "2023/07/16/09/a.csv", DAY),
        ("{date:%Y/%m/%d/%H}", "2023/07/15/09/a.csv", "2023/07/16/09/a.csv", DAY),
        ("events_{date:%Y%m%d%H%M}*.csv", "events_202307150930_1.csv", "events_202307160930_1.csv", DAY),
        ("y={date:%Y}/{date:%-d.%-m}.csv", "y=2023/15.7.csv", "y=2022/15.7.csv", DAY),
        ("{date:%Y/%j}/{date}.csv", f"2023/196/{DAY}.csv", f"2023/195/{DAY}.csv", DAY),
        ("{date:%Y-%m}.csv", "2023-07.csv", "2023-08.csv", "None"),
    ],
)
def test_a_date_in_any_format_finds_each_file_of_its_days_once(project, path, wanted, other, day):
    for name in (wanted, other):
        project.write(name, "a")
    found = find_entries(path, project.folder, Span.parse("2023-07-14", DAY))
    assert [(entry.name, str(entry.day)) for entry in found] == [(wanted, day)]


def test_a_date_in_another_notation_is_refused(rows_of):
    with pytest.raises(InputError, match=r"\{date:yyyy/MM/dd\} in .* is no format of strftime"):
        rows_of("logs/{date:yyyy/MM/dd}")


class AzureStub(MemoryFileSystem):
    """As in adlfs, the account is an option of the file system, and a path starts with the container."""

    protocol, store, pseudo_dirs = ("abfs", "abfss"), {}, [""]

    def __init__(self, account=None):
        assert account == "shop"
        super().__init__()

    @staticmethod
    def _get_kwargs_from_urls(address):
        return {"account": found[1]} if (found := re.search(r"@(\w+)\.dfs", address)) else {}

    @classmethod
    def _strip_protocol(cls, path):
        return MemoryFileSystem._strip_protocol(re.sub(r"^abfss?://|@[^/]*", "", path))


@pytest.mark.parametrize("ending", ["", "/*/*.parquet", "/{date:%Y%m%d}/"])
def test_an_azure_address_keeps_its_account(project, rows_of, monkeypatch, ending):
    for scheme in AzureStub.protocol:
        monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, scheme, AzureStub)
    AzureStub("shop").pipe("logs/shown/20230715/a.parquet", as_parquet(table("kept", "new")))
    path = f"abfss://logs@shop.dfs.core.windows.net/shown{ending}"
    assert rows_of(path) == RIGHT
    [entry] = find_entries(path, project.folder, Span.parse(DAY))
    assert entry.name == "abfss://logs@shop.dfs.core.windows.net/shown/20230715/a.parquet"


def test_a_damaged_object_refuses_only_its_own_day(project, s3, staged):
    s3.pipe({"logs/14.07.23.parquet": as_parquet(table("m", days=[-1])), "logs/15.07.23.parquet": b"PAR1" * 2**15})
    reading(project, "s3://logs/{date:%d.%m.%y}.parquet")
    with staged("2023-07-14", DAY, keep_faults=True) as logs:
        assert {str(day): fault.split()[0] for day, fault in logs.faults.items()} == {DAY: "s3://logs/15.07.23.parquet"}


def test_an_object_that_is_replaced_meanwhile_is_named(s3, rows_of, monkeypatch):
    from rankwh.inputs import fetching

    def replacing(*arguments):
        copy(*arguments)
        s3.pipe("logs/a.parquet", as_parquet(table("other")))

    copy = fetching._copy_columns
    monkeypatch.setattr(fetching, "_copy_columns", replacing)
    s3.pipe("logs/a.parquet", as_parquet(table("m", page=os.urandom(2**17))))
    with pytest.raises(InputError, match=r"s3://logs/a\.parquet changed while"):
        rows_of("s3://logs/a.parquet")


@pytest.mark.parametrize("fault", ["denied", "cannot fetch"])
def test_a_store_that_fails_publishes_nothing_and_shows_no_key(project, s3, monkeypatch, fault):
    s3.pipe("logs/a.parquet", as_parquet(table("m")))
    with monkeypatch.context() as patch, socket.socket() as deaf:
        if fault == "denied":
            patch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
        else:
            deaf.bind(("127.0.0.1", 0))
            patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = reading(project, "s3://logs/*.parquet").run("metrics", "--date", DAY)
    assert result.exit_code == 2 and fault in result.stderr and "dummy" not in result.output
    assert not list(project.warehouse.rglob("*.parquet"))


@pytest.mark.parametrize(("module", "extra"), [("deltalake", "delta"), ("pyiceberg", "iceberg"), ("s3fs", "s3")])
def test_a_missing_extra_is_named(project, rows_of, monkeypatch, module, extra):
    project.write("lake/a.parquet", as_parquet(table("m")))
    project.write("lake/_delta_log/0.json" if extra == "delta" else "lake/metadata/v1.metadata.json", "{}")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"needs the extra `{extra}`"):
        rows_of("s3://logs/a" if extra == "s3" else "lake")


def test_init_drafts_a_path_for_tomorrows_objects(project, s3):
    for day in (-1, 0):
        s3.pipe(f"logs/shown/{at(24 * day):%Y/%m/%d}/part-{day + 1}.parquet", as_parquet(table("m", days=[day])))
    assert "NDCG@10 0.6309" in rankwh.init("s3://logs/shown", config=project.config)[-1]["value"]  # 1 / log2(3)
    assert rankwh.load_settings(project.config).impressions.path == "s3://logs/shown/{date:%Y/%m/%d}/part-*.parquet"


def test_eval_reads_a_packed_object_and_a_tables_current_rows(project, s3):
    from deltalake import DeltaTable, write_deltalake

    s3.pipe("logs/run.zst", zstd.compress(b"q Q0 a 1 2.0 ours\nq Q0 b 2 1.0 ours\n"))
    lake = project.folder / "judged"
    write_deltalake(lake, pyarrow.table({"query": ["q", "q"], "item_id": ["a", "b"], "grade": [1, 1]}))
    DeltaTable(lake).delete("item_id = 'a'")
    assert rankwh.evaluate("s3://logs/run.zst", lake, "rr")[0]["value"] == 1 / 2


def test_a_name_has_no_password_or_signature():
    assert shown_address("sftp://me:p/w@host/a?.csv") == "sftp://host/a?.csv"
    assert shown_address("https://host/a.csv?X-Signature=a/b&c=d") == "https://host/a.csv"


def test_zstd_is_read_and_a_cut_one_is_damaged(project, rows_of):
    lines = [",".join(map(str, row)).replace(":00,", ":00Z,") for row in RIGHT]
    packed = zstd.compress("\n".join([COLUMNS, *lines]).encode())
    assert rows_of(project.write("a.csv.zst", packed)) == RIGHT
    with pytest.raises(InputError, match="truncated or damaged zstd"):
        rows_of(project.write("a.csv.zst", packed[:-9]))
