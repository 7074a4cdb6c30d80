"""--where gives what the same command gives on logs that hold only those requests."""

import re
from datetime import date, timedelta

import numpy as np
import pytest

import rankwh
from support.project import DAY, Project, at, nearly

pytestmark = pytest.mark.usefixtures("no_catalog")

LAST = date.fromisoformat(DAY) + timedelta(days=3)
WHERE = "Country = 'DE'"
SETTINGS = 'dimensions = ["country", "page"]\nattributes = ["stars", "team"]\nmeasures = ["ndcg@10", "ctr", "revenue"]'


def simulated():
    """Users keep their country and model. Only the Germans like model b, and only they look far down."""
    draw, rows = np.random.default_rng(1), []
    for request, user in enumerate(draw.integers(0, 900, 3_600).tolist()):
        country, model = ["DE", "FR"][user % 2], ["a", "b", "random"][user // 2 % 3]
        facts = {"request_id": request, "user_id": user, "country": country, "model": model, "query": f"q{request % 3}"}
        facts |= {"ts": at(24 * (request % 4) + 9, request), "page": "xy"[request % 5 % 2]}
        appeal = 0.6 if (country, model) == ("DE", "b") else 0.35
        for position, item in enumerate(draw.permutation(3).tolist(), 1):
            click = draw.random() < appeal / position ** (0.3 if country == "DE" else 1.5)
            own = {"item_id": f"i{item}", "position": position, "stars": item, "team": "st"[draw.integers(2)]}
            rows.append(facts | own | {"click": int(click), "revenue": 10 * int(click and item == 0)})
    return rows


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    rows, sections = simulated(), {"bias": 'shuffled = "random"', "experiment": "retention_days = 1"}
    whole, part = (Project(tmp_path_factory.mktemp("where")) for _ in range(2))
    whole.logs(rows, settings=SETTINGS, **sections).build(DAY, LAST)
    part.logs([row for row in rows if row["country"] == "DE"], settings=SETTINGS, **sections).build(DAY, LAST)
    return whole, part


COMMANDS = [
    (rankwh.compare, {"a": "a", "b": "b", "by": "page"}),
    (rankwh.compare, {"a": "s", "b": "t", "interleaved": "team"}),
    (rankwh.correlate, {}),
    (rankwh.bias, {}),
    (rankwh.replay, {"score": "stars"}),
    (rankwh.judgments, {}),
    (rankwh.judgments, {"lists": True}),
]


@pytest.mark.parametrize(("command", "options"), [*COMMANDS, (rankwh.drilldown, {"by": "page"}), (rankwh.lists, {})])
def test_a_command_gives_what_it_gives_on_those_requests_alone(shops, command, options):
    whole, part = shops
    chosen = command(date=DAY, to=LAST, where=WHERE, config=whole.config, **options)
    assert chosen and chosen == nearly(command(date=DAY, to=LAST, config=part.config, **options))


def test_a_model_that_helps_in_one_country_wins_only_there(shops):
    def verdict(country):
        result = shops[0].run("compare", "a", "b", "--date", DAY, "--to", LAST, "--where", f"country = '{country}'")
        return result.stdout.splitlines()[0]

    assert "b is better than a" in verdict("DE") and "No clear difference" in verdict("FR")


def test_the_report_is_that_of_those_requests_alone(shops):
    def sections(project, **options):
        page = rankwh.report(project.folder / "report.html", DAY, LAST, config=project.config, **options).read_text()
        return page, dict(re.findall(r'(?s)<section id="(\w+)"(.*?)</section>', page))

    (page, chosen), (_, alone) = sections(shops[0], where=WHERE), sections(shops[1])
    # Exposure and the counts of rows describe whole days.
    same = alone.keys() - {"exposure", "quality"}
    assert len(same) >= 9 and [name for name in same if chosen[name] != alone[name]] == []
    assert "where <code>Country = &#39;DE&#39;</code>" in page
    assert "8642" not in sections(shops[0], where="user_id <> '8642' and country = 'DE'")[0].split("<main>")[0]


def test_a_user_who_comes_back_for_something_else_is_retained(shops):
    def retention(where):
        rows = rankwh.compare("a", "b", DAY, where=where, config=shops[0].config)
        return next(row["a"] for row in rows if row["metric"] == "retention@1")

    assert retention(f"dt = '{DAY}'") == retention(None) > 0.5


@pytest.mark.parametrize("where", ["clicks > 0", "ndcg < 1 and country = 'DE'", "shown > 0", "revenue is null"])
@pytest.mark.parametrize(("command", "options"), [*COMMANDS[::2], (rankwh.report, {"out": "never.html"})])
def test_a_filter_on_an_outcome_is_refused(shops, command, options, where):
    with pytest.raises(rankwh.InputError, match=f"reads '{where.split()[0]}', which depends on the list"):
        command(date=DAY, where=where, config=shops[0].config, **options)


@pytest.mark.parametrize(("command", "options"), [*COMMANDS[::3], (rankwh.report, {"out": "never.html"})])
@pytest.mark.parametrize("where", ["country = 'de'", "cast(query as integer) > 0"])
def test_a_condition_that_nothing_meets_or_that_fails_is_named(shops, command, options, where):
    with pytest.raises(rankwh.InputError, match="--where"):
        command(date=DAY, where=where, config=shops[0].config, **options)


def test_a_day_built_before_the_dimension_needs_a_rebuild(project):
    rows = simulated()[:300]
    project.logs(rows).build()
    project.logs(rows, settings='dimensions = ["country"]').build(LAST)
    with pytest.raises(rankwh.InputError, match=f"Not built: country on {DAY}"):
        rankwh.compare("a", "b", DAY, LAST, where=WHERE, config=project.config)


def test_a_missing_dimension_is_no_number_and_a_time_with_a_zone_is_that_instant(project):
    rows = [{"request_id": n, "ts": f"{DAY} 0{n}:00:00+09:00", "age": age} for n, age in enumerate([20, 40, None])]
    metric = {"metrics.age_of_user": 'numerator = "age + 0"'}
    settings = 'timezone = "Asia/Tokyo"\ndimensions = ["age"]'
    built = project.logs([row | {"item_id": "a", "position": 1, "click": 1} for row in rows], None, settings, **metric)
    assert [row["value"] for row in built.build() if row["metric"] == "age_of_user"] == [30]

    def chosen(where):
        return [row["request_id"] for row in rankwh.lists(DAY, where=where, config=project.config)]

    assert (chosen("age > 30"), chosen("age = '(none)'")) == (["1"], ["2"])
    assert chosen("(Age) is null") == chosen("coalesce(age, 'unknown') = 'unknown'") == ["2"]
    assert sorted(chosen("age is not null")) == ["0", "1"]
    assert chosen(f"ts < timestamptz '{DAY} 00:30:00+09:00'") == ["0"]


@pytest.mark.parametrize("where", ["random() < 0.5", "uuid() is null", "ts < now()"])
def test_a_condition_must_choose_the_same_requests_each_time_it_is_read(shops, where):
    with pytest.raises(rankwh.InputError, match="--where cannot use"):
        rankwh.bias(DAY, where=where, config=shops[0].config)
