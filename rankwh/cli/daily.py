"""metrics, verify, query, explain and sql."""

import math
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show, with_whole_grades
from rankwh.package.days import Span
from rankwh.results.rows import Row, Rows

if TYPE_CHECKING:
    from rankwh.settings import Settings


@click.command()
@click.option("--date", metavar="DAY", help="The day, as YYYY-MM-DD.  [default: yesterday]")
@options.to
@click.option("--config", metavar="FILE", help="The settings.  [default: ./rankwh.toml]")
@click.option("--demo", is_flag=True, help=f"Simulate those days of the demo shop, in ./{options.DEMO_FOLDER}.")
@click.option("--force", is_flag=True, help="Build unchanged days too, and publish refused ones, marked as forced.")
@options.output_format
def metrics(date: str | None, to: str | None, config: str | None, demo: bool, force: bool, form: str) -> None:
    """Build, verify and publish the daily tables."""
    if demo and config:
        raise click.UsageError("give either --demo or --config.")
    if demo:
        # The day before is simulated too: some of its purchases fall on the first day.
        span = Span.parse(date or datetime.now(UTC).date() - timedelta(days=1), to)
        config = str(rankwh.demo(options.DEMO_FOLDER, days=len(span) + 1, last_day=span.last))
    settings = options.settings_from(config or "rankwh.toml")
    rows = rankwh.metrics(date, to, force=force, config=settings)
    if form == "table" and rows:
        days = f"{Span(rows[0]['dt'], rows[-1]['dt'])}{' (simulated)' if settings.simulated else ''}"
        for nth, (surface, table) in enumerate(_by_surface(rows, settings).items()):
            print(end="\n" if nth else "")
            show(_by_model(table), title=f"{surface}, {days}" if surface else days)
    else:
        show(rows, form)


def _by_surface(rows: Rows, settings: "Settings") -> dict[str | None, Rows]:
    """The rows to print of each surface, in the order of the settings. The last has the notes.

    Only the first has NDCG at several cutoffs, and none has a cutoff that is there for another surface's sake.
    """
    from rankwh.package.measures import daily_measures
    from rankwh.package.rendering import Package

    if settings.surfaces is None:
        return {None: rows}
    served = {row["surface"] for row in rows}
    surfaces = [name for name in dict.fromkeys([*settings.surfaces, *sorted(served)]) if name in served]
    tables: dict[str | None, Rows] = {}
    for name in surfaces:
        there = settings.on(name)
        names = [measure.name for measure in daily_measures(Package(variables=there.variables))]
        ndcgs = [each for each in names if re.fullmatch(r"ndcg@\d+", each)]
        hidden = set() if name == surfaces[0] else set(ndcgs) - {f"ndcg@{there.k}"}
        own = [row for row in rows if row["surface"] == name and row["metric"] in names and row["metric"] not in hidden]
        own.sort(key=lambda row: row["metric"] not in ndcgs)
        tables[name] = Rows(own, notes=rows.notes if name == surfaces[-1] else [])
    return tables


def _by_model(rows: Rows) -> Rows:
    """A column for each model or, if they are many, a row; several days are rolled up."""
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        groups[row["model"]][row["metric"]].append(row)

    def figures(model: str) -> Row:
        values: Row = {"requests": sum(row["requests"] for row in groups[model]["ap"])}
        for metric, days in groups[model].items():
            whole = math.fsum(row["denominator"] for row in days)
            values[metric] = math.fsum(row["numerator"] for row in days) / whole if whole else None
        return values

    table = {model: figures(model) for model in sorted(groups)}
    if len(table) > 8 or "metric" in table:
        return Rows(({"model": model, **values} for model, values in table.items()), notes=rows.notes)
    names = next(iter(table.values()))
    return Rows(({"metric": n, **{model: table[model][n] for model in table}} for n in names), notes=rows.notes)


@click.command()
@options.date
@options.to
@click.option("--all", "everything", is_flag=True, help="Every request, not a sample.")
@options.config
@options.output_format
def verify(date: str, to: str | None, everything: bool, config: str | None, form: str) -> None:
    """Recompute published days from the logs, in NumPy."""
    rows = rankwh.verify(date, to, everything=everything, config=options.settings_from(config))
    show(rows, form)
    if any(row["differences"] for row in rows):
        raise SystemExit(1)


@click.command()
@click.argument("statement", metavar="SQL")
@options.config
@options.output_format
def query(statement: str, config: str | None, form: str) -> None:
    """Run a SELECT on the published tables."""
    show(rankwh.query(statement, config=options.settings_from(config)), form)


@click.command()
@options.date
@click.argument("request_id")
@options.config
@options.output_format
def explain(date: str, request_id: str, config: str | None, form: str) -> None:
    """Show how one list came by its score."""
    show(with_whole_grades(rankwh.explain(date, request_id, config=options.settings_from(config)), form), form)


@click.command()
@click.argument("model", required=False)
@click.option(
    "--dialect", metavar="NAME", help="duckdb, postgres, spark, trino, bigquery or snowflake.  [default: the engine's]"
)
@click.option("--date", metavar="DAY", help="The day that the SQL builds.  [default: yesterday]")
@click.option("-m", "--measure", "measures", metavar="NAME", multiple=True, help="For `evaluate`; repeat it for more.")
@click.option("--order-by", type=click.Choice(["position", "score"]), default="position", help="For `evaluate`.")
@options.config
def sql(
    model: str | None,
    dialect: str | None,
    date: str | None,
    measures: tuple[str, ...],
    order_by: str,
    config: str | None,
) -> None:
    """Print the SQL of one daily model, or of them all.

    The model `evaluate` is the SQL that scores a table `results` against a table `judgments`.
    """
    if model == "evaluate" or (measures and not model):
        print(rankwh.scoring_sql(measures, dialect or "duckdb", order_by))
    elif measures:
        raise click.UsageError("the daily models take their measures from the settings; -m is for `evaluate`.")
    else:
        print(rankwh.sql(model, dialect=dialect, date=date, config=options.find_config(config)))


COMMANDS = [metrics, verify, query, explain, sql]
