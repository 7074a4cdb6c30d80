"""pull."""

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show


@click.command()
@click.argument("source", envvar="RANKWH_SOURCE")
@click.option("--schema", metavar="NAME", help="dbt's target schema.  [default: the connection's]")
@click.option("--config", metavar="FILE", default="rankwh.toml", show_default=True, help="Written if it is missing.")
@options.output_format
def pull(source: str, schema: str | None, config: str, form: str) -> None:
    """Copy new and changed days from dbt's tables.

    SOURCE is a DuckDB file, or an address such as postgresql://USER@HOST/DATABASE, trino://USER@HOST:PORT/CATALOG or
    sc://HOST:PORT for Spark. An address with a password is best given in RANKWH_SOURCE.
    """
    show(rankwh.pull(source, schema=schema, config=config), form)


COMMANDS = [pull]
