"""Standard trackers' logs need only a preset, and an event may hold a list of items."""

import pytest
from click.testing import CliRunner

import rankwh
from rankwh.cli import main
from rankwh.results.errors import InputError
from rankwh.settings.presets import PRESETS
from support.project import DAY, at, event, shown
from support.trackers import TRACKERS, expected, scores

pytestmark = pytest.mark.usefixtures("no_catalog")


def with_preset(project, name, suffix=".jsonl", top="", more="", preset=None):
    files = TRACKERS[name].write(project, suffix)
    sections = {"impressions": files[0]} | ({} if name == "mind" else {"events": files[-1]})
    bodies = (f'[{key}]\npath = "{file}"\npreset = "{preset or name}"\n' for key, file in sections.items())
    return project.settings(top + "\n" + "".join(bodies) + more)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_gives_the_figures_of_its_log_and_the_same_rows_from_parquet(project, name):
    def rows():
        both = "request_id, item_id, position, ts from source_impressions", "item_id, event_type, ts from source_events"
        return [project.query(f"select {each} order by all") for each in both]

    with_preset(project, name).stage()
    assert scores(project) == expected(name)
    assert not project.table("rejected_rows")
    if name != "mind":
        from_json = rows()
        with_preset(project, name, ".parquet").stage()
        assert rows() == from_json


def test_snowplows_times_are_in_utc_whatever_the_zone(project, read):
    with_preset(project, "snowplow", top='timezone = "Asia/Tokyo"')
    assert set(read("impressions", "ts")) == {(at(9),)}


def test_own_settings_override_a_column_and_narrow_the_rows(project, read):
    with_preset(project, "metarank", more="where = \"type <> 'like'\"\n[events.columns]\nitem_id = 'upper(item)'")
    assert read("events", "item_id, request_id") == [("B", "e1"), ("A", "e1")]


def test_a_printed_preset_can_be_changed_and_named(project, read, monkeypatch):
    monkeypatch.chdir(project.folder)
    printed = CliRunner().invoke(main, ["preset", "metarank"]).stdout
    project.write("ours.toml", printed.replace('"element.id"', '"upper(element.id)"'))
    with_preset(project, "metarank", preset="ours.toml")
    assert sorted(read("impressions", "item_id")) == [("A",), ("B",), ("C",)]


def test_a_wrong_preset_is_named(project):
    with pytest.raises(InputError, match="Did you mean 'ga4'"):
        rankwh.load_settings(with_preset(project, "ga4", preset="ga").config)
    with pytest.raises(InputError, match="no column 'derived_tstamp', which the preset snowplow reads"):
        with_preset(project, "ga4", preset="snowplow").stage()


def test_where_does_not_hide_a_cut_line(project):
    stream = with_preset(project, "segment").folder / "stream.jsonl"
    stream.write_text(stream.read_text()[:-30])
    with pytest.raises(InputError, match="not a whole JSON object"):
        project.build()


@pytest.mark.parametrize("name", ["events.jsonl", "events.parquet"])
def test_the_items_of_an_event_share_its_value(project, name):
    order = event("purchase", None, "r", items=["a", "c", "a"], value=40)
    project.write(name, [event("click", "b", "r"), order])
    project.write("shown.csv", shown("r", "abc"))
    project.settings(f'[impressions]\npath = "shown.csv"\n[events]\npath = "{name}"').stage()
    rows = project.query("select item_id, event_type, value from credited_events order by item_id")
    assert [tuple(row.values()) for row in rows] == [("a", "purchase", 20), ("b", "click", None), ("c", "purchase", 20)]


def test_an_events_lines_may_have_values_of_their_own(project, read):
    lines = [{"sku": "a", "paid": 30}, {"sku": "b", "paid": 10}]
    project.write("events.jsonl", [{"ts": at(), "request_id": "r", "event_type": "purchase", "items": lines}])
    project.write("shown.csv", shown("r", "ab"))
    project.settings(
        '[impressions]\npath = "shown.csv"\n[events]\npath = "events.jsonl"\n'
        '[events.columns]\nitem_id = "element.sku"\nvalue = "element.paid"'
    )
    assert sorted(read("events", "item_id, value")) == [("a", 30), ("b", 10)]


def test_a_files_own_column_named_element_goes_first(project, read):
    project.write("log.jsonl", [{"request_id": "r", "ts": at(), "items": ["a", "b"], "element": "b"}])
    project.settings('[impressions]\npath = "log.jsonl"\n[impressions.columns]\nclick = "element = item_id"')
    assert sorted(read("impressions", "item_id, click")) == [("a", False), ("b", True)]


def test_a_slip_in_a_teams_own_preset_names_that_file(project):
    project.write("ours.toml", '[impressions]\nwher = "true"')
    result = project.settings('[impressions]\npath = "log"\npreset = "ours.toml"').run("metrics", "--date", DAY)
    assert "the preset ours.toml has the unknown setting 'wher'. Did you mean 'where'?" in result.stderr


def test_metarank_knows_a_visitor_without_a_user_by_the_session(project):
    both = {"timestamp": "1689411600000", "session": "s"}
    ranking = {"event": "ranking", "id": "r", "items": [{"id": "a"}, {"id": "b"}]}
    project.write(
        "log.jsonl", [both | ranking, both | {"event": "interaction", "id": "e", "type": "click", "item": "b"}]
    )
    section = 'path = "log.jsonl"\npreset = "metarank"'
    project.settings(f"[impressions]\n{section}\n[events]\n{section}").stage()
    assert project.column("rr") == {"r": 1 / 2}
