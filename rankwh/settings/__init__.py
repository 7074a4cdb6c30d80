"""rankwh.toml, validated."""

from rankwh.settings.core import Config, Events, EventType, Grades, Impressions, Input, Settings, load_settings

__all__ = ["Config", "EventType", "Events", "Grades", "Impressions", "Input", "Settings", "load_settings"]
