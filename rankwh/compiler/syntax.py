"""Users' SQL as a tree. It is written as for DuckDB, and each call keeps the name and arguments that it was given."""

import re
from collections.abc import Collection
from unicodedata import normalize

import sqlglot
from sqlglot import exp

from rankwh.results import limits
from rankwh.results.errors import InputError

_READS = (exp.Query, exp.Values, exp.Pivot, exp.Describe, exp.Summarize, exp.Show)
_WRITES = (exp.DML, exp.Create, exp.Drop, exp.Alter, exp.Into, exp.Command)
_MANY_VALUES = (exp.Query, exp.Star, exp.Explode, exp.Unnest, exp.Columns)


def name_of(node: exp.Expr) -> str:
    """A function's name, or sqlglot's for an operator."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def arguments_of(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Anonymous):
        return node.expressions
    values = (node.args.get(key) for key in node.arg_types)
    return [each for value in values for each in (value if isinstance(value, list) else [value]) if _is_node(each)]


def _is_node(value: object) -> bool:
    return isinstance(value, exp.Expr)


def parse_value(text: str, place: str, names: Collection[str] = (), windows: bool = False) -> exp.Expr:
    """One value of one row, in brackets. Any of the columns' `names` may be a word of SQL, as `like` is."""
    if len(text) > limits.EXPRESSION_LENGTH:
        raise InputError(f"{place} is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters.")
    if names:  # These are rankwh's own columns, whose text is composed.
        text = normalize("NFC", text)
    try:
        tree = _parse(text, place, as_written=True)
        if isinstance(tree, exp.Query):  # as a column called select would begin
            tree = _parse(_with_quotes(text, names), place, as_written=True)
    except InputError:
        if (quoted := _with_quotes(text, names)) == text:
            raise
        tree = _parse(quoted, place, as_written=True)

    def reads_other_rows(node: exp.Expr) -> bool:
        class_ = exp.FUNCTION_BY_NAME.get(name_of(node).upper(), type(node))
        if issubclass(class_, exp.AggFunc | exp.Window):
            return not (windows and (isinstance(node, exp.Window) or node.find_ancestor(exp.Window)))
        return issubclass(class_, _MANY_VALUES)

    is_scalar = isinstance(tree, exp.Condition | exp.Paren | exp.Interval | exp.AtTimeZone)
    if not is_scalar or any(map(reads_other_rows, tree.walk())):
        advice = "rankwh does the adding up." if names else "For joins and sums, use sql = in place of path."
        raise InputError(
            f"{place} must be one value of one row, such as a column's name or a CASE; it is: {_masked(text)}\n"
            f"Put a name with spaces in double quotes. {advice}"
        )
    root = exp.Paren(this=tree)
    for node in reversed(list(tree.dfs())):
        if plain := _as_call(node):
            node.replace(exp.Not(this=plain) if node.args.get("negate") else plain)
    return root


def _as_call(node: exp.Expr) -> exp.Expr | None:
    """The plain call that some syntax stands for, so that each function has one form."""

    def call(name: str, *arguments: exp.Expr) -> exp.Expr:
        return exp.Anonymous(this=name, expressions=list(arguments))

    name, arguments = name_of(node), arguments_of(node)
    if isinstance(node, exp.Dot) and isinstance(node.this, exp.Identifier) and not node.find_ancestor(exp.Lambda):
        node.set("this", exp.Column(this=node.this))
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Anonymous):  # a.lower()
        return exp.Anonymous(this=node.expression.this, expressions=[node.this, *node.expression.expressions])
    if isinstance(node, exp.In) and node.args.get("field"):
        return call("contains", node.args["field"], node.this)
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
        a, b = arguments if name == "like" else (call("lower", each) for each in arguments)
        return exp.Like(this=a, expression=b)
    if isinstance(node, exp.RegexpLike | exp.RegexpFullMatch):  # a ~ b, as either release of sqlglot reads it
        return call("regexp_matches", *arguments)
    if isinstance(node, exp.Trim):
        return call({"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.text("position"), "trim"), *arguments)
    if name in ("extract", "date_part") and len(arguments) == 2 and not isinstance(arguments[0], exp.Column):
        part = arguments[0].name.lower()
        return (
            call(part, arguments[1]) if re.fullmatch("year|quarter|month|day|hour|minute|second|isodow", part) else None
        )
    return None


def read_only(sql: str, place: str, dialect: str = "duckdb") -> str:
    """The statement, without a final semicolon, if all it does is read."""
    tree = _parse(sql, place, dialect)
    if not isinstance(tree, _READS) or tree.find(*_WRITES):
        raise InputError(f"{place} must be one SELECT: it can only read.")
    tokens = [token for token in sqlglot.tokenize(sql, dialect) if token.token_type != sqlglot.TokenType.SEMICOLON]
    return sql[tokens[0].start : tokens[-1].end + 1]


def _with_quotes(text: str, names: Collection[str]) -> str:
    """Those of the names that are words of SQL, in quotes, wherever no text value follows as it does the operator."""
    keywords = sqlglot.Dialect.get_or_raise("duckdb").tokenizer().KEYWORDS
    if not (words := "|".join(name for name in names if name.upper() in keywords)):
        return text
    pattern = rf"""'[^']*'|"[^"]*"|\b({words})\b(?!\s*')"""
    return re.sub(pattern, lambda found: f'"{found[1]}"' if found[1] else found[0], text, flags=re.IGNORECASE)


def _masked(sql: str) -> str:
    """For a message: the SQL up to its first quote, address, long number or comment, which may be a secret."""
    secret = re.search(r"""['"$]|\w+://|\d{4}|--|/\*""", sql)
    return (f"{sql[: secret.start()]}…" if secret else sql)[:200]


def _parse(text: str, place: str, dialect: str = "duckdb", as_written: bool = False) -> exp.Expr:
    language = sqlglot.Dialect.get_or_raise(dialect)
    try:
        tokens = language.tokenize(text)
        for token in tokens if as_written else ():
            # After a call, this comment keeps sqlglot from putting a function of its own in that one's place.
            token.comments = [exp.SQLGLOT_ANONYMOUS] if token.token_type == sqlglot.TokenType.R_PAREN else []
        # With any context, sqlglot logs the start of a statement that it does not know.
        parsed = language.parser(error_message_context=0).parse(tokens, text)
    except sqlglot.ParseError as error:
        where = f" at line {error.errors[0]['line']}, column {error.errors[0]['col']}" if error.errors else ""
        raise InputError(f"{place} is not valid SQL{where}: {_masked(text)}") from None
    except Exception:  # On some malformed text, sqlglot fails with errors that are not its own.
        raise InputError(f"{place} is not valid SQL; check its quotes and brackets: {_masked(text)}") from None
    trees = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise InputError(f"{place} must hold exactly one piece of SQL, without a semicolon inside.")
    return trees[0]
