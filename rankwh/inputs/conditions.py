"""An input's `where` in two parts: the conditions on a row, and those on each item of its list."""

from collections.abc import Iterator
from copy import copy

from sqlglot import exp

from rankwh.compiler.expressions import Expression


def conditions(where: Expression) -> Iterator[Expression]:
    """What it joins with AND."""
    waiting = [where.tree]
    while waiting:
        node = waiting.pop().unnest()
        if isinstance(node, exp.And):
            waiting += [node.right, node.left]
        else:
            part = copy(where)
            part.tree = exp.Paren(this=node.copy())
            yield part
