"""rankwh.toml, validated."""

from rankwh.settings.core import (
    AMOUNTS,
    FLAGS,
    OUTCOMES,
    Config,
    Events,
    EventType,
    Grades,
    Impressions,
    Input,
    Settings,
    load_settings,
)

__all__ = [
    "AMOUNTS",
    "FLAGS",
    "OUTCOMES",
    "Config",
    "EventType",
    "Events",
    "Grades",
    "Impressions",
    "Input",
    "Settings",
    "load_settings",
]
