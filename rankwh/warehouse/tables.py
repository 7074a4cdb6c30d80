"""What the tables and their columns mean. The words are in sql/models/marts/schema.yml."""

from functools import cache
from typing import Any

import yaml

from rankwh.package.rendering import SQL_FOLDER
from rankwh.warehouse.manifest import Columns

DIMENSION_TEXT = "A dimension: (none) if missing, (mixed) if it varies within the request."

STATUS = "daily_status"
# The one table that is as large as the logs.
LISTS = "shown_items"

# The tables that are no dbt models: each column's type and meaning.
RUNS_COLUMNS = {
    "dt": ("date", "The day that was built."),
    "run_id": ("bigint", "The build; later ones have higher ids."),
    "is_current": ("boolean", "False once a later build has replaced this one."),
    "is_final": ("boolean", "False if events could still arrive for the day."),
    "built_at": ("timestamp", "When the build began to read the logs, in UTC."),
    "seconds": ("double", "The time that the build took, for all of its days."),
    "engine": ("text", "What ran the SQL."),
    "version": ("text", "The version of rankwh."),
    "inputs": ("text", "JSON: for each input, the number of files read and the first hundred."),
    "settings": ("text", "JSON: the settings, without those that may hold a secret."),
    "rules": ("text", "A fingerprint of the grading and attribution settings."),
    "seen_until": ("text", "JSON: the time, in UTC, of the latest impression and event of each type read."),
    "requests": ("bigint", "Requests published."),
    "verified_requests": ("bigint", "Requests that the NumPy reference recomputed from the logs."),
}
ALERTS_COLUMNS = {
    "dt": ("date", "The day that was checked."),
    "rule": ("text", "calibrated or three-sigma."),
    "surface": ("text", "The place where the lists were shown."),
    "model": ("text", "The model that ranked the lists; null for requests, which are counted over all models."),
    "dimension": ("text", "The request attribute that splits the traffic; null for a model's total."),
    "segment": ("text", "Its value; null for a model's total."),
    "metric": ("text", "The measure's canonical name, such as ndcg@10, or requests."),
    "value": ("double", "The day's figure."),
    "expected": ("double", "What the earlier days predict; null if the series was not judged."),
    "lower": ("double", "The lower end of the usual range; for a drift, of the range around the earlier level."),
    "upper": ("double", "The upper end of that range."),
    "kind": ("text", "drop, rise or drift if the series fires; otherwise null."),
    "since": ("date", "The day on which the change began, if the series fires."),
    "requests": ("bigint", "The requests behind the value."),
    "status": ("text", "ok, unusual or firing if the series was judged; otherwise why it was not."),
}
_OWN_TABLES = {
    "runs": ("One row per build of a day. The tables hold the figures of the current one.", RUNS_COLUMNS),
    "daily_alerts": ("One row per day, rule and series that `rankwh alerts` has checked.", ALERTS_COLUMNS),
}


@cache
def _models() -> dict[str, Any]:
    text = (SQL_FOLDER / "models" / "marts" / "schema.yml").read_text(encoding="utf-8")
    return {model["name"]: model for model in yaml.load(text, yaml.CSafeLoader)["models"]}


def compression_of(table: str) -> str:
    return "zstd" if table == LISTS else "snappy"


def status_columns() -> Columns:
    """As the manifest has them. The table is also written where no model runs, as for a damaged file's day."""
    texts = described_columns(STATUS)
    return {name: {"type": "DATE" if name == "dt" else "VARCHAR", "text": text} for name, text in texts.items()}


def built_tables() -> list[str]:
    """Those that a build of this release writes."""
    return [*_models(), "runs"]


def table_text(table: str) -> str:
    return _OWN_TABLES[table][0] if table in _OWN_TABLES else str(_models()[table]["description"])


def described_columns(table: str) -> dict[str, str]:
    """The comment of each column that every warehouse has, which excludes a team's dimensions and measures."""
    if table in _OWN_TABLES:
        return {name: text for name, (_, text) in _OWN_TABLES[table][1].items()}
    return {column["name"]: column["description"] for column in _models()[table]["columns"]}
