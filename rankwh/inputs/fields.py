"""What is to be read of an input: its fields, and the user's mapping to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from rankwh.inputs.layout import column_key

if TYPE_CHECKING:
    from rankwh.compiler.expressions import Expression

# A `name` is text in which NA is a value, as for Namibia; in an `id` it means none.
# An `integer` is a column that the file has as one, and that stays as it is.
# What is `ordered` is a number or a time, whichever the column holds.
FieldType = Literal["id", "name", "integer", "number", "whole", "count", "flag", "time", "ordered", "list"]


@dataclass(frozen=True)
class Field:
    name: str
    type: FieldType
    required: bool = False
    is_outcome: bool = False  # of one item
    is_attribute: bool = False


NTH = Field("rankwh_nth", "integer")  # an item's place in its row's list, from 1; for a page without positions


@dataclass(frozen=True)
class Reading:
    """What to take from an input, and how it is spelled."""

    name: str  # of its section in the settings
    fields: Sequence[Field]
    mapping: Mapping[str, "Expression"] = field(default_factory=dict)
    where: "Expression | None" = None
    timestamp_format: str | None = None
    decimal: str | None = None
    first_position: int = 1
    needs_outcome: bool = False
    preset: str | None = None  # A tracker leaves out what it has no value for, so a preset's columns may be absent.
    is_stored: bool = False  # once it is typed

    @property
    def expressions(self) -> list["Expression"]:
        return [*self.mapping.values(), *([self.where] if self.where else [])]

    @property
    def texts(self) -> list[str]:
        return [expression.text for expression in self.expressions]

    @property
    def time_column(self) -> str | None:
        """The raw column that is `ts` as it stands."""
        expression = self.mapping.get("ts")
        return "ts" if not expression else expression.columns[0] if expression.is_column else None

    @property
    def time_key(self) -> str | None:
        """The key of that column, if it may come parsed: its spelling is standard, and nothing else reads it."""
        key = column_key(self.time_column or "")
        is_nested = key and "ts" in self.mapping and self.mapping["ts"].tree.this.table
        is_own = [*map(column_key, self.wanted)].count(key) == 1
        return key if is_own and not (is_nested or self.timestamp_format) else None

    @property
    def wanted(self) -> list[str]:
        """The raw columns that may be read."""
        named = [each.name for each in self.fields if each.name not in (*self.mapping, "page_of")]
        return [*(column for expression in self.expressions for column in expression.columns), *named]
