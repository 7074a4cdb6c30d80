"""[bias]."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rankwh.results import limits
from rankwh.settings.section import Name, Section


class Bias(Section):
    """Where the curve of position bias comes from. With no source, the team has no curve."""

    # The model that shows its lists in random order.
    shuffled: Name | None = Field(default=None, min_length=1)
    # How much each position is looked at, from the top down, in any unit.
    curve: list[Annotated[float, Field(ge=1e-6, le=1e6)]] | None = Field(
        default=None, min_length=1, max_length=limits.LIST_LENGTH
    )
    # Position k is looked at in proportion to k to the power of minus this.
    exponent: float | None = Field(default=None, ge=0, le=5)
    harvest: bool = False
    # A condition on the attributes and the position, for the slots that the ranker does not fill.
    pinned: str | None = Field(default=None, min_length=1)

    @model_validator(mode="after")
    def has_one_source(self) -> Self:
        given = [name for name, value in self if name != "pinned" and value is not None and value is not False]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each give a curve. Keep one of them")
        return self
