"""The SQL package under a team's settings."""

from datetime import datetime

from rankwh.errors import InputError
from rankwh.measures import daily_measures
from rankwh.rendering import Package
from rankwh.settings import OUTCOMES, Settings


def daily_package(settings: Settings, now: datetime, dialect: str | None = None) -> Package:
    """The package with the settings as its vars."""
    package = Package(
        dialect or settings.engine,
        {
            "timezone": settings.timezone,
            "dimensions": settings.dimensions,
            "k": settings.k,
            "attribution_hours": settings.attribution_hours,
            "first_position": settings.impressions.first_position,
            "event_types": settings.rules["events.types"],
            "grades": {name: int(value) if value.is_integer() else value for name, value in settings.grades},
            "measures": settings.measures,
            "rules": settings.fingerprint,
            "last_final_day": settings.last_final_day(now),
            "events_by_user_id": settings.events is not None,
            **{name: f"source_{name}" for name in settings.inputs},
        },
    )
    taken = {
        *("dt", "shown", "clicks", "timed_clicks", "bounces", "purchases", "relevant", "ndcg"),
        *(measure.column for measure in daily_measures(package)),
        *("request_id", "item_id", "position", "ts", "items", "user_id", "model", *OUTCOMES),
        *("file", "line", "problem", "detail", "day", "is_empty_list", "borrowed_ts"),
    }
    for name in settings.dimensions:
        if name.lower() in taken or name.lower().startswith("rankwh_"):
            raise InputError(
                f"'{name}' cannot be a dimension: rankwh has a column of that name. Every table is already "
                f'split by model; for any other, list a new name and map it: my_{name} = "{name}".'
            )
    return package
