"""The command line. Each command is a thin call of the public function of its name."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Any

import click

import rankwh
from rankwh.cli import (
    counterfactual,
    daily,
    decisions,
    exploring,
    monitoring,
    offline,
    onboarding,
    postgres,
    pulling,
    upkeep,
)
from rankwh.cli.output import progress, say
from rankwh.cli.stopping import stopping_cleanly
from rankwh.results.errors import CheckFailed, InputError

_COMMANDS = [
    each
    for group in (
        onboarding,
        daily,
        pulling,
        offline,
        decisions,
        counterfactual,
        monitoring,
        exploring,
        postgres,
        upkeep,
    )
    for each in group.COMMANDS
]


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with stopping_cleanly(), progress():
                return super().invoke(ctx)
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (InputError, CheckFailed) as error:
            say(f"error: {error}")
            ctx.exit(1 if isinstance(error, CheckFailed) else 2)
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            advice = "Free some disk space, then run again." if is_full else "Check the path and its permissions."
            say(f"error: {error.filename or 'a file'}: {error.strerror}. {advice}")
            ctx.exit(2)


@click.group(cls=_Program, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(rankwh.__version__, prog_name="rankwh")
def main() -> None:
    """Verified NDCG and MAP from search and recommendation logs, computed in SQL.

    Exits with 0 if all is well, 1 if a check fails, 2 on bad input, 130 on Ctrl-C and 143 on SIGTERM.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may be ASCII, and ids need not be.
        sys.stdout.reconfigure(encoding="utf-8")
    # Python's last search for garbage takes a tenth of a small run, and the process is ending anyway.
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would search every installed package for them.
    gc.set_threshold(50_000)  # Imports and rows make many objects, and little garbage.
