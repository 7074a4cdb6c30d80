"""The kind of each value in an expression, and what the SQL around it takes it for.

These are kept in each node's `meta`, as `kind` and `use`. Where they differ, the value is converted.
"""

import re
from collections.abc import Iterable, Iterator

from sqlglot import exp

from rankwh.compiler.functions import CONSTANTS, FUNCTIONS, GUARDS, Function
from rankwh.compiler.syntax import arguments_of, name_of

NUMBERS = {"integer", "fraction"}
TIMES = {"local time", "instant"}
ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
EQUALITIES = (exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ)
EXTREMES = ("least", "greatest")
_SEARCHES = ("contains", "list_contains", "array_contains", "list_has", "array_has")
FITTING = {"text": {"text"}, "time": TIMES, "list": {"list"}}  # Any other role is a number's.
_CONVERTED = {
    "number": {"text": "fraction", "boolean": "integer"},
    "exact": {"text": "fraction", "boolean": "integer"},
    "boolean": dict.fromkeys(["text", *NUMBERS], "boolean"),
    "text": dict.fromkeys(["boolean", *NUMBERS, *TIMES], "text"),
    "time": dict.fromkeys(["text", "instant"], "local time"),
    "instant": dict.fromkeys(["text", "local time"], "instant"),
}
_CAST_KINDS = {
    "integer": exp.DataType.INTEGER_TYPES,
    "fraction": exp.DataType.REAL_TYPES,
    "text": exp.DataType.TEXT_TYPES,
    "boolean": {exp.DataType.Type.BOOLEAN},
    "local time": {exp.DataType.Type.DATE, exp.DataType.Type.TIMESTAMPNTZ, exp.DataType.Type.DATETIME},
    "instant": {exp.DataType.Type.TIMESTAMPTZ},
}


def kind(node: exp.Expr) -> str:
    """An engine's Kind, or "null"."""
    return str(node.meta["kind"])


def converted(node: exp.Expr, use: str | None) -> str:
    return _CONVERTED.get(use or "", {}).get(kind(node), kind(node))


def infer(root: exp.Expr, use: str | None) -> None:
    """The columns have their kinds. Those of the other nodes follow from the leaves up, and the uses from the root."""
    nodes = list(root.dfs())
    for node in reversed(nodes):
        if "kind" not in node.meta:
            node.meta["kind"] = _kind_of(node)
    # Text that a function has made is no number or condition, though a column of text may hold one.
    is_made = kind(root) == "text" and not any("column" in leaf.meta for leaf in _leaves(root))
    root.meta["use"] = None if is_made else use
    for node in nodes:
        for child, wanted in _uses(node):
            child.meta["use"] = wanted
        is_test = compared(node) or node.meta.get("use") == "boolean" or name_of(node) in EXTREMES
        node.meta["is_tested"] = bool(is_test) or bool(node.parent and node.parent.meta["is_tested"])


def function_of(node: exp.Expr) -> Function | None:
    """The one of its name that takes so many arguments, and takes a list or a whole number if that is the first."""
    arguments = arguments_of(node)
    first = kind(arguments[0]) if arguments else None
    fitting = [
        each
        for each in FUNCTIONS.get(name_of(node), [])
        if (len(arguments) > 0 if "…" in each.takes else len(arguments) == len(each.takes))
        and (each.takes[:1] != ["integer"] or first == "integer")
    ]
    return next(
        (each for each in fitting if (each.takes[:1] == ["list"]) == (first == "list")), next(iter(fitting), None)
    )


def roles(node: exp.Expr, function: Function) -> list[tuple[exp.Expr, str]]:
    arguments = arguments_of(node)
    takes = function.takes[:1] * len(arguments) if "…" in function.takes else function.takes
    return list(zip(arguments, takes, strict=True))


def choices(node: exp.Expr) -> list[exp.Expr]:
    """The values of which a CASE, a COALESCE or the like gives one."""
    if isinstance(node, exp.Case):
        found = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If) and node.arg_key != "ifs":
        found = [node.args["true"], node.args.get("false")]
    else:
        found = list(arguments_of(node)) if name_of(node) in ("paren", "coalesce", "ifnull", *EXTREMES) else []
    return [each for each in found if each]


def compared(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Case):
        return [node.this, *(branch.this for branch in node.args["ifs"])] if node.this else []
    is_comparison = isinstance(node, ORDERINGS + EQUALITIES) or name_of(node) == "nullif"
    return arguments_of(node) if is_comparison else []


def are_text_columns(values: Iterable[exp.Expr]) -> bool:
    """Nothing then tells whether they hold numbers, but their values."""
    return all(kind(each) == "text" and "column" in each.meta for each in values)


def is_search(node: exp.Expr) -> bool:
    """Whether it looks for a value in a column of text, which may hold a list."""
    arguments = arguments_of(node)
    return name_of(node) in _SEARCHES and len(arguments) == 2 and are_text_columns(arguments[:1])


def is_shift(node: exp.Expr) -> bool:
    """Whether it is arithmetic on a time or an interval."""
    is_arithmetic = isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div)
    return is_arithmetic and any(kind(each) in (*TIMES, "interval") for each in arguments_of(node))


def _leaves(node: exp.Expr) -> list[exp.Expr]:
    return [leaf for each in choices(node) for leaf in _leaves(each)] or [node]


def _kind_of(node: exp.Expr) -> str:
    if isinstance(node, exp.Literal):
        return "text" if node.is_string else "integer" if node.name.isdigit() else "fraction"
    if isinstance(node, exp.Null | exp.Interval):
        return node.key
    if isinstance(node, exp.Boolean | exp.Predicate | exp.Connector | exp.Not):
        return "other" if isinstance(node, exp.Any | exp.All) else "boolean"
    if isinstance(node, exp.Cast):
        return next((name for name, types in _CAST_KINDS.items() if node.to.this in types), "other")
    if isinstance(node, exp.JSONExtractScalar):
        return "text"
    if values := choices(node) or compared(node):
        return _joined(values, _shared_use(values) if choices(node) else _use_in_comparison(node))
    if is_shift(node):
        kinds = [converted(each, "time") if kind(each) == "text" else kind(each) for each in arguments_of(node)]
        times = [each for each in kinds if each in TIMES]
        return times[0] if len(times) == 1 else "interval" if "interval" in kinds else "other"
    if (isinstance(node, exp.DPipe) or name_of(node) == "concat") and "list" in map(kind, arguments_of(node)):
        return "list"
    function = function_of(node)
    gives = function.gives if function else "other"
    return _joined(arguments_of(node), "number") if gives == "number" else gives


def _joined(values: list[exp.Expr], use: str | None) -> str:
    kinds = {converted(each, use) for each in values} - {"null"}
    return "fraction" if kinds == NUMBERS else kinds.pop() if len(kinds) == 1 else "other" if kinds else "null"


def _shared_use(values: list[exp.Expr]) -> str | None:
    """What values are taken for when they meet."""
    kinds = set(map(kind, values))
    uses = {"instant": {"instant"}, "time": TIMES, "number": NUMBERS, "boolean": {"boolean"}}
    return next((use for use, telling in uses.items() if kinds & telling), None)


def _use_in_comparison(node: exp.Expr) -> str | None:
    values = compared(node)
    use = _shared_use(values)
    if any(isinstance(each, exp.Boolean) for each in values):
        return "boolean"
    if isinstance(node, ORDERINGS):
        is_dated = any(each.is_string and re.match(r"\d{4}-\d\d-\d\d", each.name) for each in values)
        return use or ("dated" if is_dated else "sorted")
    # As a double, an id of many digits would equal its neighbours.
    may_be_id = any(kind(each) == "integer" and not (each.is_number and len(each.name) < 16) for each in values)
    return "exact" if use == "number" and may_be_id and "fraction" not in map(kind, values) else use


def _uses(node: exp.Expr) -> Iterator[tuple[exp.Expr, str | None]]:
    arguments, use = arguments_of(node), node.meta.get("use")
    if values := choices(node):
        # A choice hands its own use on to its values, so that each is converted from the kind that it has.
        if use in ("text", "name") and "text" in map(kind, _leaves(node)):
            use = "text"
        elif use not in ("number", "exact", "dated") and (use != "boolean" or name_of(node) in EXTREMES):
            use = _shared_use(values) or ("sorted" if name_of(node) in EXTREMES else None)
        node.meta["kind"] = _joined(values, use)
        yield from ((each, use) for each in values)
    if values := compared(node):
        wanted = _use_in_comparison(node)
        yield from ((each, wanted) for each in values)
    elif isinstance(node, exp.If):
        if not (node.arg_key == "ifs" and node.parent and node.parent.this):
            yield node.this, "boolean"
    elif isinstance(node, exp.Connector | exp.Not) or (isinstance(node, exp.Is) and kind(node.expression) == "boolean"):
        yield from ((each, "boolean") for each in arguments)
    elif isinstance(node, exp.Cast):
        if kind(node.this) != "text":
            is_flag = kind(node.this) == "boolean"
            uses = {"text": "text", "boolean": "boolean", "local time": "time", "instant": "instant"}
            yield node.this, "number" if is_flag and kind(node) in NUMBERS else uses.get(kind(node))
        elif kind(node) in TIMES:
            yield node.this, "dated" if kind(node) == "local time" else "instant"
    elif is_shift(node):
        yield from ((each, "time") for each in arguments if kind(each) == "text" and kind(node) in TIMES)
    elif is_search(node):
        yield from ((each, "text") for each in arguments)
    elif function := function_of(node):
        for argument, role in roles(node, function):
            yield argument, "number" if role in GUARDS else None if role in CONSTANTS else role
