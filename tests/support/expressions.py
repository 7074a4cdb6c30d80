"""Generated expressions over a small table of awkward values, and what plain DuckDB makes of them.

Each form is SQL with a letter in braces for each part: {n} a number, {b} a condition, {s} text and {t} a time. Where
rankwh has a rule of its own, the form is followed by that rule as the manual states it, in plain DuckDB.
"""

import re
from datetime import date, datetime
from functools import cache

import duckdb
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pytest import approx

TYPES = {
    "id": "BIGINT",
    "k": "BIGINT",
    "z": "BIGINT",
    "x": "DOUBLE",
    "flag": "BOOLEAN",
    "s": "VARCHAR",
    "ts": "TIMESTAMP",
}
ROWS = [
    dict(zip(TYPES, (number, *row), strict=True))
    for number, row in enumerate(
        [
            (7, 2, 2.5, True, "a-b-a", datetime(2023, 7, 15, 9, 30, 5)),
            (-7, 0, -2.5, False, " Maß\u00a0", datetime(2023, 7, 16)),
            (0, 0, 0.0, None, "", datetime(2023, 12, 31, 23, 59, 59, 500000)),
            (None, 3, None, True, None, None),
            (3, -2, 0.5, False, "b1\\22%\n", datetime(2024, 1, 31, 12)),
            (100, 7, 3.75, True, "B.a", datetime(2023, 3, 26, 1, 30)),
        ]
    )
]
LEAVES = {
    "n": ["k", "z", "x", "0", "1", "2", "3", "0.5", "2.5"],
    "b": ["flag", "true", "false"],
    "s": ["s", "'a'", "'B'", "''", "'a-b'"],
    "t": ["ts", "timestamp '2023-07-15 12:00:00'"],
}
FORMS = {
    "n": [
        *(f"{{n}} {operator} {{n}}" for operator in "+-*"),
        ("{n} / {n}", "{0} / nullif({1}, 0)"),
        ("{n} % {n}", "{0} % nullif({1}, 0)"),
        ("{n} // {n}", "trunc({0} / nullif({1}, 0))"),
        *(f"{name}({{n}})" for name in ("-", "abs", "sign", "floor", "ceil", "round", "trunc")),
        *("round({n}, 1)", "pow({n}, 2)", "{n} ^ 2", "exp(sign({n}))", "cast({n} as double)"),
        *((f"{name}({{n}})", f"{name}(nullif(greatest({{0}}, 0), 0))") for name in ("ln", "log", "log2", "log10")),
        ("log(2, {n})", "log2(nullif(greatest({0}, 0), 0))"),
        ("sqrt({n})", "if({0} < 0, null, sqrt({0}))"),
        ("cast({n} as integer)", "round({0})::integer"),
        ("least({n}, {n})", "if({0} + {1} is null, null, least({0}, {1}))"),
        *("greatest({n}, {n}, {n})", "coalesce({n}, {n})", "nullif({n}, {n})", "if({b}, {n}, {n})"),
        *(
            "case when {b} then {n} end",
            "case {n} when {n} then {n} else {n} end",
            "case {s} when 'a' then 1 else 0 end",
        ),
        ("{b} + {n}", "{0}::integer + {1}"),
        *("length({s})", "strpos({s}, {s})", "epoch({t})", "extract(hour from {t})", "date_part('month', {t})"),
        *(f"{name}({{t}})" for name in ("year", "quarter", "day", "minute", "second", "isodow", "dayofweek")),
        *(
            "len(string_split({s}, '.'))",
            "try_cast({s} as integer)",
            "cast(cast(length({s}) as text) || '.5' as integer)",
        ),
    ],
    "b": [
        *(f"{{{kind}}} {operator} {{{kind}}}" for kind in "nst" for operator in ("=", "<>", "<", ">=")),
        *("{b} and {b}", "{b} or {b}", "not {b}", "{b} is true", "{b} is not false", "{n} is null", "{s} is not null"),
        *("{n} between {n} and {n}", "{n} in ({n}, 3)", "{s} not in ('a', {s})", "{n} is distinct from {n}"),
        ("{n} and {b}", "{0} <> 0 and {1}"),
        *("{s} like 'a%'", "{s} not like '%\\2%'", "{s} ilike 'b_A'", "{s} like {s}", "cast({n} as boolean)"),
        *("starts_with({s}, {s})", "ends_with({s}, 'a')", "contains({s}, {s})", "isnan({n})"),
        *("regexp_matches({s}, '%$')", "regexp_matches({s}, '(?i)^b.[a-c\\d]')", "{s} ~ 'a'"),
        *("list_contains([{n}, k], {n})", "list_contains(string_split({s}, '-'), {s})"),
        *("{t} > '2023-07-15 10:00:00'", "cast({t} as date) = '2023-07-15'"),
    ],
    "s": [
        *(f"{name}({{s}})" for name in ("lower", "upper", "trim", "ltrim", "rtrim", "md5", "sha256")),
        *("{s} || {s}", "concat({s}, {s})", "concat_ws('-', {s}, {s})", "replace({s}, {s}, {s})", "trim({s}, 'aB')"),
        *("left({s}, 2)", "right({s}, 2)", "substr({s}, 2)", "substring({s}, 2, 3)", "lpad({s}, 4, 'xy')"),
        *("split_part({s}, '-', 2)", "string_split({s}, '-')[2]", "coalesce({s}, {s})", "nullif({s}, '')"),
        *("regexp_extract({s}, '\\d+')", "regexp_extract({s}, '(a)-(x)?', 2)", "regexp_replace({s}, 'a|\\d', '$')"),
        *(
            "regexp_replace({s}, '(a)-', '\\11\\0')",
            "regexp_replace({s}, '([ab])', '<\\1>', 'g')",
            "regexp_replace({s}, 'a*', '-', 'g')",
        ),
        *("cast({b} as text)", "cast({t} as text)", "{s} || sign({n})", "strftime({t}, '%Y-%m-%dT%H')"),
        *("json_extract_string('{{\"a\": [1, \"b\"]}}', '$.a[' || abs(sign({n})) || ']')", "to_json([md5({s})])"),
    ],
    "t": [
        *("{t} + interval 90 minute", "{t} - interval '1 day'", "{t} + interval 1 month", "coalesce({t}, {t})"),
        *("date_trunc('day', {t})", "cast(cast({t} as text) as timestamp)", "epoch_ms(1000 * length({s}))"),
        "strptime(strftime({t}, '%d/%m/%Y %H'), '%d/%m/%Y %H')",
    ],
}


def _filled(form, parts):
    """The form over these parts, as a user writes it and in plain DuckDB."""
    written, plain = form if isinstance(form, tuple) else (form, None)
    written = re.sub(r"{[nbst]}", "{}", written)
    sides = [
        [each[side] if re.fullmatch(r"[\w.']+", each[0]) else f"({each[side]})" for each in parts] for side in (0, 1)
    ]
    return written.format(*sides[0]), (plain or written).format(*sides[1])


def _holes(form):
    return re.findall(r"{([nbst])}", form[0] if isinstance(form, tuple) else form)


@cache
def expressions(kind, depth=3):
    """Pairs of an expression and its meaning in plain DuckDB."""
    leaves = st.sampled_from([(leaf, leaf) for leaf in LEAVES[kind]])
    if not depth:
        return leaves

    def over(form):
        parts = st.tuples(*(expressions(hole, depth - 1) for hole in _holes(form)))
        return parts.map(lambda parts: _filled(form, parts))

    forms = st.sampled_from(FORMS[kind]).flatmap(over)
    return forms if depth == 3 else leaves | forms


@cache
def sample(count):
    """Every form over the columns, and then about `count` generated expressions."""
    columns = {"n": ["x", "z", "k", "x"], "b": ["flag", "(k > 0)"], "s": ["s", "'a'", "'B'"], "t": LEAVES["t"]}
    found = []
    for form in (form for forms in FORMS.values() for form in forms):
        for first in ("x", "k"):
            unused = {kind: iter(names) for kind, names in (columns | {"n": [first, *columns["n"][1:]]}).items()}
            found.append(_filled(form, [(name := next(unused[hole]), name) for hole in _holes(form)]))

    @settings(max_examples=count, phases=[Phase.generate])
    @given(st.one_of(*map(expressions, "nbs")))
    def gather(pair):
        found.append(pair)

    gather()
    return list(dict.fromkeys(found))


def database():
    """The rows as the table `typed`, and again as `texts`, where numbers and conditions are text as in a CSV file."""
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(f"create table typed ({', '.join(f'{name} {type_}' for name, type_ in TYPES.items())})")
    connection.executemany(
        f"insert into typed values ({', '.join('?' * len(TYPES))})", [[*row.values()] for row in ROWS]
    )
    connection.execute("create table texts as select id, columns('^(k|z|x|flag)$')::text, s, ts from typed")
    return connection


def values(connection, sql, table="typed"):
    return [value for (value,) in connection.execute(f"select {sql} from {table} order by id").fetchall()]


def alike(values):
    """A list that equals another of the same values, whatever types an engine holds them in."""
    return [approx(v, rel=1e-9, abs=1e-12, nan_ok=True) if isinstance(v, float) else v for v in plain(values)]


def plain(values):
    return [str(v) if isinstance(v, str | date) else None if v is None else float(v) for v in values]
