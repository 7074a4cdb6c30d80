"""forget, prune and repair."""

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show


@click.command()
@click.argument("user_ids", metavar="USER_ID…", nargs=-1, required=True)
@options.config
@options.output_format
def forget(user_ids: tuple[str, ...], config: str | None, form: str) -> None:
    """Remove users' ids, devices and queries from the warehouse, for good.

    Their requests stay, without an id, so no daily figure moves. A rebuild does not bring the ids back.
    """
    show(rankwh.forget(*user_ids, config=options.settings_from(config)), form)


@click.command()
@click.option("--before", metavar="DAY", required=True, help="The first day to keep, as YYYY-MM-DD.")
@options.config
@options.output_format
def prune(before: str, config: str | None, form: str) -> None:
    """Delete the days before a date."""
    show(rankwh.prune(before, config=options.settings_from(config)), form)


@click.command()
@options.config
@options.output_format
def repair(config: str | None, form: str) -> None:
    """Mend a moved, copied or damaged warehouse, or upgrade an old one.

    Exits with 2, and names the days to rebuild, if some have lost files.
    """
    show(rankwh.repair(config=options.settings_from(config)), form)


COMMANDS = [forget, prune, repair]
