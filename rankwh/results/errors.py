"""The two ways in which a command ends badly. Each message names the cause and the remedy."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The command line exits with 2."""


class CheckFailed(Exception):
    """The SQL and the reference disagree. The command line exits with 1."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice or, if none is near, lists them."""
    names = list(choices)
    if nearest := difflib.get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listed(names, most=20)}."


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is most like a word, however little."""
    return difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=0)[0]


def listed(things: Iterable[object], most: int = 5) -> str:
    """The first few, and how many more there are."""
    names = [str(thing) for thing in things]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(file: str, line: int | None) -> str:
    """Where a row is. One of a Spark table has no line."""
    return file if line is None else f"{file}, line {line:,}"
