"""The shape of a simulated rate, and the page that holds them. Each feature's own tests run its simulation."""

import pytest
from click.testing import CliRunner
from pytest import approx

from benchmarks.error_rates import Rate, Row, health, interleaving, labels
from benchmarks.error_rates import __main__ as program
from benchmarks.markdown import filled


def test_a_rate_of_nothing_still_has_a_sampling_error():
    assert Rate(0, 100).error == approx(1 - 0.025 ** (1 / 100)) == Rate(100, 100).error
    assert [str(Rate.of([False] * trials)) for trials in (100, 1_000)] == ["0±4%", "0.0±0.4%"]


def test_one_section_is_rewritten_and_the_others_stay(tmp_path, monkeypatch):
    (page := tmp_path / "page.md").write_text(filled(program.PAGE, "labels", "Stale."))
    monkeypatch.setattr(program, "PAGE", page)
    monkeypatch.setattr(labels, "rows", lambda trials: [Row("Fair", {"Heads": Rate(500, 1_000)})])
    expected = "| World | Trials | Heads |\n|-------|--------|-------|\n| Fair  | 1,000  | 50±3% |"
    expected = filled(page, "labels", expected)

    CliRunner().invoke(program.main, ["labels", "--trials", "5"], catch_exceptions=False)
    assert "Stale." in page.read_text()
    CliRunner().invoke(program.main, ["labels"], catch_exceptions=False)
    assert page.read_text() == expected


@pytest.mark.parametrize("section", program.SECTIONS)
def test_the_page_has_a_place_for_each_section(section):
    assert "new figures" in filled(program.PAGE, section, "new figures")


def test_the_sections_that_no_other_test_runs_give_their_rates(monkeypatch):
    monkeypatch.setattr(health, "SHOPS", {"small": health.Shop(30)})
    monkeypatch.setattr(interleaving, "USERS", 500)

    assert [row.rates["Refused"] for row in health.rows(3)] == [Rate(0, 3)]
    assert [row.cells["Trials"] for section in (interleaving, labels) for row in section.rows(2)] == ["2"] * 5
