"""Users' SQL, checked and translated with sqlglot. It is written as for DuckDB."""

import re
from collections.abc import Collection, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.time import format_time

from rankwh.engines.base import Kind
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Pow, exp.Neg, exp.Round, exp.Abs)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.Coalesce)
# Tests of membership, and the argument that each one searches.
_SEARCHED: dict[type[exp.Expr], str] = {exp.ArrayContains: "this", exp.Contains: "this", exp.In: "field"}
_READS = (exp.Query, exp.Values, exp.Pivot, exp.Describe, exp.Summarize, exp.Show)
_WRITES = (exp.DML, exp.Create, exp.Drop, exp.Alter, exp.Into, exp.Command)


class Expression:
    """One value for each row. Only with `windows` may it look at other rows."""

    def __init__(self, text: str, place: str, windows: bool = False) -> None:
        self.text, self.place = text, place
        self.tree = parse_value(text, place, windows=windows)

    @property
    def is_column(self) -> bool:
        return isinstance(self.tree, exp.Column)

    @property
    def columns(self) -> list[str]:
        """The columns that it reads; of a nested field such as a.b.c, the outermost."""
        return list(dict.fromkeys(column.parts[0].name for column in self.tree.find_all(exp.Column)))

    def sql(
        self,
        columns: Mapping[str, tuple[str, Kind] | None],
        package: Package,
        decimal: str | None,
        gives: str | None = None,
    ) -> str:
        """For an engine, given each column's real name and kind, or None for one that is absent.

        Text files have only text columns, so one is read as a number or a list where the expression
        treats it as one, and as JSON where it has fields. What the expression `gives`, such as an "id", a "number"
        or a "list", settles some of that.
        """
        dialect, macros = package.dialect, package.macros
        searches: list[exp.Expr] = []

        def resolve(column: exp.Column) -> None:
            outer, *fields = (part.name for part in column.parts)
            if (found := columns[outer]) is None:
                absent: exp.Expr = column
                while isinstance(absent.parent, exp.Dot) and absent.parent.this is absent:
                    absent = absent.parent
                absent.replace(exp.null())
                return
            name, kind = found
            node: exp.Expr = column
            value: exp.Expr = exp.column(name, quoted=True)
            while isinstance(node.parent, exp.Dot) and node.parent.this is node and kind == "text":
                node = node.parent
                fields.append(node.expression.name)
            if fields and kind == "text":
                path = exp.JSONPath(expressions=[exp.JSONPathRoot(), *(exp.JSONPathKey(this=f) for f in fields)])
                value = exp.paren(exp.JSONExtractScalar(this=value, expression=path))
            else:
                for field in fields:
                    value = exp.Dot(this=value, expression=exp.to_identifier(field, quoted=True))
            sql = value.sql(dialect)
            if kind == "text" and _is_number(node, gives == "number"):
                is_tested = node.find_ancestor(exp.Predicate, exp.Greatest, exp.Least) is not None
                value = exp.Var(this=macros.in_arithmetic(sql, is_tested, decimal))
            elif kind == "text" and node.parent and node.arg_key == _SEARCHED.get(type(node.parent)):
                searches.append(node.parent)
            elif (kind, gives) == ("fraction", "id") and _is_text(node):
                value = exp.paren(exp.Var(this=macros.as_text(sql, kind, "id")))  # 45.0 is the id 45.
            elif (kind, gives) == ("text", "list") and _is_split(node):
                value = exp.paren(exp.Var(this=macros.as_text(sql, kind, "id")))  # A cell of NA lists no item.
            node.replace(value)

        root = exp.paren(self.tree)
        for column in list(root.find_all(exp.Column)):
            resolve(column)
        for search in searches:
            text, sought = search.args[_SEARCHED[type(search)]], search.args.get("expression") or search.this
            is_list = isinstance(search, exp.ArrayContains)
            test = macros.holds(text.sql(dialect), translated(sought, dialect, self.place), is_list)
            search.replace(exp.Var(this=test))
        return translated(root, dialect, self.place)


def parse_value(text: str, place: str, names: Collection[str] = (), windows: bool = False) -> exp.Expr:
    """One value of one row. Any of the columns' `names` may be a word of SQL, as `like` is."""
    if len(text) > limits.EXPRESSION_LENGTH:
        raise InputError(f"{place} is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters.")
    try:
        tree = _parse(text, place)
        if isinstance(tree, exp.Query):  # as a column called select would begin
            tree = _parse(_with_quotes(text, names), place)
    except InputError:
        if (quoted := _with_quotes(text, names)) == text:
            raise
        tree = _parse(quoted, place)
    is_scalar = isinstance(tree, exp.Condition | exp.Paren | exp.Interval | exp.AtTimeZone)
    over_rows = tree.find_all(exp.AggFunc, exp.Window)
    in_windows = all(windows and (isinstance(node, exp.Window) or node.find_ancestor(exp.Window)) for node in over_rows)
    if not is_scalar or not in_windows or tree.find(exp.Query, exp.Star, exp.Explode):
        advice = "rankwh does the adding up." if names else "For joins and sums, use sql = in place of path."
        raise InputError(
            f"{place} must be one value of one row, such as a column's name or a CASE; it is: {_masked(text)}\n"
            f"Put a name with spaces in double quotes. {advice}"
        )
    return tree


def _with_quotes(text: str, names: Collection[str]) -> str:
    """Those of the names that are words of SQL, in quotes, wherever no text value follows as it does the operator."""
    keywords = sqlglot.Dialect.get_or_raise("duckdb").tokenizer().KEYWORDS
    if not (words := "|".join(name for name in names if name.upper() in keywords)):
        return text
    pattern = rf"""'[^']*'|"[^"]*"|\b({words})\b(?!\s*')"""
    return re.sub(pattern, lambda found: f'"{found[1]}"' if found[1] else found[0], text, flags=re.IGNORECASE)


def translated(node: exp.Expr, dialect: str, place: str) -> str:
    try:
        return node.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE, comments=False)
    except sqlglot.errors.UnsupportedError as error:
        raise InputError(f"{place} cannot be translated for {dialect}: {error}") from None


def _is_number(node: exp.Expr, gives_number: bool) -> bool:
    parent = node.parent
    if isinstance(parent, _ARITHMETIC):
        return not any(isinstance(side, exp.Interval) for side in parent.iter_expressions())
    # As a double, an id of so many digits would equal its neighbours.
    if isinstance(parent, exp.EQ | exp.NEQ | exp.In) and any(
        side.is_int and abs(side.to_py()) >= 2**53 for side in parent.iter_expressions()
    ):
        return False
    if isinstance(parent, _COMPARISONS) and any(
        side.is_number or (isinstance(side, exp.Mul | exp.Div) and not side.find(exp.Interval))
        for side in parent.iter_expressions()
    ):
        return True
    # One of the values that a CASE or the like may give is a number if the whole is, or if another of them is.
    whole = parent.parent if parent and isinstance(parent.parent, exp.Case) and node.arg_key == "true" else parent
    if not whole or not any(each is node for each in _choices(whole)):
        return False
    has_number = any(each.is_number or isinstance(each.unnest(), _ARITHMETIC) for each in _choices(whole))
    return (gives_number and has_number) or _is_number(whole, gives_number)


def _choices(node: exp.Expr) -> list[exp.Expr]:
    """The values of which a CASE, an IF, a COALESCE or a pair of brackets gives one."""
    if isinstance(node, exp.Case):
        choices = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        choices = [node.args["true"], node.args.get("false")]
    else:
        choices = list(node.iter_expressions()) if isinstance(node, exp.Coalesce | exp.Paren) else []
    return [each for each in choices if each]


def _is_split(node: exp.Expr) -> bool:
    """Whether a column is split into a list, perhaps after a trim or the like."""
    parent = node.parent
    if isinstance(parent, exp.Anonymous):
        return "split" in parent.name.lower()
    if not isinstance(parent, exp.Func) or node.arg_key != "this":
        return False
    return isinstance(parent, exp.Split | exp.RegexpSplit) or _is_split(parent)


def _is_text(node: exp.Expr) -> bool:
    parent = node.parent
    if isinstance(parent, exp.Cast):
        return parent.to.is_type(*exp.DataType.TEXT_TYPES)
    return isinstance(parent, exp.DPipe | exp.Concat)


def java_time_format(strptime_format: str) -> str:
    """For Spark. Letters that stand for themselves, such as the T of ISO 8601, need quotes there."""
    quoted = re.sub(r"%-?.|([A-Za-z])", lambda part: f"'{part[1]}'" if part[1] else part[0], strptime_format)
    lenient = re.sub(r"%([dmHI])(?!%)", r"%-\1", quoted) if "%m%" not in quoted else quoted
    return format_time(lenient, sqlglot.Dialect.get_or_raise("spark").INVERSE_TIME_MAPPING) or ""


def read_only(sql: str, place: str, dialect: str = "duckdb") -> str:
    """The statement, without a final semicolon, if all it does is read."""
    tree = _parse(sql, place, dialect)
    if not isinstance(tree, _READS) or tree.find(*_WRITES):
        raise InputError(f"{place} must be one SELECT: it can only read.")
    tokens = [token for token in sqlglot.tokenize(sql, dialect) if token.token_type != sqlglot.TokenType.SEMICOLON]
    return sql[tokens[0].start : tokens[-1].end + 1]


def _masked(sql: str) -> str:
    """For a message: the SQL up to its first quote, address, long number or comment, which may be a secret."""
    secret = re.search(r"""['"$]|\w+://|\d{4}|--|/\*""", sql)
    return (f"{sql[: secret.start()]}…" if secret else sql)[:200]


def _parse(text: str, place: str, dialect: str = "duckdb") -> exp.Expr:
    try:
        # With any context, sqlglot logs the start of a statement that it does not know.
        parsed = sqlglot.parse(text, dialect, error_message_context=0)
    except sqlglot.ParseError as error:
        where = f" at line {error.errors[0]['line']}, column {error.errors[0]['col']}" if error.errors else ""
        raise InputError(f"{place} is not valid SQL{where}: {_masked(text)}") from None
    except (sqlglot.errors.TokenError, RecursionError):
        raise InputError(f"{place} is not valid SQL; check its quotes and brackets: {_masked(text)}") from None
    trees = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise InputError(f"{place} must hold exactly one piece of SQL, without a semicolon inside.")
    return trees[0]
