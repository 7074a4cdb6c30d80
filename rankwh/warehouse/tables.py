"""What the tables and their columns mean. The words are in sql/models/marts/schema.yml."""

from functools import cache
from typing import Any

import yaml

from rankwh.rendering import SQL_FOLDER

DIMENSION_TEXT = "A dimension: (none) if missing, (mixed) if it varies within the request."

# The one table that is no dbt model: its description, and each column's type and meaning.
RUNS_TEXT = "One row per build of a day. The tables hold the figures of the current one."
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


@cache
def _models() -> dict[str, Any]:
    text = (SQL_FOLDER / "models" / "marts" / "schema.yml").read_text(encoding="utf-8")
    return {model["name"]: model for model in yaml.safe_load(text)["models"]}


def table_text(table: str) -> str:
    return RUNS_TEXT if table == "runs" else str(_models()[table]["description"])


def described_columns(table: str) -> dict[str, str]:
    """The columns that every warehouse has. Dimensions and measures come on top."""
    if table == "runs":
        return {name: text for name, (_, text) in RUNS_COLUMNS.items()}
    return {column["name"]: column["description"] for column in _models()[table]["columns"]}
