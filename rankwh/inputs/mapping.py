"""One part of an input under our names: each field's column or expression, and a row for each item of a list."""

from typing import TYPE_CHECKING

from rankwh.engines import Engine, EngineError
from rankwh.engines.base import Kind
from rankwh.inputs.discretion import discreet
from rankwh.inputs.fields import NTH, Field, Reading
from rankwh.inputs.float_ids import IDS, with_whole_ids
from rankwh.inputs.layout import column_key
from rankwh.inputs.scan import FILE, Part
from rankwh.inputs.tidy import LINE, PROBLEM
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError, listed, suggestion

if TYPE_CHECKING:
    from rankwh.compiler.expressions import Expression

# What an expression can read beside the file's own columns.
_BUILT_IN: dict[str, tuple[str, Kind]] = {"filename": (FILE, "text"), "line": (LINE, "integer")}
ELEMENT = "element"  # of the row's list, as it is there: an id, or an object with fields
NO_ITEM = " (no item)"  # follows the type of such an event, under a preset
_OF_AN_ITEM = (ELEMENT, "item_id", "position")


def no_outcome(file: str) -> str:
    return (
        f"there is nothing to grade by: no [events], and {file} has no outcome of an item, such as click.\n"
        'Add an [events] section, or map one under [impressions.columns], as click = "your_column".'
    )


class Mapper:
    """Evaluates each field's expression, or finds its column, in one part.

    An optional field may rest on a column that only other parts have (`known`): logs gain columns.
    """

    def __init__(self, engine: Engine, package: Package, part: Part, reading: Reading, known: set[str]) -> None:
        self.engine, self.package, self.part, self.reading, self.known = engine, package, part, reading, known
        self.from_list: dict[str, tuple[str, Kind]] = {}

    def mapped(self) -> tuple[str, dict[str, Kind]]:
        """The query, and the kinds of its columns."""
        fields = {each.name: each for each in self.reading.fields}
        if "page_of" not in self.reading.mapping:
            fields.pop("page_of", None)
        on_rows, on_items = self._conditions()
        source = self._filtered(self.part.sql, on_rows)
        ids, macros = self._ids_in_expressions(), self.package.macros
        if texts := [name for name in ids if self.part.kinds[name] == "text"]:
            plain = {name: f"nullif({macros.plain_text(macros.identifier(name))}, '')" for name in texts}
            source = macros.replaced(source, plain)
        if ids:
            source = with_whole_ids(self.engine, self.package, self.part, source, self.engine.types(source), ids)
        values: dict[str, str] = {}
        items = fields.pop("items", None)
        if items and (listing := self._list(items, fields["item_id"])):
            source = self._one_row_per_item(source, listing)
            if self._reads_element:
                # The other expressions mean the id by item_id, and not the object that holds it.
                item_id = self._value(fields.pop("item_id")) or "null"
                kind = self._kind(item_id, source, self.reading.mapping["item_id"].place)
                source = f"select *, {item_id} as rankwh_id from ({source}) as elements"
                self.from_list["item_id"], values["item_id"] = ("rankwh_id", kind), "rankwh_id"
        if on_items:
            # A list that is empty is no list that nobody saw.
            source = self._filtered(source, on_items, "rankwh_is_empty" if self.from_list else "false")
        for name, each in fields.items():
            if each.is_outcome and self.from_list and not self._is_per_item(name):
                continue
            if value := self._value(each):
                values[name] = value
            elif name == "surface" and "list_name" in values:
                values[name] = values["list_name"]
            elif each.required:
                raise InputError(self._missing(name))
        if self.reading.needs_outcome and self.part.has_header and not any(map(self._has_outcome, values)):
            raise InputError(no_outcome(self.part.origin))
        if self.from_list and "page_of" in values:
            values[NTH.name] = f"rankwh_position + {1 - self.reading.first_position}"
            if "position" not in self.reading.mapping:
                values["position"] = "cast(null as integer)"
        if self.reading.preset and self.reading.name == "events":
            values["event_type"] = self._type_in_a_stream(values)
        if self.from_list and self.reading.name != "events":
            values["rankwh_is_empty"] = "rankwh_is_empty"
        elif self.from_list:
            values["rankwh_sharers"] = "1" if self._reads_list("value") else "rankwh_sharers"
            event_id = self.reading.mapping.get("event_id")
            if self._reads_list("value") and not (event_id and "position" in event_id.columns):
                values["rankwh_has_lines"] = "true"
        mapped = self.package.query("reading/mapped", source=source, values=values)
        try:
            types = self.engine.types(mapped)
            ids = {name: name for name in IDS if name in values}
            mapped = with_whole_ids(self.engine, self.package, self.part, mapped, types, ids)
        except EngineError:
            for name in (name for name in values if name in self.reading.mapping):
                self._kind(values[name], source, self.reading.mapping[name].place)
            raise
        return mapped, {name: self.engine.kind(type_) for name, type_ in types.items()}

    def has_rows(self) -> bool:
        kept = self._filtered(self.part.sql, self._conditions()[0])
        return bool(self.engine.rows(f"select 1 from ({kept}) as kept limit 1"))

    def _conditions(self) -> tuple[list["Expression"], list["Expression"]]:
        """Those of `where` that test a row, and those that test each item of its list."""
        where, of_an_item = self.reading.where, {name for name in _OF_AN_ITEM if column_key(name) not in self.known}
        if not where or of_an_item.isdisjoint(where.columns):
            return [where] if where else [], []
        every = list(where.conditions())
        on_rows = [each for each in every if of_an_item.isdisjoint(each.columns)]
        return on_rows, [each for each in every if each not in on_rows]

    def _filtered(self, source: str, conditions: list["Expression"], is_exempt: str = "false") -> str:
        """A line that cannot be read has no values to test, and must still be counted."""
        tests = " and ".join(f"({self._evaluate(each, gives='condition')})" for each in conditions) or "true"
        return f"select * from ({source}) as unfiltered where {PROBLEM} is not null or {is_exempt} or {tests}"

    def _type_in_a_stream(self, values: dict[str, str]) -> str:
        """A tracker logs much that names no item. That is no fault, so it is counted as a type that is no signal."""
        macros = self.package.macros
        no_item = f"({macros.clean_text(macros.text(values['item_id']), 'name')}) is null"
        no_list = "rankwh_is_empty" if self.from_list else "true"
        return f"{macros.text(values['event_type'])} || case when {no_item} and {no_list} then '{NO_ITEM}' else '' end"

    def _ids_in_expressions(self) -> dict[str, str]:
        """The columns from which an id is computed. They are mended first, as " 45.0" and 45 hash differently."""
        return {
            found[0]: name
            for name, expression in self.reading.mapping.items()
            if name in IDS and not expression.is_column
            for found in map(self._column, expression.columns)
            if found and (found[1] == "text" or len(expression.columns) == 1)
        }

    def _is_per_item(self, name: str) -> bool:
        """Beside a list, a column such as revenue is the request's; each item would get all of it."""
        expression = self.reading.mapping.get(name)
        if expression and not self._reads_list(name):
            raise InputError(
                f"{expression.place} would give every item of a list the same value.\n"
                'Make it depend on item_id or position, as in click = "list_contains(clicked_items, item_id)".'
            )
        return expression is not None

    def _reads_list(self, name: str) -> bool:
        expression = self.reading.mapping.get(name)
        return expression is not None and not set(expression.columns).isdisjoint(self.from_list)

    def _has_outcome(self, name: str) -> bool:
        expression = self.reading.mapping.get(name)
        is_outcome = any(each.is_outcome for each in self.reading.fields if each.name == name)
        return is_outcome and (not expression or not expression.columns or any(map(self._column, expression.columns)))

    def _list(self, items: Field, item_id: Field) -> str | None:
        """The row's list, unless it has an item of its own. In a log of events, some rows may have either."""
        if "items" in self.reading.mapping or self._reads_element or not (own := self._value(item_id)):
            return self._value(items)
        found = self._column("items")
        if self.reading.name != "events" or "item_id" in self.reading.mapping or not found:
            return None
        column = self.package.macros.identifier(found[0])
        is_list = {"list": "true", "text": f"left({column}, 1) = '['"}.get(found[1])
        return is_list and f"case when {own} is null and {is_list} then {column} end"

    @property
    def _reads_element(self) -> bool:
        expression = self.reading.mapping.get("item_id")
        return expression is not None and ELEMENT in expression.columns and not self._own_column(ELEMENT)

    def _one_row_per_item(self, source: str, value: str) -> str:
        kind = self._kind(value, source, f"items of {self.part.origin}")
        if kind not in ("list", "text"):
            raise InputError(f"items in {self.part.origin} is not a list. Map it to one, or map item_id.")
        item: tuple[str, Kind] = ("rankwh_item", "text" if kind == "text" else "other")
        self.from_list = {"item_id": item, "position": ("rankwh_position", "integer")}
        if not self._own_column(ELEMENT):
            self.from_list[ELEMENT] = item
        own = self._own_column("item_id") if self.reading.name == "events" else None
        if own:
            self.from_list["item_id"] = ("rankwh_either", "text")
        return self.package.query(
            "reading/lists",
            source=source,
            items=value,
            kind=kind,
            first_position=self.reading.first_position,
            longest=limits.LIST_LENGTH,
            may_hold_objects=self._reads_element,
            own_item=own,
            is_private="item_id" in self.reading.mapping,  # The list may hold ids that the mapping hashes.
        )

    def _value(self, wanted: Field) -> str | None:
        if expression := self.reading.mapping.get(wanted.name):
            return self._evaluate(expression, wanted.required, "id" if wanted.name in IDS else wanted.type)
        found = self._column(wanted.name)
        return self.package.macros.identifier(found[0]) if found else None

    def _column(self, name: str) -> tuple[str, Kind] | None:
        return self.from_list.get(name) or self._own_column(name)

    def _own_column(self, name: str) -> tuple[str, Kind] | None:
        kinds = self.part.kinds
        alike = [name] if name in kinds else [each for each in kinds if column_key(each) == column_key(name)]
        if len(alike) > 1:
            raise InputError(
                f"{self.part.origin} has both {' and '.join(alike)}. "
                f"Say which is {name} under [{self.reading.name}.columns]."
            )
        return (alike[0], kinds[alike[0]]) if alike else None

    def _evaluate(self, expression: "Expression", required: bool = False, gives: str | None = None) -> str:
        columns = {name: self._column(name) or _BUILT_IN.get(name.lower()) for name in expression.columns}
        for name, found in () if self.reading.preset else columns.items():
            if not found and (column_key(name) not in self.known or (required and not any(columns.values()))):
                raise InputError(
                    f"{expression.place} reads the column '{name}', which {self.part.origin} does not have.\n"
                    f"{suggestion(name, self.part.offered)} (Text values go in single quotes.)"
                )
        return expression.sql(columns, self.package, self.reading.decimal, gives)

    def _kind(self, value: str, source: str, place: str) -> Kind:
        try:
            return self.engine.kinds(f"select {value} as value from ({source}) as source")["value"]
        except EngineError as error:
            cause = discreet(error, self.reading.texts, self.part.offered)
            remedy = "Check its functions, and cast a nested field that is text to the type that it needs."
            raise InputError(f"{place} cannot be computed from {self.part.origin}: {cause}\n{remedy}") from None

    def _missing(self, name: str) -> str:
        advice = f'Name the right one under [{self.reading.name}.columns], as {name} = "your_column".'
        if self.part.is_text and self.part.has_header and not self.part.kinds:
            advice += ' If the file has no header, name its columns in order, as header = ["a", "b"].'
        return f"{self.part.origin} has no column '{name}'. It has: {listed(self.part.offered, most=20)}.\n{advice}"
