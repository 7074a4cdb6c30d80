"""[alerts] and [prometheus]."""

import re
from datetime import date
from typing import Literal, TypeAlias

from pydantic import Field, SecretStr, field_validator

from rankwh.package.days import Span
from rankwh.results import limits
from rankwh.settings.section import Section

WebhookFormat: TypeAlias = Literal["json", "slack", "teams", "google-chat", "discord", "dingtalk", "feishu", "wecom"]


class Alerts(Section):
    metrics: list[str] | None = Field(default=None, min_length=1, max_length=limits.MEASURES)
    min_requests: int = Field(default=100, ge=1)
    false_alarms: float = Field(default=0.02, ge=1e-6, le=0.5)
    max_segments: int = Field(default=1_000, ge=1, le=100_000)
    since: date | None = None
    holidays: list[date] = Field(default=[], max_length=limits.DAYS)
    webhook: SecretStr | None = None
    webhook_format: WebhookFormat | None = None

    @field_validator("since", mode="before")
    @classmethod
    def may_be_quoted(cls, day: object) -> object:
        return date.fromisoformat(day) if isinstance(day, str) else day

    @field_validator("holidays", mode="before")
    @classmethod
    def may_be_ranges(cls, entries: object) -> object:
        if not isinstance(entries, list) or not all(isinstance(entry, str | date) for entry in entries):
            raise ValueError('write a list of days and ranges, such as [2023-12-25, "2023-11-24 to 2023-11-27"]')
        days: set[date] = set()
        for entry in entries:
            days.update(Span.parse(*entry.split(" to ", 1)) if isinstance(entry, str) else Span.parse(entry))
            if len(days) > limits.DAYS:
                raise ValueError(f"the limit is {limits.DAYS:,} days. Remove those of past years")
        return sorted(days)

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
