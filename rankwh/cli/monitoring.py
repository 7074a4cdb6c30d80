"""alerts and prometheus."""

from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show
from rankwh.results.rows import Rows


@click.command()
@click.option("--date", metavar="DAY", help="The day, as YYYY-MM-DD.  [default: yesterday]")
@options.to
@click.option("--rule", type=click.Choice(["calibrated", "three-sigma"]), default="calibrated", show_default=True)
@click.option("--surface", metavar="NAME", help="Only this surface.  [default: each in turn]")
@click.option("--all", "with_rows", is_flag=True, help="Also list each series that fires, as CSV and JSON do.")
@options.config
@options.output_format
def alerts(config: str | None, form: str, with_rows: bool, **choices: Any) -> None:
    """Tell of drops, rises and drifts, with one message for each incident.

    Exits with 1 if there are any.
    """
    rows = rankwh.alerts(**choices, config=options.settings_from(config))
    show(rows if with_rows or form in ("csv", "json") else Rows(notes=rows.notes), form)
    if rows:
        raise SystemExit(1)


@click.command()
@click.option("--out", metavar="FILE", help="Replace this file in one step, as the textfile collector needs.")
@options.config
def prometheus(out: str | None, config: str | None) -> None:
    """Print the latest day as Prometheus gauges."""
    gauges = rankwh.prometheus(out, config=options.settings_from(config))
    if out is None:
        print(gauges, end="")


COMMANDS = [alerts, prometheus]
