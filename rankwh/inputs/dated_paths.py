"""{date} in a path, and {date:FORMAT} with any format of strftime."""

import re
from datetime import date

from rankwh.inputs.stores import shown_address
from rankwh.results.errors import InputError

_PLACEHOLDER = re.compile(r"\{date(?::([^{}]*))?\}")
_DIRECTIVE = re.compile(r"%[-_0^]?(.)")
_OF_THE_CLOCK = "HIklMSfpPRTX"
_ANY = "\0"  # which no path holds


def has_date(path: str) -> bool:
    return _PLACEHOLDER.search(path) is not None


def names_days(path: str) -> bool:
    """Whether each day has files of its own. Under {date:%Y-%m}, a month's days share theirs."""
    return globs_of(path, date(2000, 1, 11)) != globs_of(path, date(2000, 1, 12))


def globs_of(path: str, day: date | None) -> list[str]:
    """What the path names on a day, at any hour of it; or on any day."""

    def directive(found: re.Match[str]) -> str:
        return day.strftime(found[0]) if day and found[1] not in _OF_THE_CLOCK else _ANY

    def placeholder(found: re.Match[str]) -> str:
        if not _DIRECTIVE.search(form := "%Y-%m-%d" if found[1] is None else found[1]):
            raise InputError(
                f"{found[0]} in {shown_address(path)} is no format of strftime.\nWrite it as in {{date:%Y/%m/%d}}."
            )
        return _DIRECTIVE.sub(directive, form)

    # Two stars in a row would cross folders.
    pattern = re.sub(rf"\*?{_ANY}[*{_ANY}]*", "*", _PLACEHOLDER.sub(placeholder, path))
    # A glob finds only files, but a path without one may name folders.
    return [pattern, f"{pattern.rstrip('/')}/**/*"] if "*" in pattern and "*" not in path else [pattern]
