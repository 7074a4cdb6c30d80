"""A team's own signals, attributes, grades and metrics."""

from math import log2

import pytest
from pytest import approx

import rankwh
from support.project import DAY, at, event, shown
from support.weeks import SharedBuild

pytestmark = pytest.mark.usefixtures("no_catalog")

SIGNALS = 'share = "any"\nreplay = "count"\ntip = "sum"\nrating = "max"'
WITH_SIGNALS = SharedBuild(signals=SIGNALS, **{"events.types": 'again = "replay"'})


def items(project, *columns):
    rows = project.query(f"select item_id, {', '.join(columns)} from request_items")
    return {row.pop("item_id"): tuple(row.values()) if len(columns) > 1 else row[columns[0]] for row in rows}


def figures(rows):
    return {row["metric"]: row["value"] for row in rows}


@WITH_SIGNALS.case(
    shown("r", "abcd"),
    [
        *(event("Share", "a", "r", at(9, second)) for second in (1, 2)),
        *(event("again", "a", "r", at(9, second)) for second in (1, 2, 3)),
        event("replay", "b", "r"),
        *(event("tip", item, "r", value=value) for item, value in [("a", 2), ("a", 0.5), ("b", -1)]),
        *(event("rating", item, "r", value=value) for item, value in [("a", 3), ("a", 5), ("c", 2)]),
    ],
)
def test_each_kind_of_signal_adds_up_in_its_own_way(case):
    columns = ("share", "replay", "tip", "rating")
    assert items(case, *columns) == {"a": (True, 3, 2.5, 5), "b": (False, 1, -1, None), "c": (False, 0, 0, 2)}
    assert [case.column(name)["r"] for name in columns] == [1, 4, 1.5, 7]
    assert case.column("ndcg") == {"r": 0}  # No signal earns a grade until a formula says so.


def test_an_impressions_row_may_carry_a_signal(project):
    rows = shown("r", "abc", click=0, shared="no", replay=0, tip=0, rating=0)
    rows[0] |= {"shared": "yes", "replay": 2, "tip": 1.5, "rating": 4}
    rows[1] |= {"click": 1}
    project.logs(rows, signals=SIGNALS, **{"impressions.columns": 'share = "shared"'}).build()
    assert items(project, "share", "replay", "tip", "rating") == {"a": (True, 2, 1.5, 4), "b": (False, 0, 0, 0)}


@WITH_SIGNALS.case(
    shown("clicked", "a", at(9), user_id="u") + shown("latest", "a", at(12), user_id="u"),
    [event("click", "a", "clicked"), event("share", "a", None, at(13), user_id="u")],
)
def test_a_signal_without_a_request_id_goes_to_the_clicked_impression(case):
    assert case.column("share") == {"clicked": 1, "latest": 0}


def test_the_formula_grades_by_signals_and_attributes(project):
    project.write("items.csv", "item_id,duration,brand\na,100,acme\nb,100,acme\nc,20,zed\nd,,\ne,1,zed\n")
    rows = shown("r", "abcde")
    rows[1]["duration"] = 10  # The impression's own row goes before the catalogue.
    events = [event("watch", item, "r", value=seconds) for item, seconds in zip("abcd", [40, 9, 20, 8], strict=True)]
    formula = "case when dislike then 0 when seconds >= 0.9 * duration then 3 else default_grade end"
    settings = {"signals": 'dislike = "any"', "grades": f'formula = "{formula}"', "items": 'path = "items.csv"'}
    project.logs(rows, [*events, event("dislike", "c", "r")], 'attributes = ["duration", "brand"]', **settings).build()

    assert items(project, "duration", "brand", "default_grade", "grade") == {
        "a": (100, "acme", 2, 2),
        "b": (10, "acme", 1, 3),
        "c": (20, "zed", 1, 0),
        "d": (None, None, 1, 1),
    }
    assert project.column("dcg_at_10")["r"] == approx(2 + 3 / log2(3) + 1 / log2(5))
    brands = "select value, sum(impressions) as n from daily_attribute_exposure where attribute = 'brand' group by 1"
    assert {row["value"]: row["n"] for row in project.query(brands)} == {"acme": 2, "zed": 2, None: 1}
    explained = rankwh.explain(DAY, "r", config=project.config)[2]
    assert (explained["signals"], explained["attributes"]) == ("20 s, dislike", "duration 20, brand zed")


FORMULAS = {
    "5": [5, 5],  # An item that nothing happened to is not asked.
    "like": [1, 0],
    "case when LIKE then 2 when brand like 'z%' then 1 end": [2, 1],
    "2 * like + (coalesce(seconds, 0) > 5) + clicked": [2, 2],
    "seconds / duration": [0, 0],  # Unknown seconds, and a duration of 0.
    "case when seconds >= duration then 3 else 1 end": [1, 3],
    "case when is_ad then 0 else 2 end": [0, 2],
    "duration": [7, 0],
    "least(3, 1 + least(seconds, 20) / 10)": [0, 2],  # A cap is no grade for unknown seconds.
    "case when price = list_price then 1 when brand <> price then 2 end": [1, 2],
    "case when replay then 4 end": [4, 0],
}


def test_a_formula_is_read_as_people_write_it(project):
    """One build tries them all: each has a request of its own, whose attribute `nth` chooses it."""
    rows, events = [], []
    for nth in range(len(FORMULAS)):
        rows += shown(nth, "a", nth=nth, duration=7, is_ad="yes", brand="acme", price="10", list_price="10.00")
        rows += shown(nth, "bc", start=2, nth=nth, duration=0, brand="zed", price="1")
        events += [event(kind, "a", nth) for kind in ("like", "replay")]
        events += [event("click", "b", nth), event("dwell", "b", nth, value=10)]
    formula = f"case nth {' '.join(f'when {nth} then {each}' for nth, each in enumerate(FORMULAS))} end"
    sections = {"signals": 'like = "any"\nreplay = "count"', "grades": f'formula = "{formula}"'}
    attributes = 'attributes = ["nth", "duration", "is_ad", "brand", "price", "list_price"]'
    project.logs(rows, events, attributes, **sections).build()
    found = project.query("select list(grade order by item_id) as grades from request_items group by nth order by nth")
    assert dict(zip(FORMULAS, (row["grades"] for row in found), strict=True)) == FORMULAS


def test_a_metric_is_a_ratio_of_sums_in_every_table(project):
    impressions = shown("r", "abc", shelf="x") + shown("s", "a", shelf="x") + shown("t", "a", shelf="y")
    events = [event("share", item, "r") for item in "ab"] + [event("click", "a", name) for name in "rs"]
    impressions = [row | {"member": row["request_id"] == "r"} for row in impressions]
    metrics = {
        "metrics.members": 'numerator = "member"',
        "metrics.share_rate": 'numerator = "share > 0"',
        "metrics.shares_per_click": 'numerator = "share"\ndenominator = "clicks"',
        "metrics.on_x": "numerator = \"case when shelf = 'x' then ctr end\"",
    }
    built = project.logs(
        impressions, events, 'dimensions = ["shelf", "member"]', signals='share = "any"', **metrics
    ).build()

    expected = {"members": 1 / 3, "share_rate": 1 / 3, "shares_per_click": 2 / 2, "on_x": (1 / 3 + 1) / 2}
    assert {name: figures(built)[name] for name in expected} == approx(expected)
    assert project.column("shares_per_click") == {"r": 2, "s": 0, "t": None}
    segments = project.query(
        "select segment, value from daily_segment_metrics where (dimension, metric) = ('shelf', 'share_rate')"
    )
    assert {row["segment"]: row["value"] for row in segments} == {"x": 0.5, "y": 0}


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"grades": 'formula = "case when shar then 3 end"'}, ["formula under [grades]", "'share'", "default_grade"]),
        ({"metrics.m": 'numerator = "clickz"'}, ["numerator under [metrics.m]", "Did you mean 'clicks'", "shown"]),
        ({"metrics.m": 'numerator = "1"\ndenominator = "sum(shown)"'}, ["denominator under [metrics.m]", "one row"]),
        ({"metrics.m": 'numerator = "model"\ndenominator = "1 +"'}, ["denominator under [metrics.m]", "not valid SQL"]),
        ({"metrics.m": 'numerator = "upper(model)"'}, ["[metrics.m]", "must give a number"]),
        ({"metrics.m": 'numerator = "no_such(shown)"'}, ["[metrics.m]", "no_such"]),
        ({"metrics.m": 'numerator = "1; drop table x"'}, ["[metrics.m]", "exactly one"]),
        ({"metrics.m": 'numerator = "model::integer"'}, ["cannot compute [metrics.m]", "default"]),
        ({"metrics.m": 'numerator = "exp(1000 * shown)"'}, ["[metrics.m]", "request 'r'"]),
        ({"metrics.m": 'denominator = "shown"'}, ["[metrics.m] has no numerator"]),
        ({"metrics.m": 'numerator = "1"\nbeter = "lower"'}, ["Did you mean 'better'"]),
        ({"metrics.ctr": 'numerator = "1"'}, ["'ctr' cannot be a metric"]),
        ({"grades": 'formula = "1000 * share"'}, ["gives 1000", "item 'a'", "at most 500"]),
        ({"events.types": 'tap = "shares"'}, ["events.types.tap", "Did you mean 'share'"]),
        ({"signals": 'share = "all"'}, ["signals.share", "'any'"]),
        ({"signals": 'click = "count"'}, ["'click' cannot be a signal"]),
        ({"signals": '"a b" = "any"'}, ["'a b' cannot name a signal"]),
        ({"settings": 'attributes = ["colour"]'}, ["'colour' is listed in attributes", "impressions.csv"]),
    ],
)
def test_a_bad_definition_names_itself_and_the_remedy(project, sections, words):
    project.logs(shown("r", "a"), [event("share", "a", "r")], **{"signals": 'share = "any"'} | sections)
    result = project.run("metrics", "--date", DAY)
    assert result.exit_code == 2 and not project.warehouse.exists()
    assert [word for word in words if word not in result.stderr] == []


def test_a_new_signal_or_metric_leaves_earlier_days_comparable_and_a_formula_does_not(project):
    before = rankwh.load_settings(project.shop().config).fingerprint
    added = project.config.read_text() + '\n[signals]\nshare = "any"\n[metrics.m]\nnumerator = "share"\n'
    assert rankwh.load_settings(project.settings(added).config).fingerprint == before
    graded = rankwh.load_settings(project.settings(added + '[grades]\nformula = "share"').config).fingerprint
    counted = project.config.read_text().replace('"any"', '"count"')
    assert len({before, graded, rankwh.load_settings(project.settings(counted).config).fingerprint}) == 3


def test_a_metric_that_is_redefined_alone_has_other_rules_and_is_not_compared_with_its_old_self(project):
    rows = [row for day in range(3) for row in shown(f"r{day}", "ab", at(24 * day), click=1)]
    for day, denominator in {DAY: "shown", "2023-07-16": " shown", "2023-07-17": "2 * shown"}.items():
        project.logs(rows, **{"metrics.mine": f'numerator = "clicks"\ndenominator = "{denominator}"'}).build(day)
    first, same, other = project.query("select rules from daily_metrics where metric = 'mine' order by dt")
    assert first == same != other
    built_in = "select rules from daily_metrics where metric <> 'mine' union select rules from runs"
    assert len(project.query(built_in)) == 1

    result = project.run("drilldown", "--date", "2023-07-17", "--metric", "mine")
    assert "nothing to compare it with" in result.stdout and f"rankwh metrics --date {DAY}" in result.stdout
