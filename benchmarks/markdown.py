"""Tables, and the marked parts of a page that a command rewrites."""

from collections.abc import Iterable, Sequence
from pathlib import Path


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    first, *others = (f"| {' | '.join(map(str.ljust, line, widths))} |" for line in [header, *rows])
    return "\n".join([first, f"|{'|'.join('-' * (width + 2) for width in widths)}|", *others])


def filled(page: Path, part: str, text: str) -> str:
    """The page, with that text between `<!-- PART: start -->` and `<!-- PART: end -->`."""
    start, end, old = f"<!-- {part}: start -->", f"<!-- {part}: end -->", page.read_text(encoding="utf-8")
    return "\n\n".join([old[: old.index(start)] + start, text, old[old.index(end) :]])
