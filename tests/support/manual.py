"""The manual's examples, and a reader who tries them.

The reader starts a page in a copy of the demo shop, and takes its code blocks in order:

    sh, console     Each command must succeed. A console block shows its output, with … for what is left out.
    toml            Settings that name their impressions replace rankwh.toml. Any others are merged into it.
    sql             The query must return rows from the warehouse.
    python, pycon   The code must run, and must print what a pycon block shows.

Comments in the page, which its readers do not see, say the rest:

    <!-- test: in fixtures/video -->   Go on in a copy of that folder, in the `demo`, or in `a new folder`.
    <!-- test: run COMMAND -->         Run this command too.
    <!-- test: as on other pages -->   Each command of the next block stands on another page, and runs there.
    <!-- test: by FILE::TEST -->       That test runs the next block, which needs logs or a server of its own.
                                       It fails unless it takes the block from the page, with `example`.
    <!-- test: cannot, REASON -->      The next block cannot run. Settings and Python are still checked for form.
"""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

import rankwh
from rankwh.cli import main
from support.places import FIXTURES, ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
_STEP = re.compile(r"(?ms)^<!-- test: (?P<comment>.*?) -->$|^(?P<indent> *)```(?P<kind>\w*)\n(?P<text>.*?)^\2```")
# One never ends and the other needs a server, so only their arguments are checked.
_ONLY_PARSED = ("serve", "publish")
_taken = set()  # Each test file, with each block that it has read.


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, kind):
    """A page's code blocks in one language."""
    return [_take(step) for step in _STEP.finditer(read(page)) if step["kind"] == kind]


def example(page, word):
    """The first code block of a page that holds a word."""
    return _take(next(step for step in _STEP.finditer(read(page)) if word in (step["text"] or "")))


def _take(step):
    file = os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0]
    _taken.add((file, step["text"]))
    return dedent(step["text"])


def has_steps(page):
    """Whether a page has a block that it leaves to its reader."""
    left_to_tests = {text for _, text in delegated()}
    return any(step["text"] and step["text"] not in left_to_tests for step in _STEP.finditer(read(page)))


@cache
def delegated():
    """Each block that a page leaves to a test of its own, after that test's id."""
    steps = [step for page in PAGES for step in _STEP.finditer(read(page))]
    return [
        (step["comment"].removeprefix("by "), block["text"])
        for step, block in pairwise(steps)
        if (step["comment"] or "").startswith("by ")
    ]


def untaken(test):
    """The blocks that are left to a test, and that its file has not read. A fixture may read for several tests."""
    return [text for name, text in delegated() if name == test and (test.partition("::")[0], text) not in _taken]


def assert_shows(shown, printed):
    """The two must agree word for word, but a page may wrap a line, narrow a table, and put … for any text."""

    def words(text):
        return " ".join(re.sub("─+", "─", text).split())

    pattern = ".*".join(re.escape(words(part)) for part in shown.split("…"))
    assert re.fullmatch(pattern, words(printed)), f"The manual shows:\n{shown}\nThe command prints:\n{printed}"


class Reader:
    def __init__(self, scratch, monkeypatch, demo_folder):
        self.scratch, self.chdir, self.demo_folder = scratch, monkeypatch.chdir, demo_folder
        self.names = {}  # what the page's Python has defined
        self.folders = 0

    def follow(self, page):
        comment = ""
        for step in _STEP.finditer(read(page)):
            verb, _, rest = (step["comment"] or "").partition(" ")
            if verb == "in":
                self.enter(rest)
            elif verb == "run":
                self._try(page, "sh", rest, "")
            elif verb:
                comment = step["comment"]
            else:
                if comment == "as on other pages":
                    elsewhere = [each for other in PAGES if other != page for each in _commands(read(other))]
                    assert [each for each in _commands(step["text"]) if each not in elsewhere] == []
                elif not comment.startswith("by "):
                    self._try(page, step["kind"], dedent(step["text"]), comment)
                comment = ""

    def _try(self, page, kind, text, comment):
        if not self.folders:
            self.enter("demo")
        if comment.startswith("cannot, "):
            if kind == "toml":
                self.toml(text)
            elif kind == "python":
                compile(text, page, "exec")
        elif kind == "sql":
            assert rankwh.query(text), text
        else:
            assert kind in ("sh", "console", "toml", "python", "pycon"), f"Nothing tests this block:\n{text}"
            getattr(self, kind)(text)

    def enter(self, place):
        self.folders += 1
        folder = self.scratch / f"place-{self.folders}"
        if place == "a new folder":
            folder.mkdir()
            (folder / "fixtures").symlink_to(FIXTURES)
        elif place == "demo":
            shutil.copytree(self.demo_folder(), folder, copy_function=_link_parquet)
        else:
            shutil.copytree(ROOT / place, folder)
        self.chdir(folder)

    def sh(self, script):
        for command in re.split(r"\n| && ", script.strip()):
            self._run(command)

    def console(self, session):
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", session):
            assert_shows(shown, self._run(command))

    def toml(self, text):
        file = Path("rankwh.toml")
        if "impressions" not in (changes := tomllib.loads(text)):
            settings = tomllib.loads(file.read_text()) | changes
            text = "\n".join(f"{key} = {as_toml(value)}" for key, value in settings.items())
        file.write_text(text)
        rankwh.load_settings(file)

    def python(self, code):
        exec(code, self.names)

    def pycon(self, session):
        test = doctest.DocTestParser().get_doctest(session, self.names, "the manual", None, 0)
        failed, attempted = doctest.DocTestRunner().run(test, clear_globs=False)
        assert attempted and not failed
        self.names = test.globs

    def _run(self, command):
        """What a command prints. rankwh runs in this process, which saves its start-up."""
        program, *words = shlex.split(command, comments=True)
        if program == "rankwh" and words[0] in _ONLY_PARSED:
            main.commands[words[0]].make_context(words[0], words[1:])
        elif program == "rankwh":
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            has_fired = words[0] == "alerts" and result.exit_code == 1
            assert result.exit_code == 0 or has_fired, f"{command}\n{result.output}"
            return result.stdout
        elif program == "cd":
            self.chdir(*words)
        elif program == "make":
            assert re.search(rf"(?m)^{words[0]}:", read("Makefile")), command
        else:
            return subprocess.check_output([program, *words], text=True)
        return ""


def _commands(text):
    return re.findall(r"(?m)^(?:\$ )?(rankwh .*?) *(?:#.*)?$", text)


def _link_parquet(source, target):
    """Nothing changes a Parquet file in place, so a copy of the demo may share them."""
    (os.link if source.endswith(".parquet") else shutil.copy2)(source, target)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return str(value) if isinstance(value, date) else json.dumps(value)
