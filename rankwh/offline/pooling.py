"""`rankwh pool`: queries drawn by their traffic, and the pairs to label for them."""

from collections.abc import Mapping
from typing import Any

from rankwh.engines.duck import identifier
from rankwh.inputs.scan import naming_damage
from rankwh.inputs.sources import open_source
from rankwh.offline.grades import parse_grades
from rankwh.offline.loading import Session
from rankwh.offline.opening import check_count, check_reading
from rankwh.offline.sources import named_runs, read
from rankwh.package.days import Day, Span
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, count_of
from rankwh.results.rows import Rows
from rankwh.results.wording import share
from rankwh.selection.selection import Selection
from rankwh.settings import Config
from rankwh.warehouse.forgotten import UNFINISHED, Forgotten

# Lists that differ for each person show a frequent query's items without end. This many times the depth are pooled.
_MOST_DEPTHS = 10
_COLUMNS = ("query", "item_id", "title", "query_weight")


def pool(
    date: Day,
    to: Day | None = None,
    *,
    queries: int,
    runs: Any = (),
    depth: int = 10,
    judgments: Any = None,
    where: str | None = None,
    surface: str | None = None,
    grades: str | Mapping[Any, float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    config: Config = "rankwh.toml",
) -> Rows:
    """Draw that many `queries` by their traffic, and list the unjudged pairs that the logs and `runs` put on top.

    `query_weight` is the number of requests that a query stands for. The same days always give the same queries.
    `runs` are as for `evaluate`, with the queries' text as their ids. `judgments` are the pairs to leave out; by
    default, those of the settings. `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    check_count("--queries", queries)
    check_count("--depth", depth)
    columns = check_reading(columns, encoding)
    selection = Selection.open(config).asked_for(Span.parse(date, to)).on(surface).meeting(where)
    if Forgotten(selection.warehouse.root).is_unfinished:
        raise InputError(UNFINISHED)
    if not selection.query_column:
        raise InputError(
            'the impressions have no query to draw. Map one under [impressions.columns], as query = "…", and build '
            "the days again."
        )
    with selection.connect("recommendation_metrics", "shown_items") as engine:
        session = Session(engine, Package(), ["grade"], columns, encoding, parse_grades(grades))
        notes = [*selection.notes, *_draw(session, selection, queries, depth)]
        with naming_damage(engine, session.files):
            for name, source in named_runs(runs).items() if not isinstance(runs, list | tuple) or runs else ():
                notes += _add_run(session, name, source, depth)
            _read_judged(session, selection, judgments)
        pairs = engine.rows(session.sql("pool"))
        total = engine.value("select count(distinct (query, item_id)) from tops")
        empty = engine.value("select count(*) from drawn anti join tops using (query)")
    notes.append(f"Pairs in the top {depth}: {total:,}; already judged (left out): {total - len(pairs):,}.")
    if empty:
        notes.append(f"Drawn queries that found nothing, and so will count in no mean: {empty:,}.")
    titles = selection.titles(pair["item_id"] for pair in pairs)
    titled = (pair | {"title": titles.get(pair["item_id"])} for pair in pairs)
    return Rows(({name: pair[name] for name in _COLUMNS} for pair in titled), _COLUMNS, notes)


def _draw(session: Session, selection: Selection, queries: int, depth: int) -> list[str]:
    """Make the tables drawn and tops, and return the notes."""
    engine, query = session.engine, identifier(selection.query_column or "")
    asked = f"select dt, request_id, {query} as query from recommendation_metrics"
    engine.view("requests", f"from ({asked}) where query not in ('(none)', '(mixed)')")
    engine.table("drawn", session.sql("drawn_queries", most=queries))
    [(requests, distinct)] = engine.execute("select count(*), count(distinct query) from requests")
    if not requests:
        chosen = " that meets --where" if selection.where else ""
        raise InputError(f"no request of {selection.span}{chosen} has a query. Choose other days, or another surface.")
    [(drawn, own)] = engine.execute("select count(*), sum(requests) from drawn")
    notes = [
        f"Queries drawn: {drawn:,} of {distinct:,}, with {share(own / requests)} of {count_of(requests, 'request')}."
    ]
    most = _MOST_DEPTHS * depth
    engine.table("logged_tops", session.sql("logged_tops", depth=depth))
    engine.table("tops", f"select query, item_id from logged_tops where nth <= {most}")
    if crowded := engine.value(f"select count(*) from logged_tops where nth = {most + 1}"):
        notes.append(f"Queries of which only the {most:,} items that were shown most often are listed: {crowded:,}.")
    return notes


def _add_run(session: Session, name: str, source: Any, depth: int) -> list[str]:
    engine, run = session.engine, read(session, source, f"the run '{name}'", "run")
    engine.table("run_tops", session.sql("run_tops", run=run.relation, by_score=run.values[0] == "score", depth=depth))
    [(lacking, example)] = engine.execute("select count(*), min(query) from drawn anti join run_tops using (query)")
    if not engine.execute("select 1 from run_tops limit 1"):
        own = engine.value(f"select min(query_id::text) from {run.relation}")
        raise InputError(
            f"{run.origin} has none of the drawn queries: it has '{own}', and they are such as '{example}'.\n"
            "Its ids must be the queries' text. Without a run, `rankwh pool` lists the same queries to search for."
        )
    engine.execute("insert into tops from run_tops")
    return [f"{name}: drawn queries that it lacks: {lacking:,}, such as '{example}'."] if lacking else []


def _read_judged(session: Session, selection: Selection, judgments: Any) -> None:
    """Make the table judged. The settings' judgments are read as they are now, and not as the days were built."""
    engine = session.engine
    engine.execute("create table judged (query text, item_id text)")
    if judgments is not None:
        for name, source in named_runs(judgments, "judgments").items():
            rows = read(session, source, f"the {name} argument", "judgments")
            engine.execute(f"insert into judged select query_id, item_id from {rows.relation}")
    elif selection.settings.judgments:
        source = open_source(engine, selection.package, selection.settings, "judgments", selection.span)
        engine.execute(f"insert into judged select query, item_id from ({source.table.sql})")
