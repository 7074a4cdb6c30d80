from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A [section] of the settings: no unknown key, and no value taken for another type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
