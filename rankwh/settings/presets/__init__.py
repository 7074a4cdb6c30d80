"""The layouts of standard trackers. Each is a file of settings, which a team's own settings add to and override."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rankwh.results.errors import suggestion

PRESETS = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}


def read_preset(name: str, folder: Path = Path()) -> dict[str, Any]:
    """A built-in preset, or a team's own file."""
    if name not in PRESETS and not name.endswith(".toml"):
        raise ValueError(f"'{name}' is no preset. {suggestion(name, PRESETS)} A file of your own must end in .toml")
    try:
        return tomllib.loads(PRESETS.get(name, folder / name).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot read the preset {name}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"the preset {name} is not valid TOML: {error}") from None


def with_preset(own: dict[str, Any], section: str, keys: Collection[str], folder: Path) -> dict[str, Any]:
    """A section over its preset's. Columns and types are overridden one by one, and a row must meet both `where`."""
    preset = read_preset(own["preset"], folder).get(section)
    if not isinstance(preset, dict):
        raise ValueError(f"the preset {own['preset']} has no [{section}]. Remove it from this section")
    preset.pop("recognised_by", None)
    for key in preset.keys() - keys:
        raise ValueError(f"the preset {own['preset']} has the unknown setting '{key}'. {suggestion(key, keys)}")
    merged = preset | own
    for key in own.keys() & preset.keys():
        if isinstance(own[key], dict) and isinstance(preset[key], dict):
            merged[key] = preset[key] | own[key]
        elif key == "where" and own[key] and isinstance(own[key], str):
            merged[key] = f"({preset[key]}\n) and ({own[key]}\n)"
    return merged
