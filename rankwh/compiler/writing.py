"""An expression whose kinds are known, as SQL that has the same value on each engine, or is refused."""

import re
from functools import reduce
from typing import NoReturn

import sqlglot
from sqlglot import exp

from rankwh.compiler import kinds
from rankwh.compiler.functions import CONSTANTS, GUARDS, respelled
from rankwh.compiler.kinds import EXTREMES, NUMBERS, TIMES, kind
from rankwh.compiler.syntax import arguments_of, name_of
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError

# What every engine means as DuckDB does, and what Spark does too.
_ALIKE = (
    *(exp.Paren, exp.Literal, exp.Null, exp.Boolean, exp.Identifier, exp.Var, exp.DataType, exp.DataTypeParam),
    *(exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.Interval, exp.And, exp.Or, exp.Not, exp.Is, exp.Case, exp.If),
    *(*kinds.ORDERINGS, *kinds.EQUALITIES),
)
_ALIKE_ON_SPARK = (
    *(exp.Window, exp.WindowSpec, exp.Order, exp.Ordered),
    *(exp.JSONExtractScalar, exp.JSONPath, exp.JSONPathRoot, exp.JSONPathKey, exp.JSONPathSubscript),
)
_CASTS = ("BIGINT", "INT", "SMALLINT", "DOUBLE", "TEXT", "BOOLEAN", "DATE", "TIMESTAMPNTZ", "DATETIME", "TIMESTAMPTZ")
_MATCHES = {"duckdb": "regexp_matches({}, {})", "postgres": "({} ~ {})", "bigquery": "regexp_contains({}, {})"}
# With a leading 0, or too many digits for a double, it is an id.
_PLAIN_NUMBER = "'^-?(0|[1-9][0-9]{0,14})([.][0-9]+)?$'"
_HAS_ZONE = "':[0-9.]+ ?(Z|UTC|[-+][0-9:]+) *$'"
# A rule may name its argument twice, so SQL that nests rules grows quickly.
_LONGEST = 100 * limits.EXPRESSION_LENGTH


class Writer:
    """`decimal` is the mark of numbers in text, and `gives` the type of the field that the value is for."""

    def __init__(self, place: str, package: Package, decimal: str | None, gives: str | None) -> None:
        self.place, self.decimal, self.gives = place, decimal, gives
        self.dialect, self.macros = package.dialect, package.macros
        self.zone = package.variables.get("timezone", "UTC")
        self._reads_logs = self.dialect in ("duckdb", "spark")  # Only these have the macros that read people's text.

    def write(self, root: exp.Expr) -> str:
        """Each node that must change is replaced by its SQL, from the leaves up."""
        holder = exp.Tuple(expressions=[root])
        for node in reversed(list(root.dfs())):
            own = self._own(node)
            if sql := self._converted(node, own) or own:
                if len(sql) > _LONGEST:
                    raise InputError(f"{self.place} nests too deeply. Simplify it.")
                written: exp.Expr = node.replace(exp.Var(this=sql))
            elif _needs_brackets(node):
                (written := node.replace(exp.Paren())).set("this", node)
            else:
                continue
            written.meta.update(node.meta, kind=kinds.converted(node, node.meta.get("use")))
        return self._sql(holder.expressions[0])

    def _sql(self, node: exp.Expr) -> str:
        try:
            sql = node.sql(self.dialect, unsupported_level=sqlglot.ErrorLevel.RAISE, comments=False)
        except sqlglot.errors.UnsupportedError:
            self._refuse(f"it has no SQL for {name_of(node).upper()}")
        return f"({sql})" if _is_operator(node) else sql

    def _refuse(self, reason: str, remedy: str = "Write it with what docs/engines.md lists") -> NoReturn:
        raise InputError(
            f"{self.place} cannot be translated for {self.dialect}: {reason}.\n"
            f"{remedy}, or compute the value in the logs' own query."
        )

    def _own(self, node: exp.Expr) -> str | None:
        """The node's SQL, or None if it can stay as it was written."""
        name, arguments = name_of(node), arguments_of(node)
        if isinstance(node, exp.Cast):
            return self._cast(node)
        if name in EXTREMES or (isinstance(node, exp.Predicate) and kinds.compared(node)):
            return self._comparison(node) if arguments else None
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            return f"coalesce({'' if node.expression.this else 'not '}{self._sql(node.this)}, false)"
        if isinstance(node, exp.IntDiv):
            return self._quotient(*arguments)
        if kinds.is_search(node) and self._reads_logs:
            return str(self.macros.holds(*map(self._sql, arguments), name != "contains"))
        if kinds.is_shift(node):
            return self._shift(node)
        if self.dialect == "bigquery" and isinstance(node, exp.Literal) and re.fullmatch(r"\d*\.\d*", node.sql()):
            return f"bignumeric '{node.name}'"  # Elsewhere, 3 * 0.1 is exactly 0.3.
        return self._call(node)

    def _call(self, node: exp.Expr) -> str | None:
        name, function = name_of(node), kinds.function_of(node)
        roles = kinds.roles(node, function) if function else []
        for argument, role in roles:
            if role in GUARDS and not (argument.is_number and argument.to_py() > 0):
                argument.replace(exp.Var(this=GUARDS[role].format(self._sql(argument))))
        spellings = function.sql if function else {}
        shown = f"{name}()" if isinstance(node, exp.Func) else name.upper()
        if self.dialect == "duckdb":
            template = spellings.get("duckdb")
        else:
            template = spellings.get(self.dialect, spellings.get("others"))
            is_alike = isinstance(node, _ALIKE + (_ALIKE_ON_SPARK if self.dialect == "spark" else ()))
            if not (template or is_alike or name in ("coalesce", "ifnull", "nullif")):
                self._refuse(f"{shown} may have another value there")
            if name == "mod" and kind(node) == "fraction" and self.dialect in ("postgres", "bigquery"):
                self._refuse("there, only whole numbers have a remainder", "Write a - b * (a // b)")
            for argument, role in roles:
                self._check(argument, role, shown)
                if role in CONSTANTS and (text := respelled(argument.name, role, name)) != argument.name:
                    argument.replace(exp.Literal(this=text, is_string=argument.is_string))
        if template is None:
            return None
        values = list(map(self._sql, arguments_of(node)))
        double, backslash = exp.DataType.build("double").sql(self.dialect), self.macros.literal("\\")
        return template.format(*values, all=", ".join(values), name=name, double=double, backslash=backslash)

    def _check(self, argument: exp.Expr, role: str, shown: str) -> None:
        if role in CONSTANTS:
            pattern, wanted = CONSTANTS[role]
            if not (isinstance(argument, exp.Literal) and re.fullmatch(pattern, argument.name)):
                self._refuse(f"there, {shown} needs {wanted}, written out", "Give it one")
        elif role != "any" and kind(argument) not in (*kinds.FITTING.get(role, NUMBERS), "null", "other"):
            self._refuse(f"there, {shown} cannot take a value of the kind {kind(argument)}")

    def _quotient(self, dividend: exp.Expr, divisor: exp.Expr) -> str:
        """DuckDB's own // keeps the fraction of a double, and so would depend on the format of a file."""
        a, b = self._sql(dividend), GUARDS["divisor"].format(self._sql(divisor))
        if self.dialect == "duckdb":
            return f"trunc({a} // {b})"
        if "fraction" not in (kind(dividend), kind(divisor)):
            return str(self.macros.quotient(a, b))
        exact = f"({self.macros.double(a)} / {b})"
        return f"(case when {exact} < 0 then ceil({exact}) when {exact} < 1e15 then floor({exact}) else {exact} end)"

    def _comparison(self, node: exp.Expr) -> str | None:
        """Columns of text are compared as numbers in a row where they all hold one."""
        name, arguments = name_of(node), arguments_of(node)
        texts = list(map(self._sql, arguments))

        def of(values: list[str]) -> str:
            if name == "least":
                is_known = " and ".join(f"{each} is not null" for each in values)
                return f"(case when {is_known} then least({', '.join(values)}) end)" if values[1:] else values[0]
            if name == "greatest":
                return str(reduce(lambda a, b: self.macros.spell("greatest", [a, b]), values))
            for argument, value in zip(arguments_of(copy := node.copy()), values, strict=True):
                argument.replace(exp.Var(this=value))
            return self._sql(copy)

        if not kinds.are_text_columns(arguments):
            return of(texts) if name in EXTREMES else None
        matches = _MATCHES.get(self.dialect, "regexp_like({}, {})")
        are_numbers = " and ".join(matches.format(each, _PLAIN_NUMBER) for each in texts)
        numbers = list(map(self.macros.double, texts))
        by_number = of(numbers)
        if name in EXTREMES:
            by_number = f"case {by_number} {' '.join(map('when {} then {}'.format, numbers, texts))} end"
        return f"(case when {are_numbers} then {by_number} else {of(texts)} end)"

    def _shift(self, node: exp.Expr) -> str | None:
        if self.dialect == "duckdb":
            return None
        time, interval = arguments_of(node)
        # A day of an instant has 23 or 25 hours when the clocks change.
        units = ["second", "minute", "hour", *(["day", "month", "year"] if kind(time) == "local time" else [])]
        count, unit = interval.name, interval.text("unit").lower().removesuffix("s")
        is_plain = count.isdigit() and unit in units and isinstance(node, exp.Add | exp.Sub)
        if not (is_plain and kind(time) in TIMES):
            self._refuse("there, you can only add or subtract an interval", "Write ts + interval 2 hour")
        spelled = {"bigquery": "{} {}", "snowflake": "'{} {}'"}.get(self.dialect, "'{}' {}").format(count, unit)
        start = self._local(self._sql(time)) if kind(time) == "local time" else self._sql(time)
        return f"({start} {'+' if isinstance(node, exp.Add) else '-'} interval {spelled})"

    def _cast(self, node: exp.Cast) -> str | None:
        value, source, target = self._sql(node.this), kind(node.this), kind(node)
        if self.dialect != "duckdb":
            is_exact = node.to.is_type("decimal") and source != "fraction" and self.dialect == "spark"
            is_known = source not in ("list", "interval") and not (source in TIMES and target in NUMBERS)
            if not (is_known and (node.to.this.name in _CASTS or is_exact)):
                self._refuse(f"a cast from {source} to {node.to.sql('duckdb')} may have another value there")
            if isinstance(node, exp.TryCast) and self.dialect == "postgres":
                self._refuse("it has no try_cast", "Test the value in a CASE")
            if target == source and target not in NUMBERS and not node.to.is_type("date"):
                return self._local(value) if target == "local time" else value
        if target == "integer" and (number := self._to_round(node)):
            node.set("this", exp.Var(this=f"round({number})"))
        return None

    def _to_round(self, node: exp.Cast) -> str | None:
        """DuckDB casts a half up from text, but to even from a double; other engines may drop it. So it is rounded."""
        source, is_duckdb = kind(node.this), self.dialect == "duckdb"
        if source == "fraction" and self.dialect != "postgres":
            return self._sql(node.this)
        may_be_fraction = source == "other" and not isinstance(node.this, exp.Cast) and node.to.this.name in _CASTS
        if not (may_be_fraction or (source in ("text", "fraction") and not is_duckdb)):
            return None
        # A double is much faster, but too short for a bigint.
        exact = "double" if is_duckdb and node.to.is_type("int") else "decimal(38, 15)"
        to = exp.DataType.build("bigdecimal" if self.dialect == "bigquery" else exact)
        return self._sql(type(node)(this=node.this.copy(), to=to, safe=node.args.get("safe")))

    def _local(self, value: str) -> str:
        return f"cast({value} as timestamp_ntz)" if self.dialect == "spark" else str(self.macros.timestamp(value))

    def _converted(self, node: exp.Expr, own: str | None) -> str | None:
        """The value as what it is used for, or None if it is that already."""
        use, source = node.meta.get("use"), kind(node)
        target = kinds.converted(node, use)
        if (source, self.dialect) == ("other", "spark") and use in ("time", "dated") and self.zone != "UTC":
            value = own or self._sql(node)  # Only Spark knows whether a nested field has a zone.
            local = self._time(node, value, "instant", "local time")
            return f"if(typeof({value}) = 'timestamp', {local}, {self._local(value)})"
        if source == target and (source != "text" or use is None or node.is_string):
            return None
        value, macros = own or self._sql(node), self.macros
        if source == target:
            if use == "split":
                return f"({macros.as_text(value, 'text', 'id')})"  # A cell of NA lists no item.
            ordered = macros.bytewise(value) if use in ("sorted", "dated") else value
            return f"({ordered})" if ordered != value else None
        if target == "text":
            return self._text(value, source)
        if target in TIMES:
            return self._time(node, value, source, target)
        if source == "boolean":
            return f"cast({value} as integer)"
        if source == "text":
            value = self._number(node, value, use)
        return f"({value} <> 0)" if target == "boolean" else value

    def _number(self, node: exp.Expr, text: str, use: str | None) -> str:
        if node.is_string and re.fullmatch(r"-?\d{1,18}", node.name):
            return f"({node.name})"
        if use == "exact":
            return str(self.macros.spell("decimal", [self.macros.as_text(text, "text", "number")]))
        if self._reads_logs:
            # Only an input can reject a row for the NaN that stands for unreadable text, and only if no test hides it.
            must_stop = node.meta["is_tested"] or self.gives == "value"
            number = self.macros.in_arithmetic(text, must_stop, self.decimal)
        else:
            number = self.macros.double(
                f"case lower({text}) when 'true' then '1' when 'false' then '0' else {text} end"
            )
        # These stand for a dimension that a request lacks, or that varies within it.
        return f"(case when {text} not in ('(none)', '(mixed)') then {number} end)"

    def _text(self, value: str, source: str) -> str:
        if source == "fraction" and self.gives == "id":
            return f"({self.macros.as_text(value, source, 'id')})"  # 45.0 is the id 45.
        if self.dialect != "duckdb" and (source == "fraction" or (source in TIMES and self.dialect != "spark")):
            self._refuse(f"a {source} is spelled in another way there", "Cast a number to bigint first")
        text = str(self.macros.text(value))
        return f"({text} || '+00')" if (source, self.dialect) == ("instant", "spark") else text

    def _time(self, node: exp.Expr, value: str, source: str, target: str) -> str:
        """DuckDB's session is in the zone of the settings, and Spark's is in UTC."""
        if target == "instant":
            return self._instant(value, source)
        if node.is_string and not node.name[:1].isdigit():
            return value  # DuckDB's strftime also takes its format first.
        if node.is_string and re.fullmatch(r"\d{4}-\d\d-\d\d", node.name):
            return f"cast({value} as date)"
        if source == "text" and (node.is_string or not self._reads_logs):
            return self._local(value)
        instant = self._instant(value, source)  # A column of text may have offsets.
        if self.dialect == "duckdb":
            return value if source == "instant" else self._local(instant)
        return self._local(self.macros.spell("to_local", [instant, self.macros.literal(self.zone)]))

    def _instant(self, value: str, source: str) -> str:
        instant = str(self.macros.spell("instant", [value]))
        if not self._reads_logs:
            self._refuse("a time with a zone would be read in the session's", "Use a time without one")
        if self.dialect == "duckdb" or source == "instant":
            return instant
        from_local = str(self.macros.spell("from_local", [instant, self.macros.literal(self.zone)]))
        return f"if(regexp_like({value}, {_HAS_ZONE}), {instant}, {from_local})" if source == "text" else from_local


def _is_operator(node: exp.Expr | None) -> bool:
    is_infix = isinstance(node, exp.Binary | exp.Unary | exp.Predicate)
    return is_infix and not isinstance(node, exp.Paren | exp.Dot | exp.PropertyEQ | exp.Kwarg | exp.Any | exp.All)


def _needs_brackets(node: exp.Expr) -> bool:
    """Engines differ in which operator binds first. A chain of one operator stays flat, as it may be long."""
    is_chain = type(node) is type(node.parent) and node.arg_key == "this" and not isinstance(node, exp.Predicate)
    return _is_operator(node) and _is_operator(node.parent) and not is_chain and not isinstance(node.parent, exp.Escape)
