"""The columns of a staged day, with their types and their comments."""

from datetime import date

from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.package.signals import signals_of
from rankwh.warehouse.columns import common_type
from rankwh.warehouse.manifest import Schema
from rankwh.warehouse.tables import DIMENSION_TEXT, LISTS, described_columns
from rankwh.warehouse.writer import Writer

# For each kind of signal, what its column holds for an item and for a request.
_SIGNAL_TEXTS = {
    "any": ("Whether it got the signal {}.", "Items that got the signal {}."),
    "count": ("How often it got the signal {}.", "How often its items got the signal {}."),
    "sum": ("The sum of its values of the signal {}.", "The sum of the values of the signal {}."),
    "max": ("Its greatest value of the signal {}; null if it has none.", "The sum of its items' greatest {}."),
}


def staged_schema(writer: Writer, day: date) -> Schema:
    package = Package(variables=writer.warehouse.settings.variables)
    of_items, of_requests = _item_columns(package), _request_columns(package)
    schema: Schema = {}
    for table, types in writer.types([*TABLES, EXPOSURE, "runs"], [day]).items():
        known = (of_items if table in ("request_items", LISTS) else of_requests) | described_columns(table)
        # dbt keeps the column of a dimension or a measure that its vars no longer name.
        schema[table] = {name: {"type": common_type(own), "text": known.get(name, "")} for name, own in types.items()}
    return schema


def _item_columns(package: Package) -> dict[str, str]:
    text = "An attribute: from the impression, or else the catalogue."
    return _signals(package, of_request=False) | dict.fromkeys(package.macros.setting("attributes"), text)


def _request_columns(package: Package) -> dict[str, str]:
    measures = {measure.column: f"{measure.name}: {measure.text}" for measure in daily_measures(package)}
    dimensions = dict.fromkeys(package.macros.setting("dimensions"), DIMENSION_TEXT)
    return _signals(package, of_request=True) | measures | dimensions


def _signals(package: Package, *, of_request: bool) -> dict[str, str]:
    signals = (each for each in signals_of(package) if not each.is_built_in)
    return {each.name: _SIGNAL_TEXTS[each.kind][of_request].format(each.name) for each in signals}
