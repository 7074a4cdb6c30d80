"""The project keeps its shape."""

import re
import subprocess
import sys
from collections import Counter

from rankwh.rendering import SQL_FOLDER
from support.places import ROOT


def test_no_two_macros_share_a_name():
    sql = "".join(file.read_text() for folder in ("macros", "queries") for file in (SQL_FOLDER / folder).rglob("*.sql"))
    assert Counter(re.findall(r"{%-? macro (\w+)", sql)).most_common(1)[0][1] == 1


def test_imports_run_one_way():
    layers = [
        ["cli"],
        ["dashboard"],
        ["monitoring", "decisions", "postgres", "offline", "onboarding"],
        ["daily"],
        ["warehouse", "reference"],
        ["inputs"],
        ["engines"],
        ["measures", "rendering", "settings"],
    ]
    depth = {name: level for level, names in enumerate(layers) for name in names}
    for file in (ROOT / "rankwh").rglob("*.py"):
        own = file.relative_to(ROOT / "rankwh").parts[0].removesuffix(".py")
        # A module may reach up from inside a function, as the server does for the report.
        for imported in re.findall(r"(?m)^from rankwh\.(\w+)", file.read_text()):
            assert own == "__main__" or depth.get(imported, len(layers)) >= depth.get(own, len(layers)), (
                file,
                imported,
            )


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, rankwh.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "click" in loaded and not {"numpy", "scipy", "sqlglot", "matplotlib", "pydantic"} & set(loaded)
