"""[grades] and [metrics]."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rankwh.package.rendering import Package
from rankwh.settings.section import Section

Grade = Annotated[float, Field(ge=0, le=100, validate_default=True)]
Seconds = Annotated[float, Field(ge=0, le=86_400, validate_default=True)]
_SCALE = Package().macros.grade_scale()


class Grades(Section):
    purchase: Grade = _SCALE["purchase"]
    favorite: Grade = _SCALE["favorite"]
    cart: Grade = _SCALE["cart"]
    long_view: Grade = _SCALE["long_view"]
    click: Grade = _SCALE["click"]
    long_view_seconds: Seconds = _SCALE["long_view_seconds"]
    bounce_seconds: Seconds = _SCALE["bounce_seconds"]
    formula: str | None = None

    @model_validator(mode="after")
    def bounce_is_shorter(self) -> Self:
        if self.bounce_seconds > self.long_view_seconds:
            raise ValueError("bounce_seconds cannot be above long_view_seconds")
        return self


class Metric(Section):
    numerator: str
    denominator: str = "1"
    better: Literal["higher", "lower"] = "higher"

    @field_validator("numerator", "denominator", mode="before")
    @classmethod
    def may_be_a_number(cls, value: object) -> object:
        return str(value) if isinstance(value, int | float) else value
