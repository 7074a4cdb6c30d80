"""bias, replay, judgments and opportunities."""

from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show
from rankwh.results.rows import Row, Rows
from rankwh.results.wording import number

# In a table, the notes give these once for each candidate.
_IN_NOTES = ("requests", "unlogged", "scale", "largest_weight", "effective_clicks")


@click.command()
@options.date
@options.to
@options.where
@options.surface
@options.config
@options.output_format
def bias(config: str | None, form: str, **choices: Any) -> None:
    """Say how much each position is looked at."""
    show(rankwh.bias(**choices, config=options.settings_from(config)), form)


@click.command()
@click.argument("candidates", metavar="[CANDIDATE]...", nargs=-1)
@options.date
@options.to
@options.where
@options.surface
@click.option("--score", metavar="SQL", multiple=True, help="A candidate that orders each list by this, highest first.")
@click.option("--model", metavar="NAME", help="The logged ranker.  [default: all but the shuffled one]")
@click.option("--rerank", is_flag=True, help="Let a run order only the items that each list showed.")
@click.option("--key", type=click.Choice(["request_id", "query"]), help="What a run's ids are, if that is unclear.")
@options.columns("Names a run's column, as in score=prediction.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of a run in a text file.")
@options.config
@options.output_format
def replay(config: str | None, form: str, **choices: Any) -> None:
    """Estimate what other rankers would have earned.

    A CANDIDATE is a run as `rankwh eval` reads it, keyed by request id or by query.
    """
    rows = rankwh.replay(**choices, config=options.settings_from(config))
    if form in ("table", "markdown"):
        rows = _filled(rows, without=_IN_NOTES)
    show(rows, form, title="Per request; 95% intervals of the difference, clustered by user")


@click.command()
@options.date
@options.to
@options.where
@options.surface
@click.option("--model", metavar="NAME", help="Use only this model's lists.")
@click.option(
    "--prior",
    metavar="N",
    type=float,
    help="Smooth each grade as if its item had N more impressions that earned its query's mean.  [default: fitted]",
)
@click.option("--lists", is_flag=True, help="Give the logged lists, with their attributes, grades and propensities.")
@click.option("--out", metavar="FILE", help="Write the rows to this Parquet file.")
@options.config
@options.output_format
def judgments(config: str | None, form: str, **choices: Any) -> None:
    """Grade each query's items, without the position bias."""
    rows = rankwh.judgments(**choices, config=options.settings_from(config))
    show(rows, "table" if choices["out"] else form)


@click.command()
@options.date
@options.to
@options.where
@options.surface
@click.option("--model", metavar="NAME", help="The logged ranker.  [default: all but the shuffled one]")
@click.option("--by", type=click.Choice(["query", "item"]), default="query", show_default=True, help="What a row is.")
@click.option("--top", metavar="N", type=int, default=20, show_default=True, help="How many rows to give.")
@options.config
@options.output_format
def opportunities(config: str | None, form: str, **choices: Any) -> None:
    """Find the queries whose better order would earn most, and the items to move up."""
    rows = rankwh.opportunities(**choices, config=options.settings_from(config))
    if form in ("table", "markdown"):
        rows = _to_do(rows)
    title = "Clicks and revenue a day that a better order would add, with 95% intervals"
    show(rows, form, title=title if rows else None)


def _to_do(rows: Rows) -> Rows:
    """The rows with something to promote, with each interval in one column. Large gains need no decimals."""
    kept = [row for row in rows if row["promote"]]
    is_large = all(row["gain"] >= 5 for row in kept)

    def rounded(value: float) -> float:
        return round(value) if is_large else value

    def brief(row: Row) -> Row:
        cells = {name: row[name] for name in rows.columns[: rows.columns.index("gain")]}
        for gain, ends, interval in (("gain", "ci", "interval"), ("revenue_gain", "revenue", "revenue_interval")):
            if row[gain] is not None:
                low, high = (number(rounded(row[f"{ends}_{end}"]), 2) for end in ("low", "high"))
                cells |= {gain: rounded(row[gain]), interval: f"{low} to {high}"}
        return cells | {"result": row["result"], "promote": row["promote"]}

    return _filled(Rows(map(brief, kept), notes=rows.notes))


def _filled(rows: Rows, without: tuple[str, ...] = ()) -> Rows:
    """Leave out the columns that are empty."""
    filled = [name for name in rows.columns if any(row[name] is not None for row in rows)]
    return Rows(rows, [name for name in filled if name not in without], rows.notes)


COMMANDS = [bias, replay, judgments, opportunities]
