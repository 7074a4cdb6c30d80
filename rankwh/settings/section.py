from functools import partial
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, BaseModel, ConfigDict

from rankwh.package.rendering import Package

# The SQL package has them, so that dbt and the runner cannot differ.
DEFAULTS = Package().macros.default_settings()
# What must meet a value of the logs is composed, as those are.
Name = Annotated[str, AfterValidator(partial(normalize, "NFC"))]


class Section(BaseModel):
    """A [section] of the settings: no unknown key, and no value taken for another type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
