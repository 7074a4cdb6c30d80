"""The reference notices broken SQL, and `verify` notices what changed after publishing."""

import random
import shutil
import tarfile
from collections import defaultdict
from dataclasses import replace
from functools import cache

import duckdb
import pytest

import rankwh
from rankwh.daily.verification import requests
from rankwh.daily.verification.findings import Findings
from rankwh.package import rendering
from rankwh.reference import attribution, measures
from rankwh.results.errors import CheckFailed, InputError
from rankwh.warehouse import Warehouse
from support.places import FIXTURES
from support.project import DAY, Project, at, event, shown
from support.samples import shrink_the_sample
from support.tangled import FIRST_DAY, ITEMS, LAST_DAY, tangled

pytestmark = pytest.mark.usefixtures("no_catalog")

ATTRIBUTION, REQUESTS = (f"models/intermediate/{folder}/int_rankwh__" for folder in ("attribution", "requests"))
# A reference that reads the product's own staging sees neither of these.
HIDDEN_BREAKAGES = [
    ("models/staging/stg_rankwh__impressions.sql", "{{ 1 - rankwh.setting(", "{{ 2 - rankwh.setting(", "request '"),
    (
        "macros/signals.sql",
        "is_among(rankwh.signals())",
        "is_among(rankwh.signals()[:3] + rankwh.signals()[4:])",
        "purchases",
    ),
]
BREAKAGES = [
    ("macros/gain.sql", "}} + 1))", "}} + 2))", "request '"),
    ("macros/gain.sql", "desc nulls last", "asc nulls last", "request 'graded'"),
    ("macros/grade.sql", ") > {{ scale.long_view_seconds", ") >= {{ scale.long_view_seconds", "request 'bounce'"),
    ("macros/measures/ap.sql", "' / position'", "' / (position + 1)'", "ap: SQL"),
    ("macros/measures/decayed_ap.sql", "* 3600", "* 60", "decayed_ap: SQL"),
    (
        "macros/measures/ctr.sql",
        "'clicks', 'denominator': 'shown'",
        "'2 * clicks', 'denominator': '2 * shown'",
        "of ctr",
    ),
    (
        ATTRIBUTION + "credits_by_user.sql",
        "case when was_clicked",
        "case when not was_clicked",
        "request 'clicked-first'",
    ),
    (REQUESTS + "late_pages.sql", "resumed_at <= until", "false", "request 'paged'"),
    ("macros/roll_up.sql", "nullif(denominator, 0)", "requests", "ctr of 'v1'"),
    ("models/marts/daily_exposure.sql", "2 * above", "above", "gini: SQL"),
]
# Each table, with a few rows lost or changed. A sample seldom has those rows, so the sums must tell.
DAMAGE = [
    ("recommendation_metrics", "select * from rows where request_id not like '%r7'"),
    ("request_items", "select * from rows where request_id not like '%r7'"),
    ("shown_items", "select * from rows where request_id not like '%r7'"),
    ("shown_items", "select * replace (upper(brand) as brand) from rows"),
    ("credited_events", "select * replace (value + (request_id like '%r7')::int as value) from rows"),
    ("credited_events", "select * from rows where false"),
    ("all_purchases", "select * replace (upper(user_id) as user_id) from rows"),
    ("all_purchases", "select * from rows union all select * from rows"),
    ("rejected_rows", "select * from rows where false"),
    ("daily_positions", "select * replace (impressions + position - 2 as impressions) from rows"),
    ("daily_positions", "select * replace (relevant * (position = 2)::int as relevant) from rows"),
    ("daily_item_exposure", "select * replace (impressions as sampled_impressions) from rows"),
    ("daily_attribute_exposure", "select * replace (upper(value) as value) from rows"),
    ("daily_quality_reasons", "select * from rows where outcome <> 'unattributed'"),
    ("daily_quality", "select * from rows where outcome <> 'repeated'"),
    ("daily_metrics", "select * from rows where metric <> 'rr'"),
    ("daily_segment_metrics", "select * from rows where segment <> 's7'"),
]
TEAM = """
dimensions = ["category"]
attributes = ["brand", "duration", "is_new"]
max_rejected = 1
measures = ["cart_rate", "zero_result_rate", "revenue", "weighted_ap", "decayed_ap", "bpref"]
signals = {share = "any", replay = "count", tip = "sum", rating = "max"}
grades.formula = '''case when is_new and brand > 'a' then 1.5 when share or seconds / duration > 0.5 then 3
    else default_grade + replay + rating end'''
metrics.tip_per_click = {numerator = "tip", denominator = "clicks"}
metrics.good_shares = {numerator = "share > 0 and ndcg > 0.3", denominator = "nullif(shown, 2)"}
"""


@pytest.fixture
def sql_folder(tmp_path_factory, monkeypatch):
    """A copy of the SQL, which rankwh then runs. It is always in one place, so only changed files are compiled anew."""
    folder = shutil.copytree(rendering.SQL_FOLDER, tmp_path_factory.getbasetemp() / "sql")
    monkeypatch.setattr(rendering, "SQL_FOLDER", folder)
    monkeypatch.setattr(rendering, "_files", cache(rendering._files.__wrapped__))
    yield folder
    shutil.rmtree(folder)


def busy_days(project, days=1):
    """Each has 300 requests of two models, with a row of every outcome, and shares no id with another."""
    impressions, events = [], []
    for day in range(days):
        ts, later = at(24 * day + 9), at(24 * day + 9, 60)
        for n in range(300):
            request, user = f"{day}/r{n}", f"{day}/u{n // 2}"
            impressions += shown(request, "abc", ts, user_id=user, model=f"v{n % 3 // 2}", shelf=f"s{n}", brand="x")
            events += [event("click", "a", request, later), event("purchase", "b", None, later, user_id=user, value=n)]
        impressions += [impressions[-1], *shown(None, "a", ts)]
        events.append(event("view", "a", request, later))
    settings = 'dimensions = ["shelf"]\nattributes = ["brand"]\nmax_rejected = 1\nmeasures = ["rr", "revenue"]'
    return project.logs(impressions, events, settings)


def assert_refused(project, message):
    result = project.run("metrics", "--date", DAY)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not project.warehouse.exists()


def change(file, right, wrong):
    assert right in file.read_text()
    file.write_text(file.read_text().replace(right, wrong))


@pytest.mark.parametrize(("file", "right", "wrong", "message"), HIDDEN_BREAKAGES + BREAKAGES)
def test_broken_sql_publishes_nothing_and_shows_the_difference(project, sql_folder, file, right, wrong, message):
    change(sql_folder / file, right, wrong)
    assert_refused(project.shop(), message)


@pytest.mark.parametrize(("file", "right", "wrong", "message"), HIDDEN_BREAKAGES)
def test_broken_sql_is_seen_on_a_day_larger_than_the_sample(
    project, sql_folder, small_sample, file, right, wrong, message
):
    change(sql_folder / file, right, wrong)
    assert_refused(busy_days(project), message)


def test_a_sound_day_larger_than_the_sample_is_published(project, small_sample):
    busy_days(project).build()
    assert 0 < project.table("runs")[0]["verified_requests"] < 60


def damage(patch, table, sql, day=DAY):
    """Pass one day's rows of a model through `sql`. The models that read it get those rows too."""
    sound = rendering.Package.model

    def model(package, name):
        found = sound(package, name)
        damaged = f"""with whole as (\n{found.sql}\n), rows as (from whole where dt = '{day}')
            from whole where dt <> '{day}' union all ({sql})"""
        return replace(found, sql=damaged) if name == table else found

    patch.setattr(rendering.Package, "model", model)


@pytest.fixture(scope="module")
def differences(tmp_path_factory, no_catalog):
    """What one build finds on each of its days. Each entry of DAMAGE has a day, and a sound day follows them."""
    days, found = [at(24 * nth).date() for nth in range(len(DAMAGE) + 1)], defaultdict(list)

    def note_all(findings):
        for day, text in findings.differences:
            found[day].append(text)
        return ""

    with pytest.MonkeyPatch.context() as patch:
        shrink_the_sample(patch)
        patch.setattr(Findings, "__str__", note_all)  # The message has only the first three.
        for day, (table, sql) in zip(days, DAMAGE, strict=False):
            damage(patch, table, sql, day)
        with pytest.raises(CheckFailed):
            busy_days(Project(tmp_path_factory.mktemp("damaged")), len(days)).build(DAY, days[-1])
    return [found[day] for day in days]


@pytest.mark.parametrize("nth", range(len(DAMAGE)), ids=[table for table, _ in DAMAGE])
def test_damage_to_any_table_is_seen_on_a_day_larger_than_the_sample(differences, nth):
    assert differences[nth] and not differences[-1]


def test_damage_to_the_exposure_is_seen_too(project, small_sample, monkeypatch):
    """It is verified only once the other tables have passed."""
    damage(monkeypatch, "daily_exposure", "select * replace (sampled_impressions + 1 as sampled_impressions) from rows")
    with pytest.raises(CheckFailed, match="between the SQL and the reference"):
        busy_days(project).build()


def with_team_signals(seed, **shape):
    """Tangled logs that also have the team's signals and attributes, refunds, empty lists and bad rows."""
    chance = random.Random(seed)
    impressions, events = tangled(seed, requests=240, **shape)
    amounts = [None, 0.0, 0.1, 0.2, -2.5, 7.0]
    for row in impressions:
        row |= {"brand": chance.choice([None, "a", "é"]), "query": chance.choice(["q", "q", "q", "q", "p", None])}
        if shape.get("with_outcomes"):
            row |= {"share": chance.random() < 0.1, "replay": chance.choice([0, 0, 0, 2, None])}
            row |= {name: chance.choice(amounts) for name in ("tip", "rating", "revenue") if chance.random() < 0.3}
        if chance.random() < 0.05:
            row |= chance.choice([{"item_id": None, "position": None}, {"item_id": None}, {"request_id": None}])
    for each in list(events):
        if chance.random() < 0.4:
            kind = chance.choice(["share", "Replay", "tip", "rating", "purchase", "dwell"])
            value = chance.choice([*amounts, 1e16])
            # A day is refused if more than a few of its purchases lack a value.
            events.append(each | {"event_type": kind, "value": 3.0 if (kind, value) == ("purchase", None) else value})
    return impressions, events


@pytest.mark.parametrize(
    ("shape", "has_events", "has_judgments"),
    [
        ({"with_event_ids": True}, True, False),
        ({"with_outcomes": True, "with_request_ids": True}, True, True),
        ({"with_outcomes": True}, False, False),
    ],
)
def test_the_two_sides_agree_on_a_teams_own_rules(project, monkeypatch, shape, has_events, has_judgments):
    impressions, events = with_team_signals(len(shape) + 2 * has_events, **shape)
    project.write(
        "items.csv", [{"item_id": i, "duration": 10 * n, "is_new": n > 5} for n, i in enumerate(ITEMS[1:] * 2)]
    )
    project.write("judgments.csv", [{"query": "q", "item_id": i, "grade": n} for n, i in enumerate("abfz")])
    sections = {"items": 'path = "items.csv"'} | ({"judgments": 'path = "judgments.csv"'} if has_judgments else {})
    project.logs(impressions, events if has_events else None, TEAM, **sections).build(FIRST_DAY, LAST_DAY)

    [runs] = project.query("select sum(requests) as built, sum(verified_requests) as verified from runs")
    assert runs["verified"] == runs["built"] > 150

    shrink_the_sample(monkeypatch)
    sampled = rankwh.verify("2023-07-15", "2023-07-16", config=project.config)
    assert [row["differences"] for row in sampled] == [0, 0]
    assert 0 < sum(row["compared"] for row in sampled) < sum(row["requests"] for row in sampled)


def test_a_measure_over_counts_is_one_sql_file_and_one_function(project, sql_folder, monkeypatch):
    (sql_folder / "macros/measures/buy_through.sql").write_text(
        "{% macro buy_through() %}{{ return({'numerator': 'purchases', 'denominator': 'clicks'}) }}{% endmacro %}\n"
        "{% macro about_buy_through() %}{{ return({'text': 'x', 'cutoff': false, 'logs_only': true}) }}{% endmacro %}"
    )
    project.logs(shown("r", "ab", click=1, purchase=1) + shown("s", "abc", click=1), None, 'measures = ["buy_through"]')
    with pytest.raises(InputError, match=r"buy_through cannot be verified. Add .* \(numerator, denominator\)"):
        project.build()

    monkeypatch.setattr(measures, "buy_through", lambda row: (row["purchases"], row["clicks"]), raising=False)
    assert {row["metric"]: row["value"] for row in project.build()}["buy_through"] == 2 / 5


def test_a_threshold_in_a_teams_metric_does_not_magnify_rounding(project, monkeypatch):
    exact = measures.rr
    monkeypatch.setattr(measures, "rr", lambda shown, positions: exact(shown, positions=positions) - 1e-15)
    project.logs(shown("r", "ab"), [event("click", "b", "r")], 'metrics.top_two.numerator = "rr >= 0.5"').build()
    assert project.column("top_two") == {"r": 1}


def one_users_day(project, count):
    impressions = [row for n in range(count) for row in shown(f"r{n}", "a", at(1, n), user_id="bot")]
    return project.logs(impressions, [event("cart", "a", ts=at(1, n), user_id="bot") for n in range(count)])


def test_the_work_for_one_user_grows_no_faster_than_their_requests(project, monkeypatch):
    looks = []
    clicked_at = property(lambda shown: looks.append(1) or at(99), lambda shown, ts: None)
    monkeypatch.setattr(attribution.Impression, "clicked_at", clicked_at)
    one_users_day(project, 500).build()
    assert 500 <= len(looks) <= 2 * 500


def test_a_user_with_too_many_rows_does_not_swell_the_sample(project, small_sample, monkeypatch):
    monkeypatch.setattr(requests, "MOST_ROWS", 100)
    one_users_day(project, 400).build()
    assert 0 < project.table("runs")[0]["verified_requests"] < 50
    assert rankwh.verify(DAY, everything=True, config=project.config)[0]["compared"] == 400


def test_a_day_from_before_request_items_is_held_to_what_it_has(project):
    with tarfile.open(FIXTURES / "warehouse-format-1.tar.gz") as archive:
        archive.extractall(project.shop().folder, filter="data")
    [day] = rankwh.verify(DAY, config=project.config)
    assert (day["differences"], day["compared"]) == (0, day["requests"])

    change(project.folder / "events.csv", "purchase,199", "purchase,200")
    assert "revenue: SQL 199.0, reference 200.0" in project.run("verify", "--date", DAY).stdout


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop")).shop()
    project.build()
    return project


@pytest.mark.usefixtures("shop")
def test_verify_agrees_and_then_sees_a_changed_log(project):
    assert project.run("verify", "--date", DAY, "--all").exit_code == 0

    log = project.folder / "events.csv"
    log.write_text(log.read_text().replace("purchase,199", "purchase,200"))
    result = project.run("verify", "--date", DAY)
    assert result.exit_code == 1
    assert "request 'graded'" in result.stdout and "revenue: SQL 199.0, reference 200.0" in result.stdout


@pytest.mark.parametrize(("table", "column"), [("recommendation_metrics", "ndcg"), ("daily_metrics", "numerator")])
@pytest.mark.usefixtures("shop")
def test_verify_sees_a_changed_table(project, monkeypatch, table, column):
    [file] = project.warehouse.glob(f"data/{table}/dt={DAY}/*/*.parquet")
    changed, files = project.folder / "changed.parquet", Warehouse.files
    monkeypatch.setattr(Warehouse, "files", lambda *which: [changed if f == file else f for f in files(*which)])
    with duckdb.connect() as connection:
        connection.execute(f"create table t as from read_parquet('{file}', hive_partitioning = false)")
        connection.execute(f"update t set {column} = {column} + 1e-6; copy t to '{changed}'")
    assert rankwh.verify(DAY, config=project.config)[0]["differences"] > 0


def test_a_large_day_is_sampled_by_whole_users_and_a_quiet_day_is_not_missed(project):
    impressions = [row for n in range(4000) for row in shown(f"r{n}", "a", user_id=f"u{n // 4}")]
    impressions += shown("quiet", "a", at(33), user_id="v")
    project.logs(impressions, [event("click", "a", user_id="u0"), event("click", "a", "quiet", at(33))])
    project.build(DAY, "2023-07-16")

    busy, quiet = (row["verified_requests"] for row in project.query("from runs order by dt"))
    assert 500 < busy < 2000 and busy % 4 == 0
    assert quiet == 1


def test_verify_allows_for_a_measure_or_dimension_added_since(project):
    project.logs(shown("r", "ab", click=1, shelf="x")).build()
    project.settings(
        'dimensions = ["shelf"]\nmeasures = ["hit@1"]\nmetrics.own.numerator = "clicks"\n' + project.config.read_text()
    )
    assert rankwh.verify(DAY, config=project.config)[0]["differences"] == 0


def test_the_sample_knows_the_items_of_its_requests_anonymous_rows(project):
    impressions, items = [], [{"item_id": "new", "published_at": at(0)}]
    for n in range(3000):
        impressions += shown(f"r{n}", [f"old{n}"], click=1) + shown(f"r{n}", ["new"], start=2, user_id=f"u{n}", click=1)
        items.append({"item_id": f"old{n}", "published_at": at(-24)})
    project.write("items.csv", items)
    project.logs(impressions, items='path = "items.csv"').build()

    # The weights are 1/2 and then 1; the best order has them the other way round.
    assert project.column("decayed_ap")["r0"] == pytest.approx((0.5 / 1 + 1.5 / 2) / (1 / 1 + 1.5 / 2))
    assert project.table("runs")[0]["verified_requests"] < 3000


def test_verify_allows_for_forgotten_users_and_pruned_days(project):
    impressions = shown("early", "ab", at(-5), user_id="bob", query="hat", click=1)
    for user, query in [("anna42", "shoes"), ("anna42", "my name"), ("bob", "shoes")]:
        impressions += shown(f"{user} {query}", "ac", user_id=user, query=query, click=1)
    project.logs(impressions, None, 'dimensions = ["query"]').build("2023-07-14", DAY)
    rankwh.forget("anna42", config=project.config)
    rankwh.prune(DAY, config=project.config)
    assert rankwh.verify(DAY, config=project.config).notes == ["The NumPy reference agrees."]

    change(project.folder / "impressions.csv", "bob shoes,c", "bob shoes,d")
    assert "request 'bob shoes'" in project.run("verify", "--date", DAY).stdout
