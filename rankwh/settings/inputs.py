"""[impressions], [events], [items] and [judgments]."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rankwh.settings.presets import with_preset
from rankwh.settings.section import DEFAULTS, Name, Section


class Input(Section):
    path: str | None = Field(default=None, min_length=1)
    sql: str | None = Field(default=None, min_length=1)
    table: str | None = Field(default=None, min_length=1)
    preset: str | None = None
    where: str | None = None
    columns: dict[str, str] = {}
    encoding: str = "utf-8"
    header: list[str] | None = Field(default=None, min_length=1)
    timestamp_format: str | None = None
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="before")
    @classmethod
    def takes_preset(cls, section: Any, info: ValidationInfo) -> Any:
        if not isinstance(section, dict) or not isinstance(section.get("preset"), str):
            return section
        if cls is Input:
            raise ValueError("only [impressions] and [events] take a preset")
        return with_preset(section, cls.__name__.lower(), cls.model_fields, (info.context or {}).get("folder", Path()))

    @model_validator(mode="after")
    def has_one_source(self) -> Self:
        if [self.path, self.sql, self.table].count(None) != 2:
            raise ValueError("give one of path, sql or, on Spark, table")
        if self.header and not self.path:
            raise ValueError("header names the columns of a file, so it needs a path")
        return self

    @property
    def own_sql(self) -> list[str]:
        """All the SQL that the user wrote here. It may hold a token or a salt."""
        return [text for text in (self.sql, self.where, *self.columns.values()) if text]

    def hides(self, field: str) -> bool:
        """Whether a field is mapped to a hash or to null, which keeps its values out of the warehouse."""
        return bool(re.search(r"(?i)^\s*null\s*$|\b(md5|sha\d*|hash)\w*\s*\(", self.columns.get(field, "")))

    @field_validator("timestamp_format")
    @classmethod
    def is_strptime_format(cls, text: str | None) -> str | None:
        if text is not None and "%" not in text:
            raise ValueError('write it as for strptime, such as "%d/%m/%Y %H:%M"')
        return text

    @field_validator("encoding")
    @classmethod
    def is_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"'{name}' is no encoding; try utf-8, utf-16, gbk or cp1252") from None
        return name


class Impressions(Input):
    first_position: int = Field(default=DEFAULTS["first_position"], ge=0, le=1)


class Events(Input):
    types: dict[Name, str] = {}
