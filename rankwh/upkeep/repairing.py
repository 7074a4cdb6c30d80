"""`rankwh repair`: mend a warehouse that was moved, or whose change was cut short."""

from rankwh.results.errors import InputError, count_of
from rankwh.results.rows import Rows
from rankwh.settings import Config
from rankwh.upkeep.changes import existing
from rankwh.upkeep.forgetting import finish_forgetting
from rankwh.warehouse.writer import open_writer


def repair(*, config: Config = "rankwh.toml") -> Rows:
    """Mend what needs no logs, such as a moved catalog or an earlier format, and finish what was cut short.

    Raises InputError, which names the days to rebuild, if some have lost files.
    """
    with open_writer(existing(config)) as writer:
        if writer.forgotten.is_unfinished:
            finish_forgetting(writer)
        if writer.warehouse.damaged:
            raise InputError(writer.warehouse.damage_report())
    return Rows(notes=[f"{writer.root} is sound, and has {count_of(len(writer.warehouse.runs), 'day')}."])
