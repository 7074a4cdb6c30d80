"""Several surfaces in one warehouse: one attribution, and then figures that never mix two."""

import json
import math

import pytest
from pytest import approx

import rankwh
from rankwh.selection.selection import Selection
from support.project import DAY, Project, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")
SURFACES = """
[surfaces.similar]
k = 2
bias = { exponent = 1 }
alerts = { webhook = "https://example.invalid/secret" }

[surfaces.search]
experiment = { shares = { A = 1, B = 3 } }

[experiment]
detect = 0.2
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    """Ann clicks c in search, then clicks it in a widget, and buys it once. Model A serves both places."""
    impressions = [
        *shown("s1", "abc", at(9), surface="search", model="A", user_id="ann", device_id="d1"),
        *shown("s2", "abd", at(9), surface="search", model="B", user_id="bo", device_id="d2"),
        *shown("w1", "xyc", at(10), surface="similar", model="A", user_id="ann", device_id="d1"),
        *shown("w2", "xy", at(10), surface="similar", model="A", user_id=None, device_id="d3"),
        *shown("h1", "az", at(11), surface="home", model="feed", user_id="bo", device_id="d2"),
    ]
    events = [
        event("click", "c", "s1", at(9, 10)),
        event("click", "c", "w1", at(10, 10)),
        event("purchase", "c", None, at(12), user_id="ann", value=30),
    ]
    project = Project(tmp_path_factory.mktemp("site"))
    project.write("items.csv", [{"item_id": item, "title": f"The {item}"} for item in "abcdx"])
    project.logs(impressions, events, SURFACES, items='path = "items.csv"').build()
    return project


def test_an_order_is_credited_once_over_all_surfaces(site):
    rows = site.query("select surface, model, numerator from daily_metrics where metric = 'revenue'")
    assert {(row["surface"], row["model"]): row["numerator"] for row in rows} == {
        ("search", "A"): 0,
        ("search", "B"): 0,
        ("similar", "A"): 30,
        ("home", "feed"): 0,
    }


def test_each_surface_has_its_own_cutoff(site):
    ndcg = site.column("ndcg")
    assert (ndcg["s1"], ndcg["w1"]) == (approx(1 / math.log2(4)), 0)


@pytest.mark.parametrize("table", ["daily_positions", "daily_item_exposure", "daily_exposure"])
def test_the_tables_by_model_keep_the_surfaces_apart(site, table):
    rows = site.query(f"select surface, sum(impressions) as total from {table} where model = 'A' group by all")
    assert {row["surface"]: row["total"] for row in rows} == {"search": 3, "similar": 5}


def test_a_small_surface_does_not_cut_the_sample_of_a_larger_one(site):
    rows = site.query("select sampled_impressions from daily_exposure where surface = 'similar'")
    assert rows == [{"sampled_impressions": 5}]


def test_the_reference_verifies_every_surface_and_no_webhook_is_stored(site):
    assert [(row["compared"], row["differences"]) for row in rankwh.verify(DAY, config=site.config)] == [(5, 0)]
    assert "secret" not in json.dumps(site.table("runs"), default=str)


def test_a_surface_has_its_own_settings_and_takes_the_rest_from_the_top(site):
    similar, search, home = Selection.open(site.config).each_surface()
    assert [each.ndcg for each in (similar, search, home)] == ["ndcg@2", "ndcg@10", "ndcg@10"]
    assert "ndcg@2" not in [measure.name for each in (search, home) for measure in each.measures]
    assert (similar.settings.bias.exponent, search.settings.bias.exponent) == (1, None)
    assert (search.settings.experiment.split("A", "B"), search.settings.experiment.detect) == (0.75, 0.2)
    assert similar.settings.fingerprint == search.settings.fingerprint == site.table("runs")[0]["rules"]


@pytest.mark.parametrize(("where", "requests"), [(None, {"w1", "w2"}), ("model = 'A' and user_id = 'ann'", {"w1"})])
def test_every_view_of_a_selection_holds_one_surface(site, where, requests):
    selection = Selection.open(site.config).on("Similar").meeting(where)
    tables = ["recommendation_metrics", "shown_items", "daily_metrics", "daily_positions"]
    with selection.connect(*tables) as engine:
        for table in tables[:2]:
            assert {row["request_id"] for row in engine.rows(f"from {table}")} == requests
        assert engine.execute("select distinct surface, requests from daily_metrics") == [("similar", len(requests))]
        assert engine.value("select sum(impressions) from daily_positions") == 1 + 2 * len(requests)


def test_the_models_tell_the_surface_where_they_can(site):
    selection = Selection.open(site.config)
    assert selection.on(None, ["A", "B"]).surface == "search"
    with pytest.raises(rankwh.InputError, match=r"Choose one with --surface: similar.*search"):
        selection.on(None, ["A"])
    with pytest.raises(rankwh.InputError, match="'B' serves search; 'feed' serves home"):
        selection.on(None, ["B", "feed"])
    with pytest.raises(rankwh.InputError, match="Did you mean 'search'"):
        selection.on("serch")


def test_a_default_surface_settles_only_what_the_models_leave_open(site):
    settings = rankwh.load_settings(site.config).model_copy(update={"default_surface": "search"})
    chosen = [Selection.open(settings).on(*asked).surface for asked in [(None,), (None, ["feed"]), ("similar",)]]
    assert chosen == ["search", "home", "similar"]


def test_the_unit_is_the_id_that_more_of_a_surfaces_requests_have(site):
    similar, search, _ = Selection.open(site.config).each_surface()
    assert (similar.unit, search.unit) == ("device_id", "user_id")
    with similar.connect("recommendation_metrics") as engine:
        assert sorted(engine.execute("select user_id from recommendation_metrics")) == [("d1",), ("d3",)]


def test_items_keep_their_titles(site):
    assert Selection.open(site.config).titles("az") == {"a": "The a"}


def test_a_formula_may_read_the_surface_and_the_dimensions(project):
    places = [("search", "web"), ("feed", "web"), ("feed", "ios")]
    impressions = [
        row for n, (s, p) in enumerate(places) for row in shown(f"r{n}", "a", surface=s, Platform=p, click=1)
    ]
    formula = "formula = \"default_grade * case when surface = 'feed' then 2 else 1 end + (platform = 'ios')::int\""
    project.logs(impressions, settings='dimensions = ["Platform"]\n[surfaces]', grades=formula).build()
    assert project.column("dcg_at_10") == {"r0": 1, "r1": 2, "r2": 3}


def test_a_request_with_no_surface_or_two_is_on_neither(project):
    impressions = [*shown("r1", "a", surface="x"), *shown("r1", "b", start=2, surface="y"), *shown("r2", "a")]
    project.logs(impressions, [event("click", "a", "r1")], "[surfaces.x]").build()
    assert project.column("surface") == {"r1": "(mixed)", "r2": "(none)"}


def test_revenue_is_converted_at_each_currencys_rate(project):
    impressions = [*shown("r1", "a", purchase=1, revenue=1000, currency="jpy"), *shown("r2", "a"), *shown("r3", "a")]
    events = [
        event("purchase", "a", "r2", value=2000, currency="JPY"),
        event("dwell", "a", "r2", value=40, currency="JPY"),
        event("purchase", "a", "r3", value=7, currency="USD"),
    ]
    project.logs(impressions, events, currencies="JPY = 0.0067\nusd = 1").build()
    assert project.column("revenue") == approx({"r1": 6.7, "r2": 13.4, "r3": 7})
    assert project.column("seconds")["r2"] == 40


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('dimensions = ["surface"]\n[surfaces.a]', "already split by surface, so take it off the list"),
        ("[surfaces.a]\nkk = 3", "unknown setting 'surfaces.a.kk'. Did you mean 'k'"),
        ("[surfaces.a]\nmax_rejected = 0.1", "It holds for the whole site"),
        ("[surfaces.a]\nbias = { shufled = 'r' }", "Did you mean 'shuffled'"),
        ("[surfaces]\nk = 3", r"below a line such as \[surfaces.search\]"),
    ],
)
def test_a_slip_in_the_settings_of_surfaces_names_its_remedy(project, settings, message):
    with pytest.raises(rankwh.InputError, match=message):
        project.logs(shown("r", "a", surface="a", click=1), settings=settings).build()


def test_a_time_zone_may_be_in_any_letter_case(project):
    project.logs(shown("r", "a", click=1), settings='timezone = "utc"')
    assert rankwh.load_settings(project.config).timezone == "UTC"
