"""The benchmark's instruments. No test here depends on how fast anything is."""

import re
import sys

import pytest
from click.testing import CliRunner

from benchmarks import __main__ as program
from benchmarks import bench, markdown, processes, report
from benchmarks.results import Outcome, Results, Timing

PAGE = "Before\n<!-- figures: start -->\nold figures\n<!-- figures: end -->\nAfter\n"


def python(code):
    return [sys.executable, "-c", code]


def timing(seconds=2.0, name="rankwh", **figures):
    return Timing(name, seconds, 0.5, 1, figures)


def test_memory_is_that_of_the_whole_tree_and_not_of_the_harness():
    ballast = b"x" * 400_000_000
    hold = "import time; block = b'x' * 100_000_000; time.sleep(1)"
    parent = f"import subprocess; block = b'x' * 100_000_000; subprocess.run({python(hold)})"

    assert 200_000_000 < processes.run(python(parent)).peak_bytes < len(ballast)


def test_a_command_that_fails_or_hangs_has_no_time(tmp_path):
    failed = bench.Bench(tmp_path).time("broken", python("raise SystemExit(3)"))

    assert (failed.seconds, failed.checked({"ap": 1}).verdict) == (None, "failed: exit 3")
    with pytest.raises(processes.Failed, match=r"stopped after 0\.2 s"):
        processes.run(python("import time; time.sleep(60)"), timeout=0.2)


@pytest.mark.parametrize(("times", "runs", "best"), [([3, 1, 2, 0.1], 3, 1), ([12, 10, 1], 2, 10), ([16, 1], 1, 16)])
def test_the_best_run_counts_and_slow_contenders_run_once(tmp_path, monkeypatch, times, runs, best):
    finished = (processes.Finished(seconds, 10**9, "") for seconds in times)
    monkeypatch.setattr(processes, "run", lambda *arguments, **options: next(finished))

    assert bench.Bench(tmp_path).time("one", ["work"]) == Timing("one", best, 1, runs)


def test_a_contender_may_time_itself(tmp_path):
    found = bench.Bench(tmp_path, most_runs=1).time("", python("print('seconds 70\\nap 1')"), bench.read_lines)

    assert (found.seconds, found.figures) == (70, {"ap": 1})


def test_another_checkout_runs_its_own_rankwh(tmp_path):
    (tmp_path / "rankwh").mkdir()
    (tmp_path / "rankwh" / "__init__.py").write_text("print('the other')")
    (tmp_path / "elsewhere").mkdir()
    (script := tmp_path / "elsewhere" / "script.py").write_text("import rankwh")

    assert bench.Bench(tmp_path, checkout=tmp_path).run([sys.executable, script]) == "the other\n"


def test_each_run_finds_the_warehouse_as_it_was(tmp_path):
    (warehouse := tmp_path / "warehouse").mkdir()
    (warehouse / "marker.json").write_text("before")
    restore = bench.as_it_is(warehouse)

    for _ in range(2):
        (warehouse / "marker.json").write_text("after")
        (warehouse / "day.parquet").touch()
        restore()
        assert {file.name: file.read_text() for file in warehouse.iterdir()} == {"marker.json": "before"}


def test_only_a_right_result_keeps_its_time():
    expected = {"ndcg": 0.5, "ap": 0.25}
    wrong = timing(ndcg=0.5, ap=0.250001).checked(expected)

    assert timing(ndcg=0.5 + 1e-12, ap=0.25).checked(expected).seconds == 2
    assert (wrong.seconds, wrong.verdict) == (None, "WRONG: ap is 0.250001, not 0.25")
    assert timing(ap=0.25).checked(expected).seconds is timing(ap=0.25).checked({}).seconds is None


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / report.PAGE).parent.mkdir()
    for page in (report.PAGE, report.README):
        (tmp_path / page).write_text(PAGE)
    monkeypatch.setattr(program, "ROOT", tmp_path)
    return tmp_path


def invoke(checkout, *options):
    return CliRunner().invoke(program.main, ["--work", checkout / "work", *options], catch_exceptions=False)


def test_a_report_keeps_the_text_around_it_and_other_cases_of_the_same_machine(checkout):
    race = Outcome("A race", [timing(2.0), timing(10.0, "peer")])

    report.save(Results("laptop", 1, cases={"eval": race}), checkout, checkout)
    page = (checkout / report.PAGE).read_text()
    assert page.startswith("Before\n") and page.endswith("\nAfter\n") and "old figures" not in page
    assert "| A race | rankwh | 2.00    | 0.50    |" in page
    assert "| A race | 2.00 s, 0.50 GB | peer 10.0 s |" in (checkout / report.README).read_text()
    assert (checkout / report.CHART).read_bytes().startswith(b"\x89PNG")

    Results("laptop", 1, cases={"night": race}).write(checkout / report.RESULTS)
    for machine, kept in {"laptop": {"night": race}, "server": {}}.items():
        report.save(Results(machine, 1, cases={"day": race}), checkout, checkout)
        assert Results.read(checkout / report.RESULTS).cases == {"day": race} | kept


@pytest.mark.parametrize(
    ("options", "status", "is_published"),
    [
        ("", 0, True),
        ("--only day --publish", 0, True),
        ("--only day", 0, False),
        ("--scale 0.5", 0, False),
        ("--no-peers", 0, False),
        ("--scale 0.5 --publish", 2, False),
    ],
)
def test_only_figures_at_full_size_are_published(checkout, monkeypatch, options, status, is_published):
    monkeypatch.setattr(program, "CASES", {"day": lambda bench: Outcome("A day", [timing()])})

    assert invoke(checkout, *options.split()).exit_code == status
    assert ((checkout / report.PAGE).read_text() != PAGE) == (checkout / report.RESULTS).exists() == is_published


def test_a_case_that_fails_costs_the_others_nothing(checkout, monkeypatch):
    cases = {"day": lambda bench: 1 / 0, "night": lambda bench: Outcome("A night", [timing(7)])}
    monkeypatch.setattr(program, "CASES", cases)

    assert invoke(checkout).exit_code == 1
    assert re.findall(r"failed|7\.00", (checkout / report.PAGE).read_text()) == ["failed", "7.00"]


def test_another_checkouts_times_are_printed_and_not_published(checkout, monkeypatch):
    def day(bench):
        return Outcome("A day", [timing(2 if bench.with_peers else 8)])

    monkeypatch.setattr(program, "CASES", {"day": day})

    assert "0.25×" in invoke(checkout, "--against", processes.ROOT).output
    assert re.findall(r"\d\.00|×", (checkout / report.PAGE).read_text()) == ["2.00"]


@pytest.mark.parametrize("page", [report.PAGE, report.README])
def test_the_page_has_its_markers(page):
    assert "new figures" in markdown.filled(processes.ROOT / page, "figures", "new figures")
