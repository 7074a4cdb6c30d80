"""demo, init and preset."""

import shlex

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import say, show
from rankwh.package.days import Span


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--days", type=click.IntRange(1), default=45, show_default=True, help="How many days of logs.")
@click.option("--requests", type=click.IntRange(1), default=5000, show_default=True, help="On an ordinary day.")
@click.option("--to", metavar="DAY", default="2023-07-15", show_default=True, help="The last day.")
def demo(folder: str, days: int, requests: int, to: str) -> None:
    """Write the logs and settings of a simulated shop."""
    settings = rankwh.demo(folder, days=days, requests=requests, last_day=to)
    span = Span.parse(to).widened(before=days - 1)
    say(f"Wrote simulated logs for {span}. Next:")
    print(f"rankwh metrics --config {shlex.quote(str(settings))} {span.options}")


@click.command()
@click.argument("logs", metavar="LOG…", nargs=-1, required=True)
@click.option("--config", metavar="FILE", default="rankwh.toml", show_default=True, help="Where to write.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of the text files, such as gbk.")
@options.output_format
def init(logs: tuple[str, ...], config: str, encoding: str, form: str) -> None:
    """Draft settings from your files, folders or globs."""
    show(rankwh.init(*logs, config=config, encoding=encoding), form)


@click.command()
@click.argument("name")
def preset(name: str) -> None:
    """Print a preset, to read it or to save and change it."""
    from rankwh.onboarding import presets

    print(presets.preset(name), end="")


COMMANDS = [demo, init, preset]
