"""The SQL package under a team's settings."""

from datetime import datetime
from typing import TYPE_CHECKING

from rankwh.package.rendering import Package
from rankwh.settings import Settings

if TYPE_CHECKING:
    from rankwh.compiler.formulas import AttributeType


def daily_package(settings: Settings, now: datetime, dialect: str | None = None) -> Package:
    """The package with the settings as its vars. The team's names and expressions have been checked."""
    variables = settings.variables | {"started_at": now}
    package = Package(dialect or settings.engine, variables)
    package.macros.check_names()
    if not (settings.grades.formula or settings.metrics):
        return package
    # sqlglot is slow to import, and most settings have no use for it.
    from rankwh.compiler.formulas import translations

    return package.using(translations=translations(settings, package))


def attribute_types(settings: Settings) -> dict[str, "AttributeType"]:
    """An attribute is text, unless the formula uses it as a number, a condition or a time."""
    types: dict[str, AttributeType] = dict.fromkeys(settings.attributes, "name")
    if not (settings.grades.formula and types):
        return types
    from rankwh.compiler.formulas import attribute_uses

    return types | attribute_uses(settings, Package(variables=settings.variables))
