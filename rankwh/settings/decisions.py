"""[experiment]."""

from typing import Annotated

from pydantic import Field

from rankwh import limits
from rankwh.settings.section import Section


class Experiment(Section):
    # Each model's planned part of the users, in any unit. The report compares the first two.
    shares: dict[str, Annotated[float, Field(gt=0, le=1e9)]] = {}
    retention_days: int = Field(default=30, ge=1, le=limits.DAYS)

    def split(self, a: str, b: str) -> float:
        """The share of the two models' users that is meant for b."""
        shares = self.shares
        return shares[b] / (shares[a] + shares[b]) if a in shares and b in shares else 0.5
