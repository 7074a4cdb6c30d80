"""`rankwh report`, and the page that `rankwh serve` shows."""

import logging
from functools import cache
from os import PathLike
from pathlib import Path

import jinja2

from rankwh import __version__
from rankwh.dashboard import experiment, health, lists
from rankwh.dashboard.scope import Scope
from rankwh.days import Day
from rankwh.decisions.verdict import change
from rankwh.errors import count_of, listed
from rankwh.monitoring.checks import check_days
from rankwh.results import readable
from rankwh.saving import save
from rankwh.settings import Config, Settings, load_settings
from rankwh.warehouse.store import Warehouse

log = logging.getLogger(__name__)


def report(
    out: str | PathLike[str], date: Day | None = None, to: Day | None = None, *, config: Config = "rankwh.toml"
) -> Path:
    """Write the page, and return its path. One date, or none for the latest, covers the 60 days up to it."""
    page, file = render_page(load_settings(config), date, to), Path(out)
    file.parent.mkdir(parents=True, exist_ok=True)
    save(file, page)
    return file


def render_page(settings: Settings, date: Day | None = None, to: Day | None = None) -> str:
    """The page as HTML, with no script and nothing to fetch. Any thread may call it."""
    warehouse = Warehouse.open(settings)
    scope = Scope.of(warehouse, date, to)
    checks = check_days(warehouse, scope.period.span)
    comparison, retention = experiment.comparison(scope), experiment.retention(scope)
    log.info("Drawing")
    template = _templates().get_template("page.html")
    return template.render(
        scope=scope,
        settings=settings,
        is_simulated=settings.simulated or warehouse.manifest.simulated,
        version=__version__,
        alerts=health.alerts(scope, checks),
        trends=health.trends(scope, checks),
        comparison=comparison,
        segment_trends=health.segment_trends(scope, checks),
        positions=lists.positions(scope),
        exposure=lists.exposure(scope),
        retention=retention,
        worst=lists.worst(scope),
        quality=health.quality(scope),
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "share": _share, "change": change, "listed": listed, "of": count_of}
    environment.filters |= {"signed": _signed, "thousands": "{:,}".format, "p_value": _p_value}
    return environment


def _figure(value: float | None) -> str:
    """Rates get four decimals, as on the command line; amounts need fewer."""
    if value is None:
        return "–"
    return readable(float(value)) if abs(value) <= 1 else f"{value:,.{2 if abs(value) < 1000 else 0}f}"


def _share(value: float | None) -> str:
    if value is None:
        return "–"
    return "<0.1%" if 0 < value < 0.001 else ">99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def _signed(value: float, decimals: int) -> str:
    return f"{value:+,.{decimals}f}".replace("-", "−")


def _p_value(value: float | None) -> str:
    if value is None:
        return "–"
    return "<0.001" if value < 0.001 else f"{value:.3f}"
