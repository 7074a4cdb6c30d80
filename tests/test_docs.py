"""The docs' examples run, and the docs name everything that exists."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from pytest import approx

import rankwh
from rankwh.cli import main
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.rendering import Package
from rankwh.settings import Events, Grades, Impressions, Settings
from support.places import ROOT
from support.project import DAY

PAGES = {path.relative_to(ROOT).as_posix(): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(page, language):
    found = re.findall(rf"^( *)```{language}\n(.*?)^\1```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [re.sub(rf"(?m)^{indent}", "", text) for indent, text in found]


def test_every_command_setting_measure_and_table_is_documented():
    settings = [name for model in (Settings, Impressions, Events, Grades) for name in model.model_fields]
    for page, names in {
        "README.md": [f"rankwh {command}" for command in main.commands],
        "docs/settings.md": settings,
        "docs/measures.md": Package().macros.measure_names(),
        "docs/tables.md": [*TABLES, EXPOSURE, "runs"],
    }.items():
        assert [name for name in names if not re.search(rf"`\[?{name}\b", PAGES[page])] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor


@pytest.mark.parametrize("page", ["docs/settings.md", "docs/engines.md"])
def test_example_settings_are_valid(project, page):
    [example] = blocks(page, "toml")
    assert rankwh.load_settings(project.settings(example).config).events.path


def test_the_notebook_examples_give_what_they_show():
    result = doctest.testfile(str(ROOT / "docs" / "measures.md"), module_relative=False)
    assert result.attempted and not result.failed


def test_the_example_queries_return_rows(project):
    project.shop().build()
    assert [bool(project.query(sql)) for sql in blocks("docs/tables.md", "sql")] == [True] * 4


def test_following_the_guide_adds_a_measure(project, tmp_path):
    for folder in ("rankwh", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    macros, functions, [case] = (blocks("docs/architecture.md", language) for language in ("sql", "python", "json"))
    for name, sql in zip(("f_score", "buy_through"), macros, strict=True):
        (tmp_path / f"sql/macros/measures/{name}.sql").write_text(sql)
    with (tmp_path / "rankwh/reference/measures.py").open("a") as reference:
        reference.write("\n\n".join(["", *functions]))

    def run(*arguments):
        command = [sys.executable, "-m", "rankwh", *arguments, "--format", "json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    case = json.loads(case)
    qrels = project.write("qrels", "".join(f"{query} 0 {item} {grade}\n" for query, item, grade in case["judgments"]))
    results = project.write("run", "".join(f"{query} Q0 {item} 0 {score} r\n" for query, item, score in case["run"]))
    assert {row["measure"]: row["value"] for row in run("eval", qrels, results, "-m", "F_score@2")} == approx(
        case["expected"]
    )

    project.shop().settings('measures = ["f_score", "f_score(rel=2)@3", "buy_through"]\n' + project.config.read_text())
    daily = {
        (row["model"], row["metric"]): row["value"] for row in run("metrics", "--config", project.config, "--date", DAY)
    }
    assert daily["v1", "f_score"] == approx((2 * 3 / (4 + 3) + 0 + 2 * 1 / (2 + 1)) / 3)
    assert daily["v1", "buy_through"] == 2 / 4


def test_the_readme_shows_real_output(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    printed = CliRunner().invoke(main, ["metrics", "--demo", "--date", DAY]).stdout.splitlines()
    [shown] = blocks("README.md", "text")
    assert [line for line in shown.splitlines() if line not in printed] == ["…"]


def test_the_readmes_commands_run_in_order(demo, project, monkeypatch):
    _, own_logs, story, offline = blocks("README.md", "sh")
    project.shop().config.unlink()
    for script, folder in ((own_logs, project.folder), (story, demo.folder), (offline, ROOT)):
        monkeypatch.chdir(folder)
        for line in script.splitlines():
            _, command, *arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(main, [command, *arguments])
            assert result.stdout and result.exit_code == (command == "alerts"), result.output
