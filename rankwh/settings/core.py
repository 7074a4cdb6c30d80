"""The settings of the daily job, and how the file is read."""

import hashlib
import json
import re
import tomllib
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from rankwh import days, limits
from rankwh.errors import InputError, suggestion
from rankwh.settings.decisions import Experiment
from rankwh.settings.monitoring import Alerts, Prometheus
from rankwh.settings.section import Section

EventType = Literal["click", "dwell", "watch", "favorite", "cart", "purchase"]
# What an impression's own row may say of it.
FLAGS = ("click", "favorite", "cart", "purchase")
AMOUNTS = ("dwell", "watch", "revenue", "grade")
OUTCOMES = FLAGS + AMOUNTS
Grade = Annotated[float, Field(ge=0, le=100)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]


class Input(Section):
    path: str | None = Field(default=None, min_length=1)
    sql: str | None = Field(default=None, min_length=1)
    table: str | None = Field(default=None, min_length=1)
    where: str | None = None
    columns: dict[str, str] = {}
    encoding: str = "utf-8"
    timestamp_format: str | None = None
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def has_one_source(self) -> Self:
        if [self.path, self.sql, self.table].count(None) != 2:
            raise ValueError("give one of path, sql or, on Spark, table")
        return self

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
    first_position: int = Field(default=1, ge=0, le=1)


class Events(Input):
    types: dict[str, EventType] = {}


class Grades(Section):
    purchase: Grade = 3.0
    favorite: Grade = 2.0
    cart: Grade = 2.0
    long_view: Grade = 2.0
    click: Grade = 1.0
    long_view_seconds: Seconds = 30.0
    bounce_seconds: Seconds = 5.0

    @model_validator(mode="after")
    def bounce_is_shorter(self) -> Self:
        if self.bounce_seconds > self.long_view_seconds:
            raise ValueError("bounce_seconds cannot be above long_view_seconds")
        return self


class Spark(Section):
    master: str | None = None
    options: dict[str, str | int | float | bool] = {}
    database: str | None = Field(default=None, pattern=r"^\w+(\.\w+)?$")


class Settings(Section):
    warehouse: str = Field(default="warehouse", min_length=1)
    timezone: str = "UTC"
    dimensions: list[str] = Field(default=[], max_length=limits.DIMENSIONS)
    k: int = Field(default=10, ge=1, le=limits.LIST_LENGTH)
    attribution_hours: float = Field(default=24.0, gt=0, le=limits.WINDOW_HOURS)
    lateness_hours: float = Field(default=24.0, ge=0, le=limits.WINDOW_HOURS)
    max_rejected: float = Field(default=0.001, ge=0, le=1)
    measures: list[str] | None = Field(default=None, min_length=1, max_length=limits.MEASURES)
    engine: Literal["duckdb", "spark"] = "duckdb"
    memory_limit: str | None = None
    simulated: bool = False

    impressions: Impressions
    events: Events | None = None
    items: Input | None = None
    judgments: Input | None = None
    grades: Grades = Grades()
    spark: Spark = Spark()
    experiment: Experiment = Experiment()
    alerts: Alerts = Alerts()
    prometheus: Prometheus = Prometheus()

    _file: Path = PrivateAttr(default_factory=lambda: Path("rankwh.toml").absolute())

    @field_validator("timezone")
    @classmethod
    def is_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            advice = suggestion(name, sorted(available_timezones()))
            raise ValueError(f"'{name}' is no IANA time zone. {advice}") from None
        return name

    @field_validator("dimensions")
    @classmethod
    def are_column_names(cls, names: list[str]) -> list[str]:
        for name in names:
            if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
                raise ValueError(
                    f"'{name}' cannot name a column. Use letters, digits and _, "
                    "and map the name to your column under [impressions.columns]"
                )
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("name each dimension once")
        return names

    @field_validator("memory_limit")
    @classmethod
    def is_size(cls, size: str | None) -> str | None:
        if size is not None and not re.fullmatch(r"\d+(\.\d+)? ?[MGT]i?B", size, re.IGNORECASE):
            raise ValueError('write a size such as "2GB"')
        return size

    @property
    def file(self) -> Path:
        return self._file

    @property
    def folder(self) -> Path:
        """What the paths in the file are relative to."""
        return self._file.parent

    @property
    def warehouse_path(self) -> Path:
        return (self.folder / Path(self.warehouse).expanduser()).resolve()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: section for name, section in self if isinstance(section, Input)}

    @property
    def rules(self) -> dict[str, Any]:
        """The settings that decide what a figure means. Days are comparable only under equal rules."""
        types = self.events.types if self.events else {}
        mapped = {name: " ".join(sql.split()) for name, sql in self.impressions.columns.items() if sql != name}
        return {
            "timezone": self.timezone,
            "k": self.k,
            "attribution_hours": self.attribution_hours,
            "grades": self.grades.model_dump(),
            "events": self.events is not None,
            "events.types": {theirs.lower(): ours for theirs, ours in types.items()},
            "judgments": self.judgments is not None,
            "first_position": self.impressions.first_position,
            "impressions.columns": {name: mapped[name] for name in OUTCOMES if name in mapped},
        }

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.rules, sort_keys=True).encode()).hexdigest()[:12]

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return days.start_of(day, self.zone)

    def last_final_day(self, now: datetime) -> date:
        """The latest day for which no more events can arrive."""
        settled = now - timedelta(hours=self.attribution_hours + self.lateness_hours)
        return settled.astimezone(self.zone).date() - timedelta(days=1)


Config: TypeAlias = Settings | str | PathLike[str]


def load_settings(config: Config = "rankwh.toml") -> Settings:
    """Read a settings file. Settings that are already loaded pass through."""
    if isinstance(config, Settings):
        return config
    path = Path(config)
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise InputError(
            f"{path} does not exist.\nDraft one from your logs with `rankwh init LOG…`, or try `rankwh demo DIR`."
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_explain(dict(e))}" for e in error.errors()[:5])) from None
    settings._file = path.absolute()
    return settings


def _explain(problem: dict[str, Any]) -> str:
    *sections, key = (str(part) for part in problem["loc"])
    place = ".".join([*sections, key])
    if problem["type"] == "extra_forbidden":
        return f"unknown setting '{place}'. {_advice(sections, key)}"
    if problem["type"] == "missing":
        return f"[{place}] is missing. Add it, with the path of your log."
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
        return f"{place}: {message}{'' if message.endswith(('?', '.')) else '.'}"
    if problem["type"] == "too_long":
        return f"{place} has {len(problem['input']):,} entries; the limit is {problem['ctx']['max_length']}."
    return f"{place} is {problem['input']!r}, but {re.sub('^[A-Z][a-z]+ should', 'it should', problem['msg'])}."


def _advice(sections: list[str], key: str) -> str:
    if sections and key in Settings.model_fields:
        return "Move it to the top of the file, above the first [section]."
    model: Any = Settings
    for section in sections:
        annotation = model.model_fields[section].annotation
        model = (get_args(annotation) or [annotation])[0]
    return suggestion(key, model.model_fields)
