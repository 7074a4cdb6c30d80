"""rankwh.toml, validated."""

from rankwh.settings.core import Config, Events, Impressions, Input, Settings, load_settings
from rankwh.settings.grading import Grades

__all__ = ["Config", "Events", "Grades", "Impressions", "Input", "Settings", "load_settings"]
