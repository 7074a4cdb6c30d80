"""The layouts of standard trackers. Each is a file of settings, which a team's own settings add to and override."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rankwh.results import limits
from rankwh.results.errors import suggestion

PRESETS = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}


def read_preset(name: str, folder: Path = Path()) -> dict[str, Any]:
    """A built-in preset, or a team's own file."""
    if name not in PRESETS and not name.endswith(".toml"):
        raise ValueError(f"'{name}' is no preset. {suggestion(name, PRESETS)} A file of your own must end in .toml")
    try:
        preset = tomllib.loads(PRESETS.get(name, folder / name).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot read the preset {name}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"the preset {name} is not valid TOML: {error}") from None
    terms, given = dict[str, str](), preset.pop("terms", {})
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        raise ValueError(f'in the preset {name}, write each of [terms] as name = "some SQL"')
    for term, text in given.items():
        terms[term] = _spelled_out(text, terms)
        if len(terms[term]) > limits.EXPRESSION_LENGTH:
            raise ValueError(f"in the preset {name}, {term} is over {limits.EXPRESSION_LENGTH:,} characters long")
    return dict(_spelled_out(preset, terms))


def _spelled_out(value: Any, terms: dict[str, str]) -> Any:
    """With each {term} replaced by its text."""
    if isinstance(value, dict):
        return {key: _spelled_out(inner, terms) for key, inner in value.items()}
    return re.sub(r"{(\w+)}", lambda found: terms.get(found[1], found[0]), value) if isinstance(value, str) else value


def with_preset(own: dict[str, Any], section: str, keys: Collection[str], folder: Path) -> dict[str, Any]:
    """A section over its preset's. Columns and types are overridden one by one, and a row must meet both `where`."""
    preset = read_preset(own["preset"], folder).get(section)
    if not isinstance(preset, dict):
        raise ValueError(f"the preset {own['preset']} has no [{section}]. Remove it from this section")
    preset.pop("recognised_by", None)
    for key in preset.keys() - keys:
        raise ValueError(f"the preset {own['preset']} has the unknown setting '{key}'. {suggestion(key, keys)}")
    # A team's own request id says which pages belong together, better than the preset could.
    columns, own_columns = preset.get("columns"), own.get("columns")
    if isinstance(columns, dict) and isinstance(own_columns, dict) and "page_of" in columns:
        columns["page_of"] = own_columns.get("request_id", columns["page_of"])
    merged = preset | own
    for key in own.keys() & preset.keys():
        if isinstance(own[key], dict) and isinstance(preset[key], dict):
            merged[key] = preset[key] | own[key]
        elif key == "where" and own[key] and isinstance(own[key], str):
            merged[key] = f"({preset[key]}\n) and ({own[key]}\n)"
    return merged
