"""The comments on the columns that the settings add to the tables."""

from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.package.signals import signals_of
from rankwh.warehouse.tables import DIMENSION_TEXT

# For each kind of signal, what its column holds for an item and for a request.
_SIGNAL_TEXTS = {
    "any": ("Whether it got the signal {}.", "Items that got the signal {}."),
    "count": ("How often it got the signal {}.", "How often its items got the signal {}."),
    "sum": ("The sum of its values of the signal {}.", "The sum of the values of the signal {}."),
    "max": ("Its greatest value of the signal {}; null if it has none.", "The sum of its items' greatest {}."),
}


def team_columns(table: str, package: Package) -> dict[str, str]:
    setting, of_request = package.macros.setting, table not in ("request_items", "shown_items")
    signals = [each for each in signals_of(package) if not each.is_built_in]
    texts = {each.name: _SIGNAL_TEXTS[each.kind][of_request].format(each.name) for each in signals}
    if not of_request:
        return texts | dict.fromkeys(setting("attributes"), "An attribute: from the impression, or else the catalogue.")
    texts |= {measure.column: f"{measure.name}: {measure.text}" for measure in daily_measures(package)}
    return texts | dict.fromkeys(setting("dimensions"), DIMENSION_TEXT)
