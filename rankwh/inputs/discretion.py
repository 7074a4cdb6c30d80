"""An engine's message, made fit to print.

Engines quote the text of a statement and the values that they fail on. A user's SQL may hold a token or a salt, and a
value may be of a column that was never mapped, or an id before it is hashed. So a message keeps only its own words.
"""

import re
from collections.abc import Collection, Iterable

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_TEXT = r"""'[^']*'|'.*|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$|"(?!\w+")[^"]*"|`(?!\w+`)[^`]*`"""
_NAME = r"""["`]\w+["`]|\w+"""
# Where a message begins to quote a value, an address or a line of a file.
_QUOTING = r"""(?<!\w)'|["`{]|\w+://|Original Line|Input:|: (?![A-Z][a-z]+ )"""
_SHORTEST_SECRET = 4


def discreet(error: Exception, sql: Iterable[str] = (), columns: Collection[str] = ()) -> str:
    """The message up to the first thing that it quotes, other than a name in the user's `sql`, or of `columns`."""
    names = {column.lower() for column in columns}
    secrets: set[str] = set()
    for token in re.finditer(rf"(?P<name>{_NAME})|{_COMMENT}|{_TEXT}", "\n".join(sql), re.DOTALL):
        if token["name"] and not token["name"][0].isdigit():
            names.add(token["name"].strip('"`').lower())
        else:
            secrets.update(word for word in re.findall(r"\w+", token[0]) if len(word) >= _SHORTEST_SECRET)

    message = str(error)
    for found in re.finditer(rf"""(["'`])(?P<name>\w+)\1|{_QUOTING}""", message):
        if (found["name"] or "").lower() not in names:
            message = message[: found.start()].rstrip() + " …"
            break
    # Some values stand without quotes: those of error() and of arithmetic that overflows.
    hidden = [*map(re.escape, sorted(secrets - names, key=len, reverse=True)), r"(?<![\w.])\d{4,}"]
    return re.sub(rf"\S*(?:{'|'.join(hidden)})\S*", "…", message)
