"""`rankwh explain` and `rankwh sql`: how a figure came about."""

import math
from datetime import UTC, datetime, timedelta

from rankwh.daily.logs import open_logs, scratch_folder
from rankwh.daily.models import EXPOSURE, TABLES, for_days, run_models
from rankwh.days import Day, Span
from rankwh.definitions import daily_package
from rankwh.errors import InputError, listed
from rankwh.inputs.sources import fields_of
from rankwh.measures import daily_measures
from rankwh.results import Row, Rows
from rankwh.settings import OUTCOMES, Config, Events, Impressions, Input, Settings, load_settings


def explain(date: Day, request_id: str, *, config: Config = "rankwh.toml") -> Rows:
    """One list from the logs, position by position: its signals, grade, gain and ideal position."""
    settings = load_settings(config)
    span = Span.parse(date)
    with scratch_folder(settings) as scratch, open_logs(settings, span, scratch) as logs:
        engine, package = logs.engine, logs.package
        # Other users have no bearing on the request, so the models run on its user alone.
        engine.table("one_user", package.query("one_user", request_id=request_id))
        engine.view("stg_rankwh__impressions", "select * from one_user")
        plan = package.plan("recommendation_metrics", "int_rankwh__slots", given=("stg_rankwh__impressions",))
        list(run_models(engine, plan, keep=True))

        named = f"request_id = {package.macros.literal(request_id)}"
        if not (found := engine.rows(f"select problem from int_rankwh__requests where {named}")):
            days = engine.rows(f"select distinct dt from int_rankwh__impressions where {named} order by dt")
            advice = f"It is on {listed(row['dt'] for row in days)}." if days else "Check the id and the date."
            raise InputError(f"the logs have no request '{request_id}' on {span}. {advice}")
        if found[0]["problem"]:
            raise InputError(f"request '{request_id}' is rejected: {found[0]['problem']}. See rejected_rows.")
        result = engine.rows(f"select * from recommendation_metrics where {named}")[0]
        slots = engine.rows(package.query("explain", request_id=request_id))

    rows = [_described(slot, is_judged=settings.judgments is not None) for slot in slots]
    k = settings.k
    dcg = math.fsum(row["discounted_gain"] for row in rows if row["position"] and row["position"] <= k)
    ideal = math.fsum(row["ideal_gain"] for row in rows if row["ideal_position"] and row["ideal_position"] <= k)
    values = [(measure.name, result[measure.column]) for measure in daily_measures(package)]
    who = result["user_id"] or "an unknown user"
    notes = [
        f"Model {result['model']} showed this to {who} at {result['ts']:%Y-%m-%d %H:%M:%S} UTC.",
        f"ndcg@{k} = {dcg:.4f} / {ideal:.4f} = {result['ndcg']:.4f}" if ideal else "Nothing in it is relevant.",
        ", ".join(f"{name} {value:.4f}" for name, value in values if value is not None),
    ]
    return Rows(rows, notes=notes)


def _described(slot: Row, is_judged: bool) -> Row:
    happened = {
        "repeat": slot["is_repeat"],
        "not shown": slot["position"] is None,
        "click": slot["clicked"],
        f"{slot['seconds'] or 0:g} s": slot["seconds"] is not None,
        "bounce": slot["bounced"],
        "favorite": slot["favorited"],
        "cart": slot["carted"],
        "purchase": slot["purchased"],
        f"revenue {slot['revenue'] or 0:,.2f}": slot["revenue"],
    }
    return {
        "position": slot["position"],
        "item_id": slot["item_id"],
        "signals": ", ".join(name for name, holds in happened.items() if holds),
        "grade": slot["grade"] if is_judged else slot["grade"] or 0.0,
        **{name: slot[name] for name in ("gain", "discount", "discounted_gain", "ideal_position", "ideal_gain")},
    }


def sql(
    model: str | None = None, *, dialect: str | None = None, date: Day | None = None, config: Config | None = None
) -> str:
    """A model's SELECT or, with no name, a script that makes every table from the source_… relations.

    It is the SQL for the settings in `config`, or for the defaults, and for logs that have ids, users and models.
    """
    if config is None:
        settings = Settings(impressions=Impressions(path="impressions"), events=Events(path="events"))
    else:
        settings = load_settings(config)
    span = Span.parse(date or settings.today() - timedelta(days=1))
    columns = {f"{name}_columns": _usual_columns(name, section, settings) for name, section in settings.inputs.items()}
    package = for_days(daily_package(settings, datetime.now(UTC), dialect), span).using(**columns)
    if model:
        return package.model(model).sql
    return "\n\n".join(
        f"create {'view' if each.materialized == 'view' else 'table'} {each.name} as\n{each.sql};"
        for each in package.plan(*TABLES, EXPOSURE)
    )


def _usual_columns(name: str, section: Input, settings: Settings) -> list[str]:
    unusual = {"impressions": set(OUTCOMES), "events": {"event_id"}}.get(name, set())
    return [field.name for field in fields_of(name, settings) if field.name not in unusual - set(section.columns)]
