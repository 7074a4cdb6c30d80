"""The project keeps its shape."""

import ast
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from graphlib import TopologicalSorter

import yaml

from rankwh.package.rendering import SQL_FOLDER
from support.places import ROOT


def test_no_two_macros_share_a_name():
    sql = "".join(file.read_text() for folder in ("macros", "queries") for file in (SQL_FOLDER / folder).rglob("*.sql"))
    assert Counter(re.findall(r"{%-? macro (\w+)", sql)).most_common(1)[0][1] == 1


@cache
def imports():
    """Each module, and the modules of ours that it imports anywhere: in a function, or only for its types."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in (ROOT / "rankwh").rglob("*.py")
    }
    found = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                parts = (f"{node.module}.{alias.name}" for alias in node.names)
                found[name] |= {part if part in files else node.module for part in parts} & files.keys()
    return found


def test_imports_run_down_the_layers():
    layers = [
        ["__main__"],
        ["cli"],
        ["dashboard"],
        ["counterfactual", "gauges"],
        ["alerting", "exploring", "decisions", "postgres", "pulling", "offline", "onboarding", "upkeep"],
        ["daily"],
        ["selection", "statistics"],
        ["warehouse", "reference"],
        ["inputs"],
        ["compiler"],
        ["engines"],
        ["settings"],
        ["package"],
        ["results"],
    ]
    depth = {name: level for level, names in enumerate(layers) for name in names}
    upward = [
        (name, other)
        for name, others in imports().items()
        for other in others
        if "." in name and "." in other and depth[other.split(".")[1]] < depth[name.split(".")[1]]
    ]
    assert upward == []


def test_no_modules_or_folders_import_each_other():
    folders = defaultdict(set)
    for name, others in imports().items():
        own = name.split(".")[:2]
        folders[own[-1]] |= {other.split(".")[:2][-1] for other in others} - {own[-1]}
    for graph in (imports(), folders):
        assert list(TopologicalSorter(graph).static_order())  # A circle raises CycleError, which names it.


def test_every_intermediate_model_is_described_and_in_the_guide():
    folder = SQL_FOLDER / "models" / "intermediate"
    models = {file.stem for file in folder.rglob("*.sql")}
    assert {each["name"] for each in yaml.safe_load((folder / "schema.yml").read_text())["models"]} == models
    graph = (ROOT / "docs" / "architecture.md").read_text().split("```mermaid")[1].split("```")[0]
    assert {name.removeprefix("int_rankwh__") for name in models} <= set(graph.split())


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, rankwh.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "click" in loaded and not {"numpy", "scipy", "sqlglot", "flask", "pydantic"} & set(loaded)
