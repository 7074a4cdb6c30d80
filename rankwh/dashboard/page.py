"""The pages: which parts each has, and its template. `rankwh report` is one of them, written to a file."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path

import jinja2
from markupsafe import Markup

from rankwh import __version__
from rankwh.dashboard import charts, wording
from rankwh.dashboard.address import PAGES, Address, BadAddress
from rankwh.dashboard.data import changes, day, experiment, exposure, items, lists, queries, surfaces, trends, week
from rankwh.dashboard.downloads import table_of
from rankwh.dashboard.scope import FEW_REQUESTS, Scope, worth_a_warning
from rankwh.dashboard.snapshot import Snapshot
from rankwh.decisions.names import describe
from rankwh.package.days import Day, parse_day
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.results.saving import save
from rankwh.results.spreadsheets import write_csv
from rankwh.selection.statuses import FINAL, status_notes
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
        "surfaces": surfaces.surfaces,
        **_CHANGES,
        "segment_trends": trends.segment_trends,
    },
    "segment": {"alerts": day.alerts, **_CHANGES},
    "query": {"wanted": lists.wanted_items, "query": queries.one_query, **_CHANGES},
    "queries": {"queries": queries.queries},
    "list": {"list": lists.one_list},
    "compare": {"comparison": experiment.comparison, "arms": partial(experiment.by_segment, every_dimension=False)},
    "items": {"items": changes.item_changes, "found": items.found_items, **_EXPOSURE},
    "item": {"trend": items.trend, "places": items.places},
    "retention": {"retention": experiment.retention},
    "health": {"quality": day.quality},
    "week": {
        "comparison": partial(experiment.comparison, verdict_only=True),
        "week": week.week,
        "alerts": day.alerts,
        "no_results": changes.no_results,
        "changes": changes.changes,
    },
    "report": {
        "comparison": experiment.comparison,
        "alerts": day.alerts,
        **_EXPOSURE,
        "retention": experiment.retention,
        "arms": partial(experiment.by_segment, every_dimension=True),
        **_CHANGES,
        "segment_trends": trends.segment_trends,
    },
}
# These have a chapter for each surface, unless the address names one.
_REPORTS = ("report", "week")
_QUERY_FOLDERS = ("macros", "dashboard", "drilldown", "decisions", "selection", "alerting", "counterfactual")


def report(
    out: str | PathLike[str],
    date: Day | None = None,
    to: Day | None = None,
    *,
    week: bool = False,
    baseline: str | None = None,
    surface: str | None = None,
    where: str | None = None,
    config: Config = "rankwh.toml",
) -> Path:
    """Write the report, and return its path. One date, or none for the latest, covers the 60 days up to it.

    With `week`, it is a short report on the seven days up to the date, against the seven before.
    `baseline` is the model or arm that the others are compared with. Without a `surface`, each has a chapter.
    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    if week and to:
        raise InputError("--week covers the seven days up to --date. Leave out --to.")
    first, last = (str(parse_day(each)) if each else None for each in (date, to))
    snapshot, address = Snapshot(load_settings(config), where), Address(first, last, surface=surface, a=baseline)
    page, file = render(snapshot, "week" if week else "report", address, is_file=True), Path(out)
    file.parent.mkdir(parents=True, exist_ok=True)
    save(file, page)
    return file


def render(snapshot: Snapshot, page: str, address: Address, *, is_file: bool = False) -> str:
    """A page as HTML, with no script and nothing to fetch. A file has no links to others. Any thread may call it."""
    scope = _scope(snapshot, page, address)
    kind = page or ("query" if address.query else "segment" if address.segment else "overview")
    context = _context(scope, page, is_file) | {"beyond": address.beyond(page)}
    parts: Parts = {"segment_choices": changes.segment_choices} if "segment" in PAGES[page] and not is_file else {}
    scopes = list(_chapters(scope, page, address)) if page in _REPORTS else []
    if not scopes:
        parts |= _PARTS[kind]
    elif (where := scope.period.where) and not any(each.days_of for each in scopes):
        raise InputError(f"no request of {scope.period.span} meets --where. It is: {where}")
    else:
        parts |= {"surfaces": surfaces.surfaces if scopes[1:] else lambda scope: []}
        parts |= {"quality": day.quality} if page == "report" else {}
        context |= {"address": address.fit_for(page), "chapters": (chapters := dict[str | None, Markup]())}

    # Most of the work is DuckDB's, which lets other threads run. A chapter is drawn while the next is read.
    with ThreadPoolExecutor(3) as pool:
        *of_chapters, own = [*(_begin(pool, each, _PARTS[page]) for each in scopes), _begin(pool, scope, parts)]
        for nth, (each, found) in enumerate(zip(scopes, of_chapters, strict=True), 1):
            chapter = templates().get_template(f"chapters/{page}.html")
            text = chapter.render(context | _view(each) | dict(found), suffix=f"-{nth}" * (nth > 1))
            chapters[each.period.surface] = Markup(text)
        return templates().get_template(f"{kind}.html").render(context | dict(own))


def download(snapshot: Snapshot, page: str, address: Address) -> tuple[str, str]:
    """A table of a page as CSV, and a name for its file."""
    if beyond := address.beyond(page):
        raise BadAddress(f"this page cannot be narrowed to a {beyond[0]}. Take that out of the address.")
    scope, lines = _scope(snapshot, page, address), list[str]()
    name, rows = table_of(scope, page)
    write_csv(rows, lines.append)
    return "".join(lines), f"{name}-{str(scope.span).replace(' ', '-')}.csv"


def render_slip(snapshot: Snapshot, page: str, address: Address, message: str) -> str | None:
    """What is wrong with an address, below a form that keeps its choices. None if no page can be shown at all."""
    for nearest in (
        Address(address.date, address.to, surface=address.surface),
        Address(surface=address.surface),
        Address(),
    ):
        with suppress(InputError):
            scope = Scope.of(snapshot, nearest)
            asked = address.but(surface=scope.address.surface, format=None, table=None, sort=None, page=None)
            context = _context(scope, page, is_file=False) | {"address": asked, "message": message, "beyond": []}
            return templates().get_template("slip.html").render(context, segment_choices=changes.segment_choices(scope))
    return None


def _scope(snapshot: Snapshot, page: str, address: Address) -> Scope:
    address = address.fit_for(page)
    if page != "week":
        return Scope.of(snapshot, address, is_report=page == "report")
    # The latest days may still wait for events, which would read as a fall.
    final = [day for day, each in snapshot.selection.statuses.items() if each.status in FINAL]
    last = (
        address.to or address.date or (str(final[-1]) if final and final[-1] != snapshot.warehouse.days[-1] else None)
    )
    scope = week.of_the_week(Scope.of(snapshot, address.but(date=last, to=None)))
    if address.date or address.to or not last:
        return scope
    since = [day for day in snapshot.warehouse.commits if day > scope.day]
    return replace(scope, warnings=[*scope.warnings, *worth_a_warning(status_notes(scope.period.statuses, since))])


def _chapters(first: Scope, page: str, address: Address) -> Iterator[Scope]:
    """A baseline holds on the surfaces that have that model."""
    if address.surface or first.address.model or first.place or len(first.surfaces) < 2:
        yield first
        return
    for name, models in first.snapshot.selection.served.items():
        has_baseline = address.a in models or name == first.period.surface
        yield _scope(
            first.snapshot, page, address.but(surface=name, a=address.a if has_baseline else None, metric=None)
        )


def _begin(pool: ThreadPoolExecutor, scope: Scope, parts: Parts) -> Iterator[tuple[str, object]]:
    """Each part's name and what it has read, once it is done."""
    return zip(parts, pool.map(lambda read: read(scope), parts.values()), strict=True)


def _view(scope: Scope) -> dict[str, object]:
    return {"scope": scope, "address": scope.address, "settings": scope.period.settings}


def _context(scope: Scope, page: str, is_file: bool) -> dict[str, object]:
    warehouse, step = scope.snapshot.warehouse, 7 if page == "week" else 1
    return _view(scope) | {
        "page": page,
        "narrows": PAGES[page],
        "status": scope.period.statuses[scope.day].status,
        "is_served": not is_file,
        "is_simulated": warehouse.settings.simulated or warehouse.manifest.simulated,
        "previous_day": max((each for each in warehouse.days if (scope.day - each).days >= step), default=None),
        "next_day": min((each for each in warehouse.days if (each - scope.day).days >= step), default=None),
        "next_number": itertools.count(1).__next__,
        "suffix": "",  # of the ids of a chapter's sections
    }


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
    environment.globals |= {"filters": wording.FILTERS, "few_requests": FEW_REQUESTS, "describe": describe}
    return environment
