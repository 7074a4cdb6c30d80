"""The settings as `runs` keeps them. Users' SQL may hold a salt or a token, so only digests of it are stored.

A digest has 16 bits. That tells that a setting has changed, but it cannot confirm a guess at a secret, because one
guess in 65,536 fits by chance. Salts are often short, so a column's expression is digested without its quoted text.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from rankwh.inputs.stores import shown_address
from rankwh.settings import Events, Impressions, Input, Settings

Stored = dict[str, Any]

_SECTIONS: dict[str, type[Input]] = {"impressions": Impressions, "events": Events, "items": Input, "judgments": Input}
# The keys of an input's section that are stored. `path` is not among them, as an address may hold a password.
_HARMLESS = ("table", "encoding", "timestamp_format", "decimal", "first_position", "types")
_HIDDEN = "SQL with digest "


def to_store(settings: Settings) -> Stored:
    """The settings without their secrets. [spark] and [alerts] are left out, as they may hold credentials."""
    secret: dict[str, Any] = {"alerts": True, "spark": True, "surfaces": {"__all__": {"alerts"}}}
    plain = settings.model_dump(mode="json", exclude=secret, exclude_none=True)
    stored = without_sql(plain | {"rules": settings.rules, "warehouse": shown_address(settings.warehouse)})
    for name, section in settings.inputs.items():
        stored["digests"][name]["sql"] = _digest(" ".join((section.sql or "").split()))
    return stored


def without_sql(stored: Stored) -> Stored:
    inputs = {name: stored[name] for name in _SECTIONS if name in stored}
    return (
        stored
        | {name: {key: section[key] for key in _HARMLESS if key in section} for name, section in inputs.items()}
        | {"rules": rules_without_sql(stored["rules"])}
        | {"digests": {name: {"rows": _rows_digest(section)} for name, section in inputs.items()}}
    )


def rules_without_sql(rules: Mapping[str, Any]) -> dict[str, Any]:
    """The rules, with a digest in place of each outcome's expression, unless that is just a column's name."""
    outcomes = {
        name: sql if re.fullmatch(r"[^\W\d][\w.]*", sql) else _HIDDEN + _digest(sql)
        for name, sql in rules.get("impressions.columns", {}).items()
    }
    return {**rules, "impressions.columns": outcomes}


def reads_alike(stored: Stored, settings: Settings, name: str) -> bool:
    """Whether the stored and the present settings take the same rows from a log for each day.

    What was not stored counts as unchanged.
    """
    if "timezone" not in stored:
        return True
    then, now = (each["digests"].get(name, {}) for each in (stored, to_store(settings)))
    if stored["timezone"] != settings.timezone or bool(then) != bool(now):
        return False
    if "section" in then and settings.inputs[name].where:
        # One digest of the whole section cannot say which key has changed, but it can tell a `where` that is new.
        without_where = settings.inputs[name].model_dump(mode="json", exclude_none=True, exclude={"where"})
        if then["section"] == _section_digest(name, without_where):
            return False
    return all(then.get(key, digest) == digest for key, digest in now.items())


def _rows_digest(section: Mapping[str, Any]) -> str:
    """Of the keys that can change the number of a day's rows. Other mappings change only what a row says."""
    columns = [_unquoted(section.get("columns", {}).get(field, field)) for field in ("ts", "items")]
    keys = [section.get(key) for key in ("path", "table", "timestamp_format")]
    return _digest([keys, columns, (section.get("where") or "").split()])


def _section_digest(name: str, section: Mapping[str, Any]) -> str:
    """What format 1 stored. Defaults are left out, so that a setting that is added later changes no digest."""
    defaults = {
        key: field.get_default(call_default_factory=True) for key, field in _SECTIONS[name].model_fields.items()
    }
    given = {key: value for key, value in section.items() if key != "sql" and value != defaults.get(key)}
    columns = {column: _unquoted(sql) for column, sql in given.pop("columns", {}).items()}
    return _digest([given, columns, " ".join(given.pop("where", "").split())])


def _unquoted(sql: str) -> str:
    return re.sub(r"'[^']*'|\s+", "", sql)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:4]
