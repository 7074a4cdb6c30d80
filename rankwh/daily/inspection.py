"""`rankwh explain`: how one list came by its score."""

import math

from rankwh.daily.logs import open_logs, scratch_folder
from rankwh.daily.models import run_models
from rankwh.package.days import Day, Span
from rankwh.package.measures import daily_measures
from rankwh.package.signals import Signal, in_words, signals_of
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row, Rows
from rankwh.settings import Config, Settings, load_settings

_ARITHMETIC = ("gain", "discount", "discounted_gain", "ideal_position", "ideal_gain")


def explain(date: Day, request_id: str, *, config: Config = "rankwh.toml") -> Rows:
    """One list from the logs, position by position: its signals, attributes, grade, gain and ideal position."""
    settings = load_settings(config)
    span = Span.parse(date)
    with scratch_folder(settings) as scratch, open_logs(settings, span, scratch) as logs:
        engine, package = logs.engine, logs.package
        # Other users have no bearing on the request, so the models run on its user alone.
        engine.table("one_user", package.query("one_user", request_id=request_id))
        engine.view("stg_rankwh__impressions", "select * from one_user")
        wanted = ("recommendation_metrics", "request_items", "int_rankwh__accepted_impressions")
        list(run_models(engine, package.plan(*wanted, given=("stg_rankwh__impressions",)), settings, keep=True))

        named = f"request_id = {package.macros.literal(request_id)}"
        reason = package.macros.reason("problem")
        if not (found := engine.rows(f"select {reason} as reason from int_rankwh__requests where {named}")):
            days = engine.rows(f"select distinct dt from int_rankwh__impressions where {named} order by dt")
            advice = f"It is on {listed(row['dt'] for row in days)}." if days else "Check the id and the date."
            raise InputError(f"the logs have no request '{request_id}' on {span}. {advice}")
        if found[0]["reason"]:
            raise InputError(f"request '{request_id}' is rejected: {found[0]['reason']}. See rejected_rows.")
        result = engine.rows(f"select * from recommendation_metrics where {named}")[0]
        signals = signals_of(package)
        columns = [each.item_column for each in signals if each.item_column]
        columns += ["seconds", "bounced", "revenue", *settings.attributes]
        items = engine.rows(package.query("explain", request_id=request_id, columns=columns))

    rows = [_described(item, signals, settings) for item in items]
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
    if settings.grades.formula and not settings.judgments:
        notes.insert(1, f"The grades follow the formula: {' '.join(settings.grades.formula.split())}")
    if unfinished := logs.unfinished.get(span.first):
        notes.append(f"This may change, as a file of a day nearby could not be read: {unfinished}")
    return Rows(rows, notes=notes)


def _described(item: Row, signals: list[Signal], settings: Settings) -> Row:
    place = ["repeat"] if item["rankwh_is_repeat"] else ["not shown"] if item["position"] is None else []
    facts = ", ".join(f"{name} {_short(item[name])}" for name in settings.attributes if item[name] is not None)
    return {
        "position": item["position"],
        "item_id": item["item_id"],
        "signals": ", ".join([*place, *in_words(item, signals)]),
        **({"attributes": facts} if settings.attributes else {}),
        "grade": item["grade"] if settings.judgments else item["grade"] or 0.0,
        **{name: item[f"rankwh_{name}"] for name in _ARITHMETIC},
    }


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
