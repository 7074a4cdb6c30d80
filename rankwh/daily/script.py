"""`rankwh sql`: the SQL that a build runs."""

from datetime import UTC, datetime, timedelta

from rankwh.compiler.definitions import daily_package
from rankwh.daily.logs import open_logs
from rankwh.daily.models import EXPOSURE, TABLES, for_days
from rankwh.inputs.sources import fields_of
from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError
from rankwh.settings import Config, Events, Impressions, Settings, load_settings


def sql(
    model: str | None = None, *, dialect: str | None = None, date: Day | None = None, config: Config | None = None
) -> str:
    """A model's SELECT or, with no name, a script that makes every table from the source_… relations.

    It is the SQL for the settings in `config` and for the columns that their logs have on that day.
    With no settings, or no logs to look at, it is for logs that have the usual columns.
    """
    if config is None:
        settings = Settings(impressions=Impressions(path="impressions"), events=Events(path="events"))
    else:
        settings = load_settings(config)
    span = Span.parse(date or settings.today() - timedelta(days=1))
    package = for_days(daily_package(settings, datetime.now(UTC), dialect), span)
    found = _columns_of_the_logs(settings, span) if config else None
    columns = found or {name: _usual_columns(name, settings) for name in settings.inputs}
    package = package.using(**{f"{name}_columns": names for name, names in columns.items()})
    note = "" if found or not config else f"-- The logs of {span} cannot be read, so this is for the usual columns.\n"
    if model:
        return note + package.model(model).sql
    return note + "\n\n".join(
        f"create {'view' if each.materialized == 'view' else 'table'} {each.name} as\n{each.sql};"
        for each in package.plan(*TABLES, EXPOSURE)
    )


def _columns_of_the_logs(settings: Settings, span: Span) -> dict[str, list[str]] | None:
    """Without those that the reader adds, so that the SQL also runs on plain tables."""
    try:
        with open_logs(settings, span) as logs:
            added = logs.package.macros.reader_columns()
            return {name: [c for c in each.table.columns if c not in added] for name, each in logs.sources.items()}
    except InputError:
        return None


def _usual_columns(name: str, settings: Settings) -> list[str]:
    """Outcomes in the impressions' rows, queries and event ids are rare, unless the settings call for them."""
    return [
        field.name
        for field in fields_of(name, settings)
        if field.required
        or field.name in settings.inputs[name].columns
        or not (field.is_outcome or field.name in {"event_id", "query"}.difference(settings.dimensions))
    ]
