"""The pages: which parts each has, and its template. `rankwh report` is one of them, written to a file."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from os import PathLike
from pathlib import Path

import jinja2

from rankwh import __version__
from rankwh.dashboard import charts, wording
from rankwh.dashboard.address import Address
from rankwh.dashboard.data import changes, day, experiment, exposure, lists, trends
from rankwh.dashboard.scope import FEW_REQUESTS, Scope
from rankwh.dashboard.snapshot import Snapshot
from rankwh.package.days import Day, parse_day
from rankwh.package.rendering import Package
from rankwh.results.saving import save
from rankwh.settings import Config, load_settings

Parts = dict[str, Callable[[Scope], object]]

_EXPOSURE: Parts = {"bias": exposure.position_bias, "positions": exposure.positions, "exposure": exposure.exposure}
# Parts are begun in the order given. These wait for the alerts, so they come last.
_CHANGES: Parts = {
    "no_results": changes.no_results,
    "changes": changes.changes,
    "worst": lists.worst,
    "trends": trends.trends,
}
_PARTS: dict[str, Parts] = {
    "overview": {
        "comparison": partial(experiment.comparison, verdict_only=True),
        "alerts": day.alerts,
        **_CHANGES,
        "segment_trends": trends.segment_trends,
    },
    "segment": {"alerts": day.alerts, **_CHANGES},
    "query": {"wanted": lists.wanted_items, **_CHANGES},
    "list": {"list": lists.one_list},
    "compare": {"comparison": experiment.comparison, "arms": partial(experiment.by_segment, every_dimension=False)},
    "items": {"items": changes.item_changes, **_EXPOSURE},
    "retention": {"retention": experiment.retention},
    "health": {"quality": day.quality},
    "report": {
        "comparison": experiment.comparison,
        "alerts": day.alerts,
        **_EXPOSURE,
        "retention": experiment.retention,
        "quality": day.quality,
        "arms": partial(experiment.by_segment, every_dimension=True),
        **_CHANGES,
        "segment_trends": trends.segment_trends,
    },
}
# The pages' paths. The empty one shows the overview, or the segment or query that the address names.
PAGES = ("", "list", "compare", "items", "retention", "health", "report")
_QUERY_FOLDERS = ("macros", "dashboard", "drilldown", "decisions", "selection", "alerting", "counterfactual")


def report(
    out: str | PathLike[str],
    date: Day | None = None,
    to: Day | None = None,
    *,
    where: str | None = None,
    config: Config = "rankwh.toml",
) -> Path:
    """Write the report, and return its path. One date, or none for the latest, covers the 60 days up to it.

    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    first, last = (str(parse_day(each)) if each else None for each in (date, to))
    page, file = render(Snapshot(load_settings(config), where), "report", Address(first, last)), Path(out)
    file.parent.mkdir(parents=True, exist_ok=True)
    save(file, page)
    return file


def render(snapshot: Snapshot, page: str, address: Address) -> str:
    """A page as HTML, with no script and nothing to fetch. Any thread may call it."""
    address = address.but(segment=None, query=None) if page else address
    scope = Scope.of(
        snapshot, Address(address.date, address.to) if page == "report" else address, is_report=page == "report"
    )
    kind = page or ("query" if address.query else "segment" if address.segment else "overview")
    is_served = kind != "report"
    parts = _PARTS[kind] | ({"segment_choices": changes.segment_choices} if is_served and not page else {})
    # Most of the work is DuckDB's, which lets other threads run.
    with ThreadPoolExecutor(3) as pool:
        found = dict(zip(parts, pool.map(lambda read: read(scope), parts.values()), strict=True))
    warehouse = snapshot.warehouse
    return (
        templates()
        .get_template(f"{kind}.html")
        .render(
            found,
            page=page,
            scope=scope,
            address=scope.address,
            settings=warehouse.settings,
            status=scope.period.statuses[scope.day].status,
            is_served=is_served,
            is_simulated=warehouse.settings.simulated or warehouse.manifest.simulated,
            previous_day=max((each for each in warehouse.days if each < scope.day), default=None),
            next_day=min((each for each in warehouse.days if each > scope.day), default=None),
            next_number=itertools.count(1).__next__,
        )
    )


def compile_templates() -> None:
    """A server does this as it starts, so that its first page does not wait for it."""
    for name in templates().list_templates():
        templates().get_template(name)
    Package().compile("macros/", *(f"queries/{folder}/" for folder in _QUERY_FOLDERS))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern="rankwh-page-%s.cache"),
        auto_reload=False,
    )
    environment.filters |= wording.FILTERS
    environment.globals |= {"plot": charts.plot, "intervals": charts.intervals, "version": __version__}
    environment.globals |= {"filters": wording.FILTERS, "few_requests": FEW_REQUESTS}
    return environment
