"""rankwh.toml, validated."""

from rankwh.settings.core import Config, Settings, load_settings
from rankwh.settings.grading import Grades
from rankwh.settings.inputs import Events, Impressions, Input

__all__ = ["Config", "Events", "Grades", "Impressions", "Input", "Settings", "load_settings"]
