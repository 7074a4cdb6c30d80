"""Measure names as Python sees them. The grammar itself is sql/macros/names.sql."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError


@dataclass(frozen=True)
class Measure:
    name: str  # canonical, such as ndcg(gain=exp)@5
    column: str  # ndcg_gain_exp_at_5
    family: str  # ndcg; or team, for a metric of the settings
    arguments: dict[str, Any]  # the cutoff `k`, and the options that are not at their default
    text: str
    logs_only: bool
    whole_list: bool
    lower_is_better: bool
    windows: list[str]
    # What it needs beside grades and positions: an item's weight or ts, or the catalogue's popularity or category.
    reads: list[str]
    sql: Any  # an aggregate or, if logs_only, a numerator and a denominator
    needs_catalogue: bool = False
    spans_lists: bool = False  # it is one figure of all the lists together, and no mean
    is_of_behaviour: bool = False  # it has the option grades=behaviour
    is_judged: bool = False  # it is a daily measure that reads [judgments]


def parse_measures(names: Iterable[str], *, has_catalogue: bool = False, has_behaviour: bool = False) -> list[Measure]:
    """Each measure once, in the order given."""
    names = list(names)
    if len(names) > limits.MEASURES:
        raise InputError(f"{len(names):,} measures were given; the limit is {limits.MEASURES}.")
    return [Measure(**measure) for measure in Package().macros.parse_measures(names, has_catalogue, has_behaviour)]


def daily_measures(package: Package) -> list[Measure]:
    """The measures of the daily tables under the package's settings."""
    return [Measure(**measure) for measure in package.macros.daily_measures()]
