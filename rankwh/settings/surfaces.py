"""[surfaces.NAME]."""

from typing import Any

from pydantic import Field

from rankwh.results import limits
from rankwh.settings.bias import Bias
from rankwh.settings.decisions import Experiment
from rankwh.settings.monitoring import Alerts
from rankwh.settings.section import Section


class Surface(Section):
    """What differs from the top-level settings on one surface."""

    k: int | None = Field(default=None, ge=1, le=limits.LIST_LENGTH)
    bias: Bias | None = None
    experiment: Experiment | None = None
    alerts: Alerts | None = None

    @property
    def variables(self) -> dict[str, Any]:
        """Its entry of the SQL package's var `surfaces`."""
        return ({"k": self.k} if self.k else {}) | ({"shuffled": self.bias.shuffled} if self.bias else {})
