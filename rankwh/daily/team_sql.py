"""A team's formula or metric may be valid SQL, and still give something that cannot be published."""

from collections.abc import Iterator
from contextlib import contextmanager

from rankwh.engines import Engine, EngineError
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed
from rankwh.settings import Settings


def refuse_wild_grades(engine: Engine, package: Package, settings: Settings) -> None:
    if settings.grades.formula:
        for item in engine.rows(package.query("checks/wild_grade")):
            raise InputError(
                f"formula under [grades] gives {item['behaviour_grade']:g} for item {item['item_id']!r} of request "
                f"{item['request_id']!r}, and a grade is at most 500.\nBound it, as in least(3, …)."
            )


def refuse_wild_metrics(engine: Engine, package: Package, settings: Settings) -> None:
    if settings.metrics:
        for request in engine.rows(package.query("checks/wild_metric")):
            raise InputError(
                f"[metrics.{request['metric']}] is NaN or beyond 10^15 for request {request['request_id']!r}.\n"
                "Bound it, or make it null there with a CASE."
            )


@contextmanager
def naming_team_sql(settings: Settings, model: str) -> Iterator[None]:
    """An engine's own error, such as for the logarithm of 0, does not say whose expression it was."""
    places = {
        "int_rankwh__behaviour": ["formula under [grades]"] if settings.grades.formula else [],
        "recommendation_metrics": [f"[metrics.{name}]" for name in settings.metrics],
    }.get(model)
    try:
        yield
    except EngineError as error:
        if not places:
            raise
        raise InputError(
            f"cannot compute {'one of ' if len(places) > 1 else ''}{listed(places)}: {error}\n"
            "Leave such rows out with a CASE."
        ) from error
