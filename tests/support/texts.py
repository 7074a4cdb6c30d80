"""Text that templates are tempted to change."""

from jinja2.filters import do_indent

from rankwh.package.rendering import Package

AWKWARD_TEXTS = ("it's", "back\\slash\\", "a\n\n\n\nb", "'\r\n\\n", "%d %s", "a\x0b\x0c\x1c\x85\u2028\u2029b", "")


def indented_literals(dialect):
    return do_indent("select " + ",\n".join(map(Package(dialect).macros.literal, AWKWARD_TEXTS)))
