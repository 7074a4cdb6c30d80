"""[experiment]."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from rankwh.results import limits
from rankwh.settings.section import Name, Section


class Experiment(Section):
    # The dimension whose values are the arms, if they are not the models.
    arms: str | None = Field(default=None, min_length=1)
    # The id by which people are assigned to arms.
    unit: Literal["user_id", "device_id"] | None = None
    # Each arm's planned part of the users, in any unit. The report compares the others with the first.
    shares: dict[Name, Annotated[float, Field(gt=0, le=1e9)]] = {}
    decide: list[str] | None = Field(default=None, min_length=1, max_length=limits.MEASURES)
    # The first day of the test. No earlier day is taken for a part of it.
    start: date | None = Field(default=None, strict=False)
    planned_days: int = Field(default=14, ge=1, le=limits.DAYS)
    # The relative change for which an unclear verdict says how many more days it would take.
    detect: float = Field(default=0.05, gt=0, lt=1)
    # The relative loss that a change may bring and still be called not worse.
    margin: float | None = Field(default=None, gt=0, lt=1)
    retention_days: int = Field(default=30, ge=1, le=limits.DAYS)

    def split(self, a: str, b: str) -> float:
        """The share of the two arms' users that is meant for b."""
        shares = self.shares
        return shares[b] / (shares[a] + shares[b]) if a in shares and b in shares else 0.5
