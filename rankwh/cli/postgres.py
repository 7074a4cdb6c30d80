"""publish."""

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show


@click.command()
@click.argument("url")
@click.option("--schema", metavar="NAME", help="Created if it is missing.  [default: the connection's, usually public]")
@click.option("--replace", is_flag=True, help="First discard every day that was published to the schema.")
@click.option("--lists", is_flag=True, help="Also copy shown_items, which has a row for every impression.")
@options.config
@options.output_format
def publish(url: str, schema: str | None, replace: bool, lists: bool, config: str | None, form: str) -> None:
    """Copy new and changed days to PostgreSQL.

    URL is postgresql://USER@HOST:PORT/DATABASE. The password comes from ~/.pgpass or PGPASSWORD.
    """
    show(rankwh.publish(url, schema=schema, replace=replace, lists=lists, config=options.settings_from(config)), form)


COMMANDS = [publish]
