"""On another engine, an expression has the value that it has on DuckDB, or is refused."""

import pytest

from rankwh import InputError
from rankwh.compiler.expressions import Expression
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from support import warehouses
from support.expressions import ROWS, TYPES, alike, database, plain, sample, values
from support.googlesql import GoogleSQL

COLUMNS = {name: (name, DuckDB.kind(type_)) for name, type_ in TYPES.items()}


def differences(warehouse, count):
    """The expressions whose values differ from DuckDB's, and the share of them all that is refused."""
    package, translated = Package(warehouse.dialect), {}
    for text, meaning in (pairs := sample(count)):
        try:
            translated[text, meaning] = Expression(text, "it").sql(COLUMNS, package)
        except InputError as error:
            assert f"cannot be translated for {warehouse.dialect}: " in str(error)
    kinds = {"id": "bigint", "k": "bigint", "z": "bigint", "x": "double", "flag": "boolean", "ts": "timestamp"}
    warehouse.load("given_rows", ROWS, kinds)

    def run(batch):
        listed = ", ".join(f"{translated[pair]} as v{number}" for number, pair in enumerate(batch))
        try:
            rows = warehouse.rows(f"select {listed} from given_rows order by id")
        except Exception as error:
            half = len(batch) // 2
            return run(batch[:half]) + run(batch[half:]) if half else [[str(error)[:300]]]
        return [plain(row[f"v{number}"] for row in rows) for number in range(len(batch))]

    pairs_left = list(translated)
    found = [each for start in range(0, len(pairs_left), 40) for each in run(pairs_left[start : start + 40])]
    with database() as duck:
        expected = [values(duck, meaning) for _, meaning in translated]
    wrong = [(text, a, b) for (text, _), a, b in zip(translated, found, expected, strict=True) if a != alike(b)]
    return wrong, 1 - len(translated) / len(pairs)


def test_postgres(postgres):
    wrong, refused = differences(warehouses.Postgres(postgres), 150)
    assert wrong == [] and refused < 0.6


@pytest.mark.engines
def test_bigquery():
    wrong, refused = differences(GoogleSQL(), 300)
    assert wrong == [] and refused < 0.6


@pytest.mark.engines
def test_trino(tmp_path):
    with warehouses.running_trino(tmp_path) as port:
        wrong, refused = differences(warehouses.Trino(port, "compiled"), 300)
    assert wrong == [] and refused < 0.6


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with warehouses.running_spark(tmp_path_factory.mktemp("spark")) as process:
        yield warehouses.Spark(process, "compiled")


@pytest.mark.engines
@pytest.mark.xdist_group("compiler")
def test_spark(spark):
    wrong, refused = differences(spark, 600)
    assert wrong == [] and refused < 0.02


@pytest.mark.engines
@pytest.mark.xdist_group("compiler")
def test_spark_reads_times_in_the_zone_of_the_settings_and_text_as_duckdb_does(spark):
    """It is 01:30 on the 16th in Tokyo."""
    expected = {
        "hour(at)": 1,
        "cast(cast(at as date) as text)": "2023-07-16",
        "at >= '2023-07-16'": True,
        "at = '2023-07-15 18:30:00+02'": True,
        "at = timestamp '2023-07-16 01:30:00'": True,
        "hour(at + interval 30 minute)": 2,
        "hour(to_timestamp(a))": 9,
        "hour(cast('2023-07-15 10:00:00' as timestamptz))": 10,
        "hour(cast('2023-07-15 10:00:00+02' as timestamp))": 10,
        "hour(zoned + interval 1 hour)": 18,
        "hour(unzoned)": 10,
        "cast(b as integer)": 3,
        "cast(hit.x as integer)": 3,
        "cast(hit.x + 2 as bigint)": 5,
        "hour(hit.ts)": 1,
        "hit.ts >= '2023-07-16'": True,
        "json_array_length(json.k) + (json ->> '$.k[1]')": 4,
        "sum(a > 1) over (order by a) + row_number() over (order by a)": 2,
        "cast(max(b * 1) over (partition by a) as integer)": 3,
        "cast(big as bigint) - 1": 1234567890123456788,
        "big = 1234567890123456788": False,
        "a > b": True,
        "a // 4": 2,
        "least(a, b)": "2.5",
        "floor(word * 1) = 0": None,
        "case when yes then 1 end": 1,
    }
    texts = {"a": "10", "b": "2.5", "big": "1234567890123456789", "word": "NA", "yes": "yes", "json": '{"k": [1, 2]}'}
    texts |= {"zoned": "2023-07-15T10:00:00+02:00", "unzoned": "2023-07-15 10:00:00"}
    kinds = dict.fromkeys(texts, "text") | {"at": "instant", "hit": "other"}

    def query(dialect, struct):
        package, columns = Package(dialect, {"timezone": "Asia/Tokyo"}), {n: (n, kind) for n, kind in kinds.items()}
        at = package.macros.spell("instant", ["'2023-07-15 16:30:00Z'"])
        row = {name: f"'{text}'" for name, text in texts.items()} | {"at": at, "hit": struct.format(at)}
        cells = [f"{value} as {package.macros.identifier(name)}" for name, value in row.items()]
        listed = [f"{Expression(text, 'it', True).sql(columns, package)} as v{n}" for n, text in enumerate(expected)]
        return f"select {', '.join(listed)} from (select {', '.join(cells)})"

    [on_spark] = spark.rows(query("spark", "named_struct('x', 2.5e0, 'ts', {})"))
    with database() as duck:
        duck.execute("set timezone = 'Asia/Tokyo'")
        on_duckdb = duck.execute(query("duckdb", "struct_pack(x := 2.5e0, ts := {})")).fetchone()
    assert dict(zip(expected, on_duckdb, strict=True)) == expected
    assert dict(zip(expected, on_spark.values(), strict=True)) == expected
