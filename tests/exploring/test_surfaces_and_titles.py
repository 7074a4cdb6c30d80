"""drilldown, lists and explain, on a site with two surfaces and a catalogue of titles."""

import math

import pytest
from pytest import approx

import rankwh
from support.pages import words
from support.project import DAY, Project, at, event, shown


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    """On the day before, everyone clicks the lamp in search. Today nobody does, and Ann buys it from the widget."""
    impressions, events = [], []
    for nth in range(40):
        for day, hour in [("before", -1), ("now", 23)]:
            who = {"user_id": f"u{nth}", "device_id": f"d{nth}"}
            impressions += shown(f"{day}{nth}", "ab", at(hour), surface="search", model="A", **who)
            events.append(event("click", "a" if day == "before" else "b", f"{day}{nth}", at(hour, 5)))
    impressions += shown("w1", "bca", at(10), surface="widget", model="A", user_id="ann", device_id="phone")
    impressions += shown("w2", "ab", at(10), surface="widget", model="W", device_id="tablet")
    events += [event("click", "a", "w1", at(10, 5)), event("purchase", "a", None, at(11), user_id="ann", value=30)]
    events.append(event("click", "a", "w2", at(10, 5)))
    project = Project(tmp_path_factory.mktemp("site"))
    project.write("items.csv", [{"item_id": "a", "title": "Lamp"}, {"item_id": "b", "title": "Rug"}])
    project.logs(impressions, events, "surfaces.widget.k = 2", items='path = "items.csv"').build("2023-07-14", DAY)
    return project


def test_a_drilldown_holds_one_surface_at_its_own_cutoff(site):
    def means(**choices):
        return {
            row["segment"]: (row["requests"], row["mean"])
            for row in rankwh.drilldown(DAY, **choices, config=site.config)
        }

    assert means(surface="search") == {"A": (40, approx(1 / math.log2(3)))}
    assert means(surface="widget") == {"A": (1, 0), "W": (1, 1)}
    assert means(model="W") == {"W": (1, 1)}
    with pytest.raises(rankwh.InputError, match="Choose one with --surface"):
        means(model="A")


def test_items_are_counted_on_one_surface_and_named_by_title(site):
    rows = rankwh.drilldown(DAY, by="item", surface="search", config=site.config)
    found = [(row["segment"], row["title"], row["impressions"], row["clicks_per_impression"]) for row in rows]
    assert found == [("a", "Lamp", 40, 0), ("b", "Rug", 40, 1)]
    assert (
        "Of 2 items with enough users to test, the mean fell in a (Lamp), and rose in b (Rug) beyond chance."
        in rows.notes
    )
    printed = site.run("drilldown", "--date", DAY, "--by", "item", "--surface", "search").stdout
    assert ["segment", "title", "impressions"] in [line.split()[:3] for line in printed.splitlines()]


def test_the_worst_lists_are_those_of_one_surface(site):
    rows = rankwh.lists(DAY, surface="widget", config=site.config)
    assert [(row["request_id"], row["surface"], row["ndcg"]) for row in rows] == [
        ("w1", "widget", 0),
        ("w2", "widget", 1),
    ]


def test_explain_names_the_surface_the_device_the_titles_and_how_events_were_matched(site):
    rows = rankwh.explain(DAY, "w1", config=site.config)
    assert [row["title"] for row in rows] == ["Rug", None, "Lamp"]
    assert rows.notes[0] == f"Model A showed this on widget to ann (device phone) at {DAY} 10:00:00 UTC."
    assert rows.notes[1] == "ndcg@2 = 0.0000 / 3.0000 = 0.0000"
    assert rows.notes[-1] == "Matched at position 3: click by request id; purchase by user id."
    assert "on widget to device tablet at" in rankwh.explain(DAY, "w2", config=site.config).notes[0]


@pytest.mark.parametrize("where", ["user_id = 'ann'", "device_id = 'phone'"])
def test_a_report_on_one_person_does_not_name_them(site, tmp_path, where):
    report = rankwh.report(tmp_path / "report.html", surface="widget", where=where, config=site.config)
    assert where.split()[-1] not in words(report.read_text("utf-8"))


def test_without_surfaces_a_dimension_may_be_called_surface_and_an_attribute_title(project, no_catalog):
    rows = shown("r", "a", surface="home", title="Lamp", click=1)
    project.logs(rows, settings='dimensions = ["surface"]\nattributes = ["title"]').build()
    assert rankwh.lists(DAY, config=project.config)[0]["surface"] == "home"
    assert rankwh.explain(DAY, "r", config=project.config)[0]["attributes"] == "title Lamp"
    assert rankwh.drilldown(DAY, by="surface", config=project.config)[0]["segment"] == "home"
