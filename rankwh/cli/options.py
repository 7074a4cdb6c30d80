"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

import rankwh
from rankwh.cli.output import say

if TYPE_CHECKING:
    from rankwh.settings import Settings

Command = TypeVar("Command", bound=Callable[..., None])
DEMO_FOLDER = Path("demo-shop")

config = click.option(
    "--config", metavar="FILE", help=f"The settings.  [default: ./rankwh.toml, or else those in ./{DEMO_FOLDER}]"
)
date = click.option("--date", metavar="DAY", required=True, help="The day, as YYYY-MM-DD.")
to = click.option("--to", metavar="DAY", help="The last day of a range that starts at --date.")
where = click.option("--where", metavar="SQL", help="Only the requests for which this holds, as \"country = 'DE'\".")
surface = click.option("--surface", metavar="NAME", help="The surface, if the models do not tell which is meant.")
output_format = click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json", "markdown"]), default="table", show_default=True
)


def columns(text: str) -> Callable[[Command], Command]:
    """--column, which reaches the command as a dict."""

    def parse(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
        chosen = dict(pair.partition("=")[::2] for pair in pairs)
        if not all(chosen.values()):
            raise click.BadParameter("write it as OURS=YOURS, as in score=prediction.")
        return chosen

    return click.option("--column", "columns", metavar="OURS=YOURS", multiple=True, callback=parse, help=text)


def find_config(config: str | None) -> Path | None:
    """With no settings of their own, people look at the demo shop that `make metrics` has left here."""
    if config is not None:
        return Path(config)
    return next((file for file in (Path("rankwh.toml"), DEMO_FOLDER / "rankwh.toml") if file.exists()), None)


def settings_from(config: str | None) -> "Settings":
    file = find_config(config) or Path("rankwh.toml")
    settings = rankwh.load_settings(file)
    if settings.simulated:
        say("Simulated data: the demo shop." if file.parent == DEMO_FOLDER else "Simulated data.")
    return settings
