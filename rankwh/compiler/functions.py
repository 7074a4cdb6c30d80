"""What DuckDB's functions and operators take and give, and the SQL that has the same value on another engine.

An engine that has no SQL for one here refuses it. tests/compiler compares their values with DuckDB's.
"""

import re
from dataclasses import dataclass

import sqlglot
from sqlglot.time import format_time


@dataclass(frozen=True)
class Function:
    takes: list[str]  # each a kind, a key of GUARDS or CONSTANTS, or "any"; a final "…" repeats the one before
    gives: str  # a kind; "number" is whole if all its arguments are
    sql: dict[str, str]  # by dialect, with {0} for the first argument and {all} for all; "others" excludes DuckDB


# Numbers for which a function has no value. They become null, where engines would give infinity, NaN or an error.
GUARDS = {
    "divisor": "nullif({0}, 0)",
    "positive": "(case when {0} > 0 then {0} end)",
    "unsigned": "(case when {0} >= 0 then {0} end)",
}
# Arguments that can be translated only if they are written out, and match these patterns.
CONSTANTS = {
    "count": (r"\d{1,9}", "a whole number of 0 or more"),
    "ordinal": (r"[1-9]\d{0,8}", "a whole number of 1 or more"),
    "digits": (r"\d", "a number of digits from 0 to 9"),
    "separator": (r"[^\\]+", "some text without a backslash"),
    "pattern": (
        r"(?:\\[dDwWsSbtn\W]|\((?:\?:|\?i\)|(?!\?))|\[\^?(?:\\[dwstn\W]|[^][\\&])+]|[^[(\\])+",
        "a regular expression without named groups, nested classes, or flags other than (?i)",
    ),
    "replacement": (r"(?:\\[0-7]|[^\\])*", r"some text, with \1 to \7 for groups"),
    "flag": ("g", "'g' as its only option"),
    "format": (r"(?:%[YmdHMS]|[-/:. T])+", "a format of %Y, %m, %d, %H, %M and %S"),
    "field": (r"(?i)year|quarter|month|day|hour|minute|second", "a part from year to second"),
}

_SPACES = "' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000'"
_CALL = "{name}({all})"
_QUOTIENT = "(cast({0} as {double}) / {1})"
# Spark's floor and ceil give a bigint, which is 0 for NaN.
_WHOLE = "(case when abs({0}) < 1e15 then {name}({0}) else cast({0} as double) end)"
_TRUNCATED = "(case when {0} < 0 then ceil({0}) when {0} < 1e15 then floor({0}) else {0} end)"
_LIKE = r"({0} like replace({1}, {backslash}, {backslash} || {backslash}))"

FUNCTIONS: dict[str, list[Function]] = {}


def _define(names: str, takes: str, gives: str, **sql: str) -> None:
    for name in names.split():
        FUNCTIONS.setdefault(name, []).append(Function(takes.split(), gives, sql))


_define("add sub mul intdiv", "number number", "number")
_define("neg", "number", "number")
_define("div", "number divisor", "fraction", others=_QUOTIENT)
_define("mod", "number divisor", "number", others="mod({0}, {1})")
_define("abs", "number", "number", others=_CALL)
_define("sign", "number", "integer", others="cast(sign({0}) as integer)")
_define("floor ceil ceiling", "number", "fraction", others=_CALL, spark=_WHOLE)
_define("trunc round", "integer", "integer", others="{0}")
_define("trunc", "number", "number", others=_TRUNCATED)
_define("round", "number", "number", others=_CALL, postgres="round(cast({0} as numeric))")
_define(
    "round",
    "number digits",
    "fraction",
    others="(cast(round({0} * {1}) as {double}) / {1})",
    postgres="(cast(round(cast({0} * {1} as numeric)) as {double}) / {1})",
    spark="(round({0} * cast({1} as bigint)) / {1})",
)
_define("pow power", "number number", "fraction", others="power(cast({0} as {double}), {1})")
_define("exp", "number", "fraction", others="exp(cast({0} as {double}))")
_define("sqrt", "unsigned", "fraction", others="sqrt(cast({0} as {double}))")
_define("ln", "positive", "fraction", others="ln(cast({0} as {double}))")
_define("log log10", "positive", "fraction", others="log10(cast({0} as {double}))", snowflake="log(10, {0})")
_define(
    "log2",
    "positive",
    "fraction",
    others="log(2, {0})",
    spark=_CALL,
    postgres="(ln({0}) / ln(2))",
    bigquery="log({0}, 2)",
)
_define(
    "log",
    "positive positive",
    "fraction",
    spark="(log10({1}) / nullif(log10({0}), 0))",
    duckdb="log(nullif({0}, 1), {1})",
)
_define("isnan", "number", "boolean", spark="(case when {0} is not null then isnan({0}) end)")

# Other engines change the case of these three letters in another way.
_define("lower lcase", "text", "text", others="lower(translate({0}, 'İΣ', 'iσ'))")
_define("upper ucase", "text", "text", others="upper(translate({0}, 'ß', 'ẞ'))")
_define("like", "text text", "boolean", others="({0} like {1})", spark=_LIKE, postgres=_LIKE, bigquery=_LIKE)
_define("dpipe", "text text", "text", others="({0} || {1})")
_define("length len", "text", "integer", others="length({0})")
_define(
    "starts_with prefix startswith",
    "text text",
    "boolean",
    others="starts_with({all})",
    spark="startswith({all})",
    snowflake="startswith({all})",
)
_define("ends_with suffix", "text text", "boolean", spark="endswith({all})")
_define("contains", "text text", "boolean", others="(strpos({all}) > 0)", spark=_CALL, snowflake=_CALL)
_define("strpos instr strposition", "text text", "integer", spark="instr({all})")
_define("concat", "text …", "text", spark="concat_ws('', {all})")
_define("concat_ws", "text …", "text", spark=_CALL)
_define("replace", "text text text", "text", spark=_CALL)
_define("trim", "text", "text", spark=f"trim(both {_SPACES} from {{0}})")
_define("ltrim", "text", "text", spark=f"trim(leading {_SPACES} from {{0}})")
_define("rtrim", "text", "text", spark=f"trim(trailing {_SPACES} from {{0}})")
_define("trim", "text text", "text", spark="btrim({all})")
_define("left right", "text count", "text", spark=_CALL)
_define("substr substring", "text ordinal", "text", others="substr({all})")
_define("substr substring", "text ordinal count", "text", others="substr({all})")
_define("lpad rpad", "text count separator", "text", spark=_CALL)
_define("split_part", "text separator ordinal", "text", spark=_CALL)
_define("md5", "text", "text", spark=_CALL)
_define("sha256", "text", "text", spark="sha2({0}, 256)")
_define("regexp_matches", "text pattern", "boolean", spark="regexp_like({all})")
_define("regexp_extract", "text pattern", "text", spark="regexp_extract({all}, 0)")
_define("regexp_extract", "text pattern count", "text", spark=_CALL)
# Spark replaces every match, so the pattern is tied to the start of the text. Its groups then come after these two.
_define(
    "regexp_replace",
    "text pattern replacement",
    "text",
    spark=r"regexp_replace({0}, '\\A((?s:.*?))(' || {1} || ')', '$1' || {2})",
)
# Java would also replace an empty match that touches the match before it.
_define(
    "regexp_replace",
    "text pattern replacement flag",
    "text",
    spark=r"regexp_replace({0}, '()((?>' || {1} || '))(?:(?<!\\G)|\\A)', {2})",
)

_define("string_split str_split string_to_array split", "text separator", "list", spark=r"split({0}, '\\Q' || {1})")
_define("array list_value", "any …", "list", spark="array({all})")
_define("length len array_length", "list", "integer", spark="array_size({0})")
_define("bracket list_extract", "list ordinal", "other", spark="try_element_at({all})")
_define(
    "list_contains array_contains list_has array_has contains",
    "list any",
    "boolean",
    spark="(case when {0} is not null and {1} is not null then coalesce(array_contains({all}), false) end)",
)
_define(
    "json_extract_string", "any text", "text", spark="get_json_object({0}, if(left({1}, 1) = '$', {1}, '$.' || {1}))"
)
_define("json_array_length", "any", "integer", spark=_CALL)
_define("to_json", "list", "text", spark=_CALL)

_define("year quarter month day hour minute", "time", "integer", others="cast(extract({name} from {0}) as integer)")
_define("isodow", "time", "integer", spark="(weekday({0}) + 1)")
_define("dayofweek weekday", "time", "integer", spark="(dayofweek({0}) - 1)")
_define("second", "time", "integer", spark=_CALL)
_define("date_trunc", "field time", "local time", spark="cast(date_trunc({all}) as timestamp_ntz)")
_define("strftime", "time format", "text", spark="date_format({all})")
_define("strptime", "text format", "local time", spark="to_timestamp_ntz({all})")
_define("to_timestamp", "number", "instant", spark="timestamp_seconds({0})")
_define("epoch", "any", "fraction", spark="(unix_micros(cast({0} as timestamp)) / 1e6)")
_define("epoch_ms", "integer", "local time", spark="cast(timestamp_millis({0}) as timestamp_ntz)")

_define("max min lag lead first_value last_value count", "any", "other", spark=_CALL)
_define("sum", "number", "number", spark=_CALL)
_define("row_number rank dense_rank", "", "integer", spark=_CALL)


def respelled(text: str, role: str, function: str) -> str:
    """A constant argument, as the templates above need it."""
    if role == "digits":
        return str(10 ** int(text))
    if role == "pattern":  # In Java, $ also matches before a final line break, and . stops at other breaks too.
        return "(?du)" + re.sub(r"\\.|\[(?:\\.|[^]])*]|(\$)", lambda part: r"\z" if part[1] else part[0], text)
    if role == "replacement":
        return re.sub(r"\\(\d)|[$\d]", lambda part: f"${int(part[1]) + 2}" if part[1] else "\\" + part[0], text)
    if role == "format":
        return java_time_format(text, is_lenient=function == "strptime")
    return text


def java_time_format(strptime_format: str, is_lenient: bool = True) -> str:
    """For Spark. Letters that stand for themselves, such as the T of ISO 8601, need quotes there."""
    quoted = re.sub(r"%-?.|([A-Za-z])", lambda part: f"'{part[1]}'" if part[1] else part[0], strptime_format)
    lenient = re.sub(r"%([dmHI])(?!%)", r"%-\1", quoted) if is_lenient and "%m%" not in quoted else quoted
    return format_time(lenient, sqlglot.Dialect.get_or_raise("spark").INVERSE_TIME_MAPPING) or ""
