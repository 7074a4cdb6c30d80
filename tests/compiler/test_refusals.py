"""Any text ends in SQL or in a message that names its place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwh import InputError
from rankwh.compiler.conditions import condition
from rankwh.compiler.expressions import Expression
from rankwh.compiler.formulas import formula
from rankwh.compiler.functions import FUNCTIONS
from rankwh.package.rendering import DIALECTS, Package
from support.expressions import TYPES, expressions

PACKAGES = [Package(dialect) for dialect in DIALECTS]
KINDS = ["text", "integer", "fraction", "boolean", "local time", "instant", "list", "other", None]
SIGNS = "( ) [ ] { } , . : :: -> ->> + - * / // % ^ || = < ~ ! ; ' \" ? $1 #1 @ -- /*"
KEYWORDS = "and or not in is like ilike escape between case when then else end as cast try_cast integer date interval"
OTHERS = "k x s ts flag s.a 1 0 2.5 1e999 'a' '' '%' null true day over order by select from lambda if trim any"
WORDS = f"{SIGNS} {KEYWORDS} {OTHERS}".split()
ARGUMENTS = st.sampled_from(["k", "s", "ts", "flag", "s.a", "1", "'a'", "null", "[1]", "interval 1 day", "x -> x", "*"])
CALLS = st.builds(
    "{}({})".format,
    st.sampled_from(sorted({*FUNCTIONS, "least", "greatest", "coalesce", "nullif", "if", "date_part"})),
    st.lists(ARGUMENTS, max_size=4).map(", ".join),
)


@st.composite
def damaged(draw):
    """A sound expression in which one word has been replaced."""
    words = draw(expressions(draw(st.sampled_from("nbst"))))[0].replace("(", " ( ").replace(")", " ) ").split()
    words[draw(st.integers(0, len(words) - 1))] = draw(st.sampled_from(WORDS) | CALLS)
    return " ".join(words)


TEXTS = st.text(max_size=20) | st.lists(st.sampled_from(WORDS) | CALLS, max_size=6).map(" ".join) | CALLS | damaged()


@settings(max_examples=400)
@given(TEXTS, st.sampled_from(KINDS), st.sampled_from([None, "id", "list", "value", "condition"]))
def test_any_text_ends_in_sql_or_a_message(text, kind, gives):
    for package in PACKAGES:
        try:
            expression = Expression(text, "the place", windows=True)
            columns = {name: kind and (name, kind) for name in expression.columns}
            assert expression.sql(columns, package, gives=gives).startswith("(") or gives
        except InputError as error:
            assert str(error).startswith("the place ")


@settings(max_examples=60)
@given(TEXTS)
def test_any_text_ends_in_a_condition_or_a_message(text):
    try:
        assert condition(text, "--where", TYPES)[1] <= set(TYPES)
    except InputError as error:
        assert str(error).startswith("--where ")


@pytest.mark.parametrize("text", ["(" * 5000 + "k" + ")" * 5000, "least(1, " * 25 + "k" + ")" * 25], ids=len)
def test_deep_nesting_is_refused(text):
    with pytest.raises(InputError, match=r"not valid SQL|nests too deeply"):
        formula(text, "it", TYPES, Package())


@pytest.mark.parametrize(
    ("dialect", "text", "words"),
    [
        ("spark", "hash(s) % 2", "hash() may have another value there.\nWrite it with what docs/engines.md lists"),
        ("spark", "length(left(s, -1))", "left() needs a whole number of 0 or more"),
        ("spark", "regexp_matches(s, '[[:alpha:]]')", "regexp_matches() needs a regular expression without"),
        ("spark", "length(s || x)", "Cast a number to bigint"),
        ("spark", "ts - ts > interval 1 day", "add or subtract an interval"),
        ("spark", "cast(x as float)", "a cast from fraction to REAL"),
        ("postgres", "try_cast(s as integer)", "no try_cast"),
        ("bigquery", "x % 2", "Write a - b * (a // b)"),
    ],
)
def test_what_has_no_faithful_translation_is_refused_with_a_remedy(dialect, text, words):
    formula(text, "it", TYPES, Package())
    with pytest.raises(InputError) as refusal:
        formula(text, "it", TYPES, Package(dialect))
    assert str(refusal.value).startswith(f"it cannot be translated for {dialect}: ") and words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("current_setting('threads') = '1'", "cannot use CURRENT_SETTING"),
        ("s.getenv() = ''", "cannot use GETENV"),
        ("k in (select 1)", "one value of one row"),
        ("k in (from 'a.csv')", "one value of one row"),
        ("columns('k') > 0", "one value of one row"),
        ("#1 = 1", "cannot use #1"),
        ("mean(k) > 0", "cannot use MEAN"),
        ("flagg", "Did you mean 'flag'"),
        ("upper(s)", "must give true or false"),
        ("ts > 3", "cannot be computed"),
    ],
)
def test_a_condition_reads_only_its_row(text, words):
    with pytest.raises(InputError, match=words):
        condition(text, "--where", TYPES)


def test_a_condition_names_its_columns_as_the_table_spells_them():
    assert condition("K > 0 and S.lower() = 'a'", "--where", TYPES)[1] == {"k", "s"}
