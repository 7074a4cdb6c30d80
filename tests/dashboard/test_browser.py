"""The pages in Chromium, at the widths of a phone and a desktop, followed link by link, and a chart in Firefox."""

import random
import re
from contextlib import contextmanager

import pytest

import rankwh
from support.manual import example
from support.places import public_data
from support.project import DAY, Project, at, shown
from support.traffic import serving

pytestmark = pytest.mark.usefixtures("no_catalog")

MARKUP = '<img src="x" onerror="alert(1)"></svg><script>alert(2)</script>'
SHELVES = [MARKUP, "电子产品", r"$5 to $\frac{9", "long" * 40]
MODELS = ["旧模型", "<b>new</b>" + "_with_a_long_name" * 3]
BRAND = "A&B 100%"
DAYS = 10
PHONE, DESKTOP = 360, 1280
TOO_WIDE = "all => all.filter(it => it.scrollWidth > it.clientWidth + 1).map(it => it.outerHTML.slice(0, 200))"
FAULTS = f"""() => {{
    const all = selector => [...document.querySelectorAll(selector)], ids = all('[id]').map(it => it.id)
    return [
        ...({TOO_WIDE})(all('html, .card, th, td')),
        ...all('img, script, u, bdi :not(wbr), .refusal').map(it => it.outerHTML),
        ...document.body.innerText.match(/\\b(nan|None|inf)\\b|`/g) ?? [],
        ...(new Set(ids).size < ids.length ? ['an id is used twice'] : []),
        ...all("a[href^='#']").map(it => it.hash.slice(1)).filter(id => !ids.includes(id)),
    ]
}}"""
# Scrolls a chart's top off the screen, where a tip above it would be lost, and gives a point of its first day.
UNDER_THE_EDGE = """const box = document.querySelector('#trends .stops input').getBoundingClientRect();
    scrollBy(0, box.top + 20); return [box.left + 2, 100]"""
RIGHT_ARROW = "\ue014"  # WebDriver's code for the key


def requests():
    """Three hundred users a day, with lists of three. On the last day, few click on the first shelf."""
    draw = random.Random(1)
    for day in range(DAYS):
        for user in draw.sample(range(900), 300):
            shelf = draw.choice(SHELVES)
            rate = 0.15 if (day, shelf) == (DAYS - 1, MARKUP) else 0.6
            columns = {"user_id": user, "model": MODELS[user % 2], "货架": shelf, "query": f"{shelf}?&q='1'"}
            items = [f"<i>{item}</i>" for item in draw.sample(range(30), 3)]
            for row in shown(f"<u>{day}-{user}", items, at(24 * (day - DAYS + 1) + 9), **columns):
                clicks = draw.random() < rate
                yield row | {"click": clicks, "revenue": 12_000_000 * (clicks and draw.random() < 0.2)}


@pytest.fixture(scope="module")
def odd(tmp_path_factory, no_catalog):
    """Logs whose names are markup, Chinese, maths and very long."""
    project = Project(tmp_path_factory.mktemp("odd names"))
    project.write(
        "items.csv", [{"item_id": f"<i>{n}</i>", "title": f"<b>Lamp</b> {n}", "brand": BRAND} for n in range(30)]
    )
    sections = {"alerts": "min_requests = 10", "experiment": "retention_days = 2", "items": 'path = "items.csv"'}
    project.logs(list(requests()), settings='dimensions = ["货架"]\nattributes = ["brand"]', **sections).build(
        "2023-07-06", DAY
    )
    return project


@contextmanager
def visiting(browser, url, width=PHONE):
    """A tab that may fetch nothing but the pages that it goes to, and may run, log and ask nothing."""
    tab, events = browser.new_page(has_touch=True, viewport={"width": width, "height": 800}), []
    tab.set_default_timeout(90_000)
    tab.on(
        "request", lambda each: (each.is_navigation_request() and each.url.startswith(url)) or events.append(each.url)
    )
    for kind in ("console", "pageerror", "dialog"):
        tab.on(kind, lambda each: events.append(str(each)))
    tab.goto(url)
    look_over(tab)
    yield tab
    tab.close()
    assert events == []


def look_over(tab):
    """It ends at the width that it began with, so a test follows its links at the width that it sets."""
    for _ in range(2):
        tab.set_viewport_size({"width": DESKTOP + PHONE - tab.viewport_size["width"], "height": 800})
        assert tab.evaluate(FAULTS) == [], (tab.url, tab.viewport_size)


def follow(tab, selector):
    """Click the first match, and return the heading of the page that it leads to."""
    with tab.expect_navigation():
        tab.locator(selector).first.click()
    look_over(tab)
    return " ".join(tab.inner_text("h1").split())


def tour(tab):
    for name in ("Compare", "Items", "Retention", "Health", "Week", "Overview"):
        follow(tab, f".pages a:text('{name}')")
        assert tab.inner_text(".pages [aria-current]") == name


def test_from_the_demos_alert_to_the_query_and_the_list(browser, demo):
    with serving(demo.config) as server, visiting(browser, server.url) as tab:
        assert tab.locator("#worst article", has_text="category electronics").count() == 4
        assert follow(tab, "#surfaces a:has-text('similar')").startswith("Ranking quality")
        assert "related" in tab.inner_text("#trends") and "v1" not in tab.inner_text("#trends")
        tab.go_back()
        assert follow(tab, "#alerts tbody a").startswith("electronics for v1")
        assert follow(tab, "#changes tr.worse a").startswith("wireless headphones for v1")
        request = follow(tab, "#worst h3 a").split()[1]
        [row] = demo.query(f"select model, query, ndcg from recommendation_metrics where request_id = '{request}'")
        assert (row["model"], row["query"]) == ("v1", "wireless headphones")
        assert f"It scores {row['ndcg']:.3f}" in tab.inner_text("#score")
        tour(tab)

        assert tab.locator("main").bounding_box()["y"] < 800 / 3
        tab.click(".unfold")
        tab.fill("[name=date]", "2023-07-01")
        tab.select_option("[name=model]", "")
        tab.select_option("[name=place]", label="books")
        assert follow(tab, "button") == "books Saturday 1 Jul 2023"
        assert tab.url == f"{server.url}/?date=2023-07-01&surface=search&dimension=category&segment=books"
        follow(tab, "#no-results tbody a")
        assert "1.0000" in tab.locator("figure", has_text="zero_result_rate").locator(".legend").inner_text()


@pytest.fixture(scope="module")
def server(odd):
    with serving(odd.config) as running:
        yield running


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_from_a_search_to_an_item_its_brand_and_a_download(browser, server, width):
    with visiting(browser, f"{server.url}/", width) as tab:
        follow(tab, ".pages a:text('Queries')")
        tab.fill("[name=search]", "产品")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        follow(tab, ".tabs a:has-text('score')")
        assert tab.url == f"{server.url}/queries?search=%E4%BA%A7%E5%93%81&sort=score"
        assert follow(tab, "#queries tbody a").startswith("电子产品?&q='1'")
        assert follow(tab, "#wanted tbody a").startswith("<b>Lamp</b>")
        assert follow(tab, "#summary a").startswith(BRAND)
        with tab.expect_download() as started:
            tab.click("#items .csv")
        assert started.value.path().read_text().count("<b>Lamp</b>") == 30
        follow(tab, ".pages a:text('Compare')")
        assert follow(tab, "#arms tbody a").startswith("Compare in ")
        assert tab.locator(".differences thead :is(.range, .p):visible").count() == 2
        follow(tab, ".swap")
        assert tab.input_value("[name=a]") == MODELS[1]


def test_odd_names_stay_text_in_pages_and_in_their_addresses(browser, server):
    with visiting(browser, server.url) as tab:
        assert re.search(rf"ndcg@10 fell \d+% in {re.escape(MARKUP)}", tab.inner_text("#alerts h2"))
        assert follow(tab, "#changes tbody a").startswith(MARKUP)
        assert follow(tab, "#changes .card:last-child tbody a").startswith(f"{MARKUP}?&q='1'")
        follow(tab, "[rel=prev]")
        assert follow(tab, "#worst h3 a").startswith("List <u>8-")
        tour(tab)


@pytest.fixture(scope="module")
def report(odd):
    return rankwh.report(odd.folder / "report.html", config=odd.config).as_uri()


def ndcg(project, day):
    where = f"dt = '{day}' and model = '{MODELS[0]}'"
    return f"{project.query(f'select avg(ndcg) as x from recommendation_metrics where {where}')[0]['x']:.4f}"


def test_the_report_gives_a_charts_values_on_hover_touch_and_keyboard_and_prints_whole(browser, odd, report):
    with visiting(browser, report) as tab:
        assert tab.locator("a:not([href^='#']), form, details").count() == 0
        assert sorted(tab.locator("#arms tbody th").all_inner_texts()) == sorted(SHELVES)
        tip = tab.locator(".tip:visible")
        assert tip.count() == 0
        tab.mouse.move(*tab.evaluate(f"() => {{ {UNDER_THE_EDGE} }}"))
        assert ndcg(odd, "2023-07-06") in tip.inner_text()
        assert min(tip.bounding_box()[edge] for edge in "xy") >= 0
        tab.mouse.move(0, 0)
        named = tab.get_by_role("radio", name=re.compile(f"^10.Jul.*{ndcg(odd, '2023-07-10')}"))
        named.first.tap()
        assert ndcg(odd, "2023-07-10") in tip.inner_text()
        tab.keyboard.press("ArrowRight")
        assert ndcg(odd, "2023-07-11") in tip.inner_text()

        tab.emulate_media(media="print")
        tab.set_viewport_size({"width": 734, "height": 1000})  # A4, less its margins
        assert tab.locator("th:not(:visible), td:not(:visible)").count() == 0
        assert tab.locator("html, .card, th, td").evaluate_all(TOO_WIDE) == []


def test_firefox_gives_a_charts_values_too(firefox, odd, report):
    def point_at(x, y):
        return firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(round(x), y)

    def tips():
        """The text of each that is on the screen."""
        return firefox.execute_script("""return [...document.querySelectorAll('.tip')]
            .filter(it => it.checkVisibility() && it.getBoundingClientRect().top >= 0).map(it => it.innerText)""")

    firefox.navigate(report)
    assert tips() == []
    point_at(*firefox.execute_script(UNDER_THE_EDGE)).click().perform()
    [tip] = tips()
    assert ndcg(odd, "2023-07-06") in tip
    point_at(0, 0).perform()
    firefox.actions.sequence("key", "keyboard").send_keys(RIGHT_ARROW).perform()
    [tip] = tips()
    assert ndcg(odd, "2023-07-07") in tip


def test_a_first_day_with_judgments(browser, project):
    project.write("judgments.csv", [{"query": "q", "item_id": item, "grade": 1} for item in "bz"])
    rows = shown("judged", "ab", query="q") + shown("unjudged", "ab", query="other")
    project.logs(rows, judgments='path = "judgments.csv"').build()
    with serving(project.config) as server, visiting(browser, server.url) as tab:
        assert "cannot be checked yet" in tab.inner_text("#alerts")
        assert follow(tab, "#changes a:has(bdi:text-is('q'))").startswith("q ")
        follow(tab, "#worst h3 a")
        assert tab.locator("#orders .card:last-child small").all_inner_texts() == ["shown at 2", "not shown"]
        tour(tab)


def test_expedia(browser, project):
    (project.folder / "expedia_logs.csv.gz").symlink_to(public_data("expedia") / "expedia_logs.csv.gz")
    project.settings(example("docs/recipes.md", "expedia_logs"))
    project.build("2013-06-21", "2013-06-30")
    with serving(project.config) as server, visiting(browser, server.url) as tab:
        assert "from only" in tab.inner_text("#trends")
        follow(tab, "#worst h3 a")
        # Expedia keeps its fifth position for advertising.
        assert tab.locator(".slots li").nth(4).get_attribute("class") == "empty"
        follow(tab, ".pages a:text('Items')")
        assert "Too few impressions to draw" in tab.inner_text("#exposure")
        tour(tab)
