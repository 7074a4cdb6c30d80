"""Settings that follow dbt's vars, so that the commands read dbt's days under the rules that they were built with."""

from collections.abc import Mapping, MutableMapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from rankwh.compiler.definitions import daily_package
from rankwh.results.errors import InputError
from rankwh.results.saving import replacing
from rankwh.settings import Settings
from rankwh.settings.section import DEFAULTS

_HEADING = """\
# dbt builds these days. `rankwh pull` keeps the keys that are also dbt's vars equal to those.
# The others are yours to add, such as warehouse, memory_limit, [experiment] and [alerts].

"""
# The settings keep these in the logs' sections, and so those without logs keep them under [dbt].
_OF_THE_LOGS = ("inputs", "first_position", "event_types")


def settings_of(variables: Mapping[str, Any]) -> Settings:
    """What dbt's vars amount to."""
    _follow(document := tomlkit.document(), variables)
    try:
        return Settings.model_validate(document.unwrap())
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"dbt's var {'.'.join(map(str, problem['loc']))} makes no setting: {problem['msg']}.\n"
            "Change it in dbt_project.yml, and run `dbt build` again."
        ) from None


def write_settings(file: Path, variables: Mapping[str, Any]) -> bool:
    """Make or update the file, and tell whether it changed. Its other keys and its comments stay."""
    try:
        daily_package(settings_of(variables), datetime.now(UTC), "duckdb")
    except InputError as error:
        raise InputError(f"the commands cannot use dbt's vars: {error}") from None
    text = file.read_text(encoding="utf-8-sig") if file.exists() else _HEADING
    _follow(document := tomlkit.parse(text), variables)
    if file.exists() and document.unwrap() == tomlkit.parse(text).unwrap():
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file.resolve()) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        if file.exists():
            draft.chmod(file.stat().st_mode)  # [alerts] may hold a secret.
    return True


def _follow(document: MutableMapping[str, Any], variables: Mapping[str, Any]) -> None:
    for name in DEFAULTS:
        if name not in (*_OF_THE_LOGS, "surfaces"):
            _put(document, name, variables.get(name) if variables.get(name) not in ([], {}) else None)
    _put(document, "dbt", {name: variables[name] for name in _OF_THE_LOGS if name in variables})
    _put_shuffled(document, variables.get("shuffled"))
    if variables.get("surfaces") is None:
        _put(document, "surfaces", None)
        return
    surfaces = document.setdefault("surfaces", {})
    for name in dict.fromkeys([*variables["surfaces"], *surfaces]):
        own = variables["surfaces"].get(name) or {}
        _put(surfaces.setdefault(name, {}), "k", own.get("k"))
        _put_shuffled(surfaces[name], own.get("shuffled"))


def _put_shuffled(section: MutableMapping[str, Any], model: str | None) -> None:
    """[bias] takes one source of a curve, so one that the team has chosen stays."""
    if model and not section.get("bias", {}).keys() & {"curve", "exponent", "harvest"}:
        _put(section.setdefault("bias", {}), "shuffled", model)


def _put(section: MutableMapping[str, Any], name: str, value: Any) -> None:
    if isinstance(value, dict):
        value = {key: each for key, each in value.items() if each is not None}
    if value is None:
        section.pop(name, None)
    elif section.get(name) != value:
        section[name] = value
