"""The first rows of a file, and its columns under the names that logs usually give them."""

import contextlib
import json
import re
from copy import copy
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from rankwh.compiler.expressions import Expression
from rankwh.engines import DuckDB
from rankwh.engines.duck import identifier
from rankwh.inputs.fields import Field, FieldType, Reading
from rankwh.inputs.layout import File, column_key, find_layout
from rankwh.inputs.names import FIELD_NAMES, names_of
from rankwh.inputs.scan import Part, scan_files
from rankwh.inputs.table import read_table
from rankwh.inputs.tidy import LINE, PROBLEM
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.settings.presets import PRESETS, read_preset

ROWS = 20_000  # to guess from
TRIAL_ROWS = 200_000  # to try the guesses on


class Sample:
    def __init__(self, engine: DuckDB, part: Part, whole: Part | None = None) -> None:
        self.engine, self._part, self._whole = engine, part, whole or part
        self._known: dict[str, str | None] = {}
        # Each column or nested field by its name, as a SQL expression.
        self.columns = {name: _spelled(name) for name in part.kinds}
        for name in part.kinds:
            for leaf in dict.fromkeys(leaf for value in self._first(name) for leaf in _leaves((name,), value)):
                self.columns[".".join(leaf)] = ".".join(map(_spelled, leaf))
        self._leaves = [name for name in self.columns if not any(each.startswith(f"{name}.") for each in self.columns)]

    @classmethod
    def of(cls, engine: DuckDB, file: File) -> "Sample":
        known = names_of(*FIELD_NAMES, may_guess=True)
        layout = find_layout(file, set(map(column_key, known)))
        # A key of JSON may first come up late in the file.
        later = _preset_columns() if layout.format.startswith("json") else []
        # Of query and Query, the first is ours.
        offered = sorted(layout.columns or known, key=str.islower)
        wanted = {column_key(name): name for name in [*later, *layout.columns, *offered]}
        [whole] = scan_files(engine, [file], list(wanted.values()))
        table = f"sample_{engine.scratch_file('').name}"
        engine.table(table, f"select * from ({whole.sql}) order by {LINE} limit {ROWS}")
        return cls(engine, replace(whole, sql=f"select * from {table}"), whole)

    def where(self, condition: str) -> "Sample":
        """Some of the rows, with only the columns that they fill."""
        columns = {name: (name, kind) for name, kind in self._part.kinds.items()}
        sql = f"{self._part.sql} where {Expression(condition, 'where').sql(columns, Package(), None)}"
        [counts] = self.engine.execute(f"select count(columns(*)) from (select {self._selected} from ({sql}))")
        kinds = {name: kind for (name, kind), count in zip(self._part.kinds.items(), counts, strict=True) if count}
        return Sample(self.engine, replace(self._part, sql=sql, kinds=kinds))

    def knowing(self, **fields: str | None) -> "Sample":
        """The same rows, in which `find` gives these expressions whatever the columns are called."""
        sample = copy(self)
        sample._known = self._known | fields
        return sample

    def cells(self) -> dict[str, list[str | None]]:
        """Each column's values as text, in the order of the rows."""
        texts = ", ".join(f"{identifier(name)}::text" for name in self._part.kinds)
        rows = self.engine.execute(f"select {texts or 1} from ({self._part.sql})")
        return {name: [row[nth] for row in rows] for nth, name in enumerate(self._part.kinds)}

    @property
    def _selected(self) -> str:
        return ", ".join(map(identifier, self._part.kinds))

    @property
    def fits_trial(self) -> bool:
        """Whether `save` writes the whole file."""
        return bool(self.engine.value(f"select count(*) < {TRIAL_ROWS} from ({self._whole.sql})"))

    def save(self) -> Path:
        file, first = self.engine.scratch_file(".parquet"), f"({self._whole.sql}) order by {LINE} limit {TRIAL_ROWS}"
        self.engine.copy(f"select {self._selected} from (select * from {first}) where {PROBLEM} is null", file)
        return file

    def _first(self, name: str) -> list[Any]:
        sql = f"select {identifier(name)} from ({self._part.sql}) where {identifier(name)} is not null limit 100"
        return [value for (value,) in self.engine.execute(sql)]

    def is_list(self, name: str) -> bool:
        """Whether a column holds lists, as such or as text."""
        values = self._first(name) if name in self._part.kinds else []
        return any(isinstance(value, list) or (isinstance(value, str) and value.startswith("[")) for value in values)

    def few_values(self, name: str) -> list[str]:
        """A column's values, if it has from 2 to 10."""
        column = identifier(name)
        sql = f"select distinct {column}::text from ({self._part.sql}) where {column} is not null order by 1 limit 11"
        values = [value for (value,) in self.engine.execute(sql)]
        return values if 2 <= len(values) <= 10 else []

    def read(self, reading: Reading) -> str:
        """A query of the rows, as the daily job would read them."""
        return read_table(self.engine, Package(), [self._part], reading).sql

    def days(self, reading: Reading) -> list[date]:
        """Those of the whole file, in order."""
        typed = read_table(self.engine, Package(), [self._whole], reading).sql
        days = self.engine.execute(f"select distinct ts::date from ({typed}) where isfinite(ts) order by 1")
        return [day for (day,) in days]

    @property
    def attributes(self) -> list[str]:
        """The columns that hold single values."""
        return [
            name for name, kind in self._part.kinds.items() if kind not in ("list", "other") and name in self._leaves
        ]

    def find(self, field: str) -> str | None:
        """A top-level column goes before a nested field; item.id passes for item_id."""
        if field in self._known:
            return self._known[field]
        for wanted in names_of(field, may_guess=True):
            for depth in (None, -2, -1):
                for name in self._leaves:
                    if column_key("".join(name.split(".")[depth:])) == column_key(wanted):
                        return self.columns[name]
        return None

    def typed(self, fields: dict[Field, str]) -> str:
        """A query of these expressions, as the daily job would read them."""
        mapping = {each.name: Expression(expression, each.name) for each, expression in fields.items()}
        return self.read(Reading("guess", list(fields), mapping))

    def values(self, expression: str, type_: FieldType = "name") -> list[Any]:
        """The commonest."""
        typed = self.typed({Field("value", type_): expression})
        counted = f"select value from ({typed}) where value is not null group by value order by count(*) desc, value"
        return [value for (value,) in self.engine.execute(f"{counted} limit 40")]


@cache
def _preset_columns() -> list[str]:
    sections = [section for name in PRESETS for section in read_preset(name).values()]
    texts = [text for section in sections for text in (section.get("where", "true"), *section["columns"].values())]
    columns = (column for text in dict.fromkeys(texts) for column in Expression(text, "a preset").columns)
    return [*columns, *(column for section in sections for column in section["recognised_by"])]


def _leaves(path: tuple[str, ...], value: object) -> list[tuple[str, ...]]:
    if isinstance(value, str) and value.startswith('{"'):
        try:
            value = json.loads(value)
        except ValueError:
            return []
    if not isinstance(value, dict):
        return [path]
    return [leaf for key, inner in value.items() for leaf in _leaves((*path, str(key)), inner)]


def _spelled(name: str) -> str:
    """In quotes, unless the bare name reads as a column: desc and null do not."""
    with contextlib.suppress(InputError):
        if re.fullmatch(r"\w+", name) and Expression(name, name).is_column:
            return name
    return identifier(name)
