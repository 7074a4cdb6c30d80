"""The settings of the daily job, and how the file is read."""

import hashlib
import re
import tomllib
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from rankwh.package import days
from rankwh.package.rendering import Package
from rankwh.package.signals import SignalKind, outcomes_of, signals_of
from rankwh.results import limits
from rankwh.results.errors import InputError, suggestion
from rankwh.settings.bias import Bias
from rankwh.settings.decisions import Experiment
from rankwh.settings.grading import Grades, Metric
from rankwh.settings.inputs import Events, Impressions, Input
from rankwh.settings.monitoring import Alerts, Prometheus
from rankwh.settings.section import DEFAULTS, Name, Section
from rankwh.settings.surfaces import Surface


class Spark(Section):
    master: str | None = None
    options: dict[str, str | int | float | bool] = {}
    database: str | None = Field(default=None, pattern=r"^\w+(\.\w+)?$")


class Dbt(Section):
    """What the rules need to know of the logs, where dbt reads them. `rankwh pull` writes it."""

    inputs: list[Literal["events", "items", "judgments"]] = []
    first_position: int = Field(default=DEFAULTS["first_position"], ge=0, le=1)
    event_types: dict[str, str] = {}


class Settings(Section):
    warehouse: str = Field(default="warehouse", min_length=1)
    timezone: str = DEFAULTS["timezone"]
    dimensions: list[str] = Field(default=[], max_length=limits.DIMENSIONS)
    attributes: list[str] = Field(default=[], max_length=limits.ATTRIBUTES)
    k: int = Field(default=DEFAULTS["k"], ge=1, le=limits.LIST_LENGTH)
    attribution_hours: float = Field(default=DEFAULTS["attribution_hours"], gt=0, le=limits.WINDOW_HOURS)
    lateness_hours: float = Field(default=DEFAULTS["lateness_hours"], ge=0, le=limits.WINDOW_HOURS)
    max_rejected: float = Field(default=DEFAULTS["max_rejected"], ge=0, le=1)
    anonymous_users: list[Name | int] | None = Field(default=None, max_length=limits.ANONYMOUS_USERS)
    measures: list[str] | None = Field(default=None, min_length=1, max_length=limits.MEASURES)
    engine: Literal["duckdb", "spark"] = "duckdb"
    memory_limit: str | None = None
    simulated: bool = False

    impressions: Impressions
    events: Events | None = None
    items: Input | None = None
    judgments: Input | None = None
    signals: dict[str, SignalKind] = Field(default={}, max_length=limits.SIGNALS)
    grades: Grades = Grades()
    metrics: dict[str, Metric] = Field(default={}, max_length=limits.MEASURES)
    currencies: dict[str, Annotated[float, Field(gt=0, le=1e9)]] = Field(default={}, max_length=limits.CURRENCIES)
    surfaces: dict[Name, Surface] | None = Field(default=None, max_length=limits.SURFACES)
    default_surface: Name | None = Field(default=None, min_length=1)
    spark: Spark = Spark()
    dbt: Dbt | None = None  # None if the settings name the logs
    experiment: Experiment = Experiment()
    bias: Bias = Bias()
    alerts: Alerts = Alerts()
    prometheus: Prometheus = Prometheus()

    _file: Path = PrivateAttr(default_factory=lambda: Path("rankwh.toml").absolute())

    @model_validator(mode="before")
    @classmethod
    def may_name_no_logs(cls, given: Any) -> Any:
        """The inputs that dbt reads then get sections, so that the commands that read days need not tell."""
        if not isinstance(given, dict) or given.keys() & {"impressions", "events", "items", "judgments"}:
            if isinstance(given, dict) and given.get("dbt") is not None:
                raise ValueError("[dbt] stands in for the sections of the logs. Keep either it or them")
            return given
        try:
            dbt = Dbt.model_validate(given.get("dbt", {}))
        except ValidationError:
            return given | {"impressions": {"table": "impressions"}}  # The field reports it.
        own: dict[str, dict[str, Any]] = {
            "impressions": {"first_position": dbt.first_position},
            "events": {"types": dbt.event_types},
        }
        return (
            given | {name: {"table": name, **own.get(name, {})} for name in ["impressions", *dbt.inputs]} | {"dbt": dbt}
        )

    @field_validator("timezone")
    @classmethod
    def is_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            zones = {each.lower(): each for each in sorted(available_timezones())}
            if name.lower() in zones:
                return zones[name.lower()]
            advice = suggestion(name, zones.values())
            raise ValueError(f"'{name}' is no IANA time zone. {advice}") from None
        return name

    @field_validator("dimensions", "attributes")
    @classmethod
    def are_column_names(cls, names: list[str]) -> list[str]:
        for name in names:
            if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
                raise ValueError(
                    f"'{name}' cannot name a column. Use letters, digits and _, "
                    "and map the name to your column under [impressions.columns]"
                )
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("give each name once")
        return names

    @field_validator("currencies")
    @classmethod
    def are_codes(cls, rates: dict[str, float]) -> dict[str, float]:
        if len({code.upper() for code in rates}) < len(rates):
            raise ValueError("give each code once; its letter case makes no difference")
        return {code.upper(): rate for code, rate in rates.items()}

    @field_validator("memory_limit")
    @classmethod
    def is_size(cls, size: str | None) -> str | None:
        if size is not None and not re.fullmatch(r"\d+(\.\d+)? ?[MGT]i?B", size, re.IGNORECASE):
            raise ValueError('write a size such as "2GB"')
        return size

    @model_validator(mode="after")
    def types_are_signals(self) -> Self:
        names = [signal.name for signal in signals_of(Package(variables={"signals": self.signals}))]
        for theirs, ours in self.events.types.items() if self.events else ():
            if ours not in names:
                raise ValueError(
                    f"events.types.{theirs} is '{ours}', which is no signal. {suggestion(ours, names)} "
                    f'To add it, write {ours} = "any" under [signals]'
                )
        return self

    @model_validator(mode="after")
    def default_is_a_surface(self) -> Self:
        if self.default_surface is not None and self.default_surface not in (self.surfaces or {}):
            raise ValueError(f"default_surface names no section. Add [surfaces.{self.default_surface}]")
        return self

    def on(self, surface: str | None) -> Self:
        """As they hold on one surface. Its keys replace the top-level ones, and its curve the whole of [bias]."""
        if self.surfaces is None or surface is None:
            return self
        own = self.surfaces.get(surface) or Surface()
        changes: dict[str, Any] = {"k": own.k or self.k, "bias": own.bias or self.bias, "surfaces": {surface: own}}
        for name in ("experiment", "alerts"):
            if section := getattr(own, name):
                given = {key: getattr(section, key) for key in section.model_fields_set}
                changes[name] = getattr(self, name).model_copy(update=given)
        # The days were built under the rules of the whole site.
        return self.model_copy(update=changes | {"fingerprint": self.fingerprint})

    @property
    def file(self) -> Path:
        return self._file

    @property
    def folder(self) -> Path:
        """What the paths in the file are relative to."""
        return self._file.parent

    @property
    def has_catalog_tables(self) -> bool:
        """Whether the days are also copied into tables of Spark's catalog."""
        return self.engine == "spark" and bool(self.spark.database)

    @property
    def warehouse_path(self) -> Path:
        return (self.folder / Path(self.warehouse).expanduser()).resolve()

    @property
    def zone(self) -> tzinfo:
        return days.zone_named(self.timezone)

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: section for name, section in self if isinstance(section, Input)}

    @property
    def variables(self) -> dict[str, Any]:
        """The settings as the vars of the SQL package."""
        grades = self.grades.model_dump(exclude_none=True)
        outcomes = outcomes_of(Package(variables={"signals": self.signals if self.grades.formula else {}}))
        return {
            **self.model_dump(include=set(DEFAULTS)),
            "first_position": self.impressions.first_position,
            "shuffled": self.bias.shuffled,
            "surfaces": self.surfaces and {name: own.variables for name, own in self.surfaces.items()},
            "event_types": self.events.types if self.events else {},
            "grades": {name: int(v) if name != "formula" and v.is_integer() else v for name, v in grades.items()},
            "mapped_outcomes": {
                name: " ".join(sql.split())
                for name, sql in self.impressions.columns.items()
                if name in outcomes and sql != name
            },
            **{name: f"source_{name}" for name in self.inputs},
        }

    @property
    def rules(self) -> dict[str, Any]:
        """The settings that decide what a figure means. Days are comparable only under equal rules."""
        return dict(Package(variables=self.variables).macros.rules())

    @cached_property
    def fingerprint(self) -> str:
        """Of the rules, as the daily tables have it."""
        return hashlib.sha256(Package(variables=self.variables).macros.rules_as_text().encode()).hexdigest()[:12]

    def require_logs(self) -> None:
        if self.dbt:
            raise InputError(
                f"{self.file}: [impressions] is missing. Add it, with the path of your log.\n"
                "If dbt builds the days, run `dbt build` and then `rankwh pull`."
            )

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return days.start_of(day, self.zone)

    @property
    def settling_time(self) -> timedelta:
        """How long after a day's end its events may still arrive."""
        return timedelta(hours=self.attribution_hours + self.lateness_hours)


Config: TypeAlias = Settings | str | PathLike[str]


def load_settings(config: Config = "rankwh.toml") -> Settings:
    """Read a settings file. Settings that are already loaded pass through."""
    if isinstance(config, Settings):
        return config
    path = Path(config)
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = Settings.model_validate(tomllib.loads(text), context={"folder": path.parent})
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
    if not problem["loc"]:
        return f"{problem['ctx']['error']}."
    *sections, key = (str(part) for part in problem["loc"])
    place = ".".join([*sections, key])
    if problem["type"] == "extra_forbidden":
        return f"unknown setting '{place}'. {_advice(sections, key)}"
    if problem["type"] == "missing" and sections:
        return f"[{'.'.join(sections)}] has no {key}. Add one."
    if problem["type"] == "missing":
        return f"[{place}] is missing. Add it, with the path of your log."
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
        return f"{place}: {message}{'' if message.endswith(('?', '.')) else '.'}"
    if problem["type"] == "model_type" and sections == ["metrics"]:
        return f'{place} must be a section: write [{place}], and below it numerator = "…".'
    if problem["type"] == "model_type" and sections == ["surfaces"]:
        return f"{place} must be a surface's section. Put it below a line such as [surfaces.search]."
    if problem["type"] == "too_long":
        return f"{place} has {len(problem['input']):,} entries; the limit is {problem['ctx']['max_length']}."
    return f"{place} is {problem['input']!r}, but {re.sub('^[A-Z][a-z]+ should', 'it should', problem['msg'])}."


def _advice(sections: list[str], key: str) -> str:
    if sections[:1] == ["surfaces"] and len(sections) == 2 and key in Settings.model_fields:
        return f"It holds for the whole site. A surface may have its own {', '.join(Surface.model_fields)}."
    if sections and key in Settings.model_fields:
        return "Move it to the top of the file, above the first [section]."
    model: Any = Settings
    if sections[:1] == ["metrics"]:
        return suggestion(key, Metric.model_fields)
    if sections[:1] == ["surfaces"]:
        model, sections = Surface, sections[2:]
    for section in sections:
        annotation = model.model_fields[section].annotation
        model = (get_args(annotation) or [annotation])[0]
    return suggestion(key, model.model_fields)
