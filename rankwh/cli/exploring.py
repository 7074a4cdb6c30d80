"""drilldown, lists, report and serve."""

import logging
from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import say, show, with_short_p_values
from rankwh.results.rows import Row, Rows

_TABLE_ROWS = 20


@click.command()
@options.date
@options.to
@click.option(
    "--by",
    metavar="NAME",
    multiple=True,
    help="A dimension, model, query, item or an attribute. Repeat to cross them.  [default: the first dimension]",
)
@click.option("-m", "--metric", metavar="NAME", help="A daily metric.  [default: NDCG at k; of items, clicks]")
@click.option("--model", metavar="NAME", help="Only this model's requests.")
@options.surface
@options.where
@click.option("--top", metavar="N", type=int, help="How many segments to show.  [default: 20; in CSV or JSON, 10,000]")
@click.option("--against", metavar="DAY", help="The earlier day to compare with.  [default: the week before]")
@click.option("--against-to", metavar="DAY", help="The last day of a range that starts at --against.")
@options.config
@options.output_format
def drilldown(config: str | None, form: str, top: int | None, **choices: Any) -> None:
    """Show which segments, queries or items moved a metric."""
    top = _TABLE_ROWS if top is None and form == "table" else top
    rows = rankwh.drilldown(**choices, top=top, config=options.settings_from(config))
    if form != "table":
        show(rows, form)
        return
    # Crossed names have a column each, and an item's mean is one of its three rates.
    of_items = "clicks_per_impression" in rows.columns
    is_crossed = rows.columns.index("impressions" if of_items else "requests") > 2
    repeated = ["segment"] * is_crossed + ["mean"] * of_items
    columns = [_short(name) for name in rows.columns if name not in repeated]
    title = "Clicks, purchases and revenue are per impression." if of_items else None
    show(Rows(map(_for_people, rows), columns, rows.notes), title=title)


def _short(column: str) -> str:
    return column.removesuffix("_per_impression")


def _for_people(row: Row) -> Row:
    return with_short_p_values({_short(name): value for name, value in row.items()})


@click.command()
@options.date
@options.to
@options.surface
@options.where
@click.option("--top", metavar="N", default=_TABLE_ROWS, show_default=True, help="How many requests to show.")
@options.config
@options.output_format
def lists(config: str | None, form: str, **choices: Any) -> None:
    """Show the requests with the lowest NDCG."""
    show(rankwh.lists(**choices, config=options.settings_from(config)), form)


@click.command()
@click.option("--out", metavar="FILE", required=True, help="Where to write the page.")
@click.option("--date", metavar="DAY", help="The day to report on, or the first of a range.  [default: the latest]")
@options.to
@click.option("--week", is_flag=True, help="Report on the seven days up to --date, against the seven before.")
@click.option("--baseline", metavar="ARM", help="The model or arm that the others are compared with.")
@options.surface
@options.where
@options.config
def report(config: str | None, **choices: Any) -> None:
    """Write the report as one HTML file."""
    say(f"Wrote {rankwh.report(**choices, config=options.settings_from(config))}")


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), metavar="P", default=9797, show_default=True)
@click.option("--refresh", type=float, metavar="SECONDS", help="Keep rebuilding today, with this pause between builds.")
@options.config
def serve(port: int, refresh: float | None, config: str | None) -> None:
    """Serve the pages and the gauges on 127.0.0.1."""
    settings = options.settings_from(config)
    # The steps of work in the background are no news.
    logging.getLogger("rankwh").setLevel(logging.WARNING)
    rankwh.serve(
        port,
        refresh=refresh,
        config=settings,
        on_ready=lambda url: say(f"The dashboard is at {url}/ and the gauges at {url}/metrics. Ctrl-C stops."),
    )


COMMANDS = [drilldown, lists, report, serve]
