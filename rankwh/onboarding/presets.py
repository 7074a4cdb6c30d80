"""`rankwh preset`."""

from rankwh.errors import InputError, suggestion
from rankwh.settings.presets import PRESETS


def preset(name: str) -> str:
    """The text of a built-in preset. Saved as a .toml file and changed, it can be named in the preset's place."""
    if name not in PRESETS:
        raise InputError(f"'{name}' is no preset. {suggestion(name, PRESETS)}")
    return PRESETS[name].read_text(encoding="utf-8")
