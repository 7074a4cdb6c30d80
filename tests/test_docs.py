"""The manual names everything that exists, its links hold, and its guide to the source can be followed."""

import json
import re
import shutil
import subprocess
import sys
from functools import cache
from typing import get_args

import pytest
import yaml
from pytest import approx

import rankwh
from rankwh.alerting.status import Status
from rankwh.cli import main
from rankwh.daily.health import RUNNER_CHECKS
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.offline.columns import NAMES
from rankwh.package.rendering import SQL_FOLDER, Package
from rankwh.settings import Settings
from rankwh.settings.monitoring import WebhookFormat
from rankwh.settings.presets import PRESETS
from rankwh.settings.section import Section
from support.manual import PAGES, examples, read
from support.places import ROOT
from support.project import DAY


def keys(section):
    """The keys of a section of the settings, and of the sections within it."""
    for name, field in section.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if name != "metrics" and isinstance(kind, type) and issubclass(kind, Section):
                yield from keys(kind)


LISTED = {
    "docs/settings.md": list(keys(Settings)),
    "docs/measures.md": Package().macros.measure_names(),
    "docs/tables.md": [*TABLES, EXPOSURE, "runs"],
    "docs/presets.md": PRESETS,
    "docs/health.md": [
        *RUNNER_CHECKS,
        *(file.stem.split("__")[1] for file in SQL_FOLDER.rglob("health_rankwh__*.sql")),
    ],
    "docs/alerts.md": [*Status, *get_args(WebhookFormat)],
    "docs/monitoring.md": [
        rule["alert"] for rule in yaml.safe_load(read("docs/monitoring/rules.yml"))["groups"][0]["rules"]
    ],
}


@pytest.mark.parametrize("page", LISTED)
def test_the_page_lists_all_there_are(page):
    assert [name for name in LISTED[page] if not re.search(rf"`\[?{name}\b", read(page))] == []


@pytest.mark.parametrize("name", main.commands)
def test_a_commands_entry_has_its_options_and_no_others(name):
    # An entry is a row of the table or, for a command with many options, a section.
    entry = re.search(rf"(?m)^\| `rankwh {name}\b.*|^## `rankwh {name}\b(?s:.*?)^#", read("docs/commands.md"))[0]
    options = {each for parameter in main.commands[name].params for each in parameter.opts if each.startswith("--")}
    shared = {"--date", "--to", "--where", "--surface", "--config", "--format"}
    assert set(re.findall(r"`(--[\w-]+)", entry)) == options - shared


def test_every_name_of_a_runs_column_is_listed_in_order():
    for ours, *others in (NAMES["catalogue"] | NAMES["run"] | NAMES["judgments"]).values():
        assert f"| `{ours}` | {', '.join(f'`{name}`' for name in others)}".rstrip() + " |" in read("docs/runs.md")


def test_the_readme_links_to_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read("README.md")] == []


def test_no_page_but_the_changelog_names_an_older_release():
    latest, *older = re.findall(r"(?m)^## (.*)", read("CHANGELOG.md"))
    assert latest == rankwh.__version__
    names = "|".join([*map(re.escape, older), r"(older|earlier|previous|last)\s+releases?", r"releases\s+before"])
    mention = re.compile(rf"(?<![\w.])({names})\b", re.IGNORECASE)
    assert {page: found[0] for page in [*PAGES, "sql/README.md"] if (found := mention.search(read(page)))} == {}


@cache
def anchors(path):
    """As GitHub makes them from the headings. A comment in a block of code is no heading."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^ *```.*?^ *```", "", read(path)))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def leads_somewhere(folder, link):
    target, _, anchor = link.partition("#")
    return (folder / target).exists() and (not anchor or anchor in anchors(folder / target))


def test_the_links_of_every_page_lead_somewhere():
    links = [
        (page, page.name + link if link.startswith("#") else link)
        for page in (ROOT / name for name in [*PAGES, "CHANGELOG.md", "sql/README.md"])
        for link in re.findall(r"\]\((?!http)([^)]*)\)", read(page))
    ]
    assert links and [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page.parent, link)] == []


def test_the_pages_that_messages_and_comments_name_exist():
    links = [
        (file, link)
        for folder in ("rankwh", "sql", "docs/monitoring")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".sql", ".yml", ".toml", ".html", ".json")
        for link in re.findall(r"\bdocs/[\w/-]+\.\w+(?:#[\w-]+)?", read(file))
    ]
    assert links and [f"{file.name}: {link}" for file, link in links if not leads_somewhere(ROOT, link)] == []


def test_following_the_guide_adds_a_measure(project, tmp_path):
    for folder in ("rankwh", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    macros, functions, [case] = (examples("docs/architecture.md", language) for language in ("sql", "python", "json"))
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
