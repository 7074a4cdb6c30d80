"""docs/offline.md shows what the program does."""

import doctest
import re

import pytest

from rankwh.offline.columns import NAMES
from support.places import FIXTURES, ROOT

MANUAL = ROOT / "docs" / "offline.md"
COMMANDS = re.findall(r"```console\n\$ rankwh eval (.*?)\n(.*?)```", MANUAL.read_text(), re.DOTALL)


@pytest.mark.parametrize(("arguments", "printed"), COMMANDS, ids=[arguments for arguments, _ in COMMANDS])
def test_the_commands_print_what_is_shown(command, monkeypatch, arguments, printed):
    monkeypatch.chdir(FIXTURES / "offline")
    assert command(*arguments.split()).stdout == printed


def test_the_python_examples():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False)
    assert attempted and not failed


def test_every_name_of_a_column_is_listed_in_order():
    for ours, *others in (NAMES["catalogue"] | NAMES["run"] | NAMES["judgments"]).values():
        assert f"| `{ours}` | {', '.join(f'`{name}`' for name in others)}".rstrip() + " |" in MANUAL.read_text()
