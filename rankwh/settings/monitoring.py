"""[alerts] and [prometheus]."""

import re
from datetime import date

from pydantic import Field, SecretStr, field_validator

from rankwh import limits
from rankwh.settings.section import Section


class Alerts(Section):
    metrics: list[str] | None = Field(default=None, min_length=1, max_length=limits.MEASURES)
    min_requests: int = Field(default=100, ge=1)
    false_alarms: float = Field(default=0.01, ge=1e-6, le=0.5)
    since: date | None = None
    webhook: SecretStr | None = None

    @field_validator("since", mode="before")
    @classmethod
    def may_be_quoted(cls, day: object) -> object:
        return date.fromisoformat(day) if isinstance(day, str) else day

    # Before pydantic's own check, whose message would repeat the value.
    @field_validator("webhook", mode="before")
    @classmethod
    def is_address(cls, address: object) -> SecretStr:
        text = address.get_secret_value() if isinstance(address, SecretStr) else address
        if not isinstance(text, str) or not re.fullmatch(r"https?://[!-~]+", text):
            raise ValueError("write one address that starts with https:// or http://, in ASCII and without spaces")
        return SecretStr(text)


class Prometheus(Section):
    dimensions: list[str] | None = Field(default=None, max_length=limits.DIMENSIONS)
    max_models: int = Field(default=20, ge=1, le=1_000)
    max_segments: int = Field(default=50, ge=1, le=10_000)
