"""The pages of queries and of items, and their tables as CSV, on a day that can be counted by hand."""

import html
import random
import re

import pytest

from support.pages import Site, text, words
from support.project import DAY, Project, at, shown

FORMULA = '=HYPERLINK("x")'
TITLES = {"a": "Brass lamp", "b": "Desk light", "c": "+1 cable"}
BRANDS = {"a": "Acme", "b": "Acme", "c": "Bolt"}


def searches(query, count, items, clicked="", hours=9, **columns):
    """A click on `a` earns 10. The log does not count purchases."""
    return [
        row | {"click": row["item_id"] in clicked, "revenue": 10 * (row["item_id"] == "a" in clicked)}
        for nth in range(count)
        for row in shown(f"{query}-{items}-{hours}-{nth}", items, at(hours), query=query, **columns)
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    rows = [
        *searches("Desk LAMP", 40, "abc", "a", shelf="home"),
        *searches("lampe éclair", 30, "cba", "a", shelf="office"),
        *searches("100%_wool", 2, "cb", shelf="home"),
        *searches(FORMULA, 1, "cb", "b", shelf="home"),
        *(row for nth in range(55) for row in searches(f"rare {nth:02}", 1, "c", "c", shelf="home")),
        *searches("Straße οδός", 1, "c", "c", hours=-15, shelf="home"),
        *searches("old lamp", 4, "ab", "b", hours=-15, shelf="home"),
    ]
    empty = {"request_id": "none", "ts": at(), "query": "unicorn", "shelf": "home"}
    project = Project(tmp_path_factory.mktemp("catalogue"))
    project.write("items.csv", [{"item_id": item, "title": TITLES[item], "brand": BRANDS[item]} for item in "abc"])
    settings = 'measures = ["ap"]\ndimensions = ["shelf"]\nattributes = ["brand"]'
    rows = [row | {"user_id": f"ann-{row['request_id']}"} for row in rows]
    project.logs([*rows, empty], settings=settings, items='path = "items.csv"').build("2023-07-14", DAY)
    return Site(project)


def queries(site, address):
    return [words(name) for name in re.findall(r'(?s)scope="row">(.*?)</th>', site.page(f"/queries?{address}"))]


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("search=lAmP", ["Desk LAMP", "lampe éclair"]),
        ("search=+%C3%89CL+", ["lampe éclair"]),
        ("search=e%CC%81cl", ["lampe éclair"]),
        ("search=STRASSE&date=2023-07-14", ["Straße οδός"]),
        ("search=ΟΔΌΣ&date=2023-07-14", ["Straße οδός"]),
        ("search=%25", ["100%_wool"]),
        ("search=_", ["100%_wool"]),
        ("search=%27+or+true+--", []),
        ("search=lamp&dimension=shelf&segment=office", ["lampe éclair"]),
        (f"search=lamp&date=2023-07-14&to={DAY}", ["Desk LAMP", "lampe éclair", "old lamp"]),
    ],
)
def test_queries_are_searched_by_any_part_in_any_letter_case(site, address, found):
    assert queries(site, address) == found


def test_queries_are_sorted_and_paged_and_the_download_has_them_all(site):
    # The third place gives 1 / log2(4) = 0.5, and the first 1. The rest are too rare to lead, whatever their score.
    assert queries(site, "sort=score")[:4] == ["lampe éclair", "Desk LAMP", "100%_wool", "unicorn"]
    assert "lampe éclair 30 0.5000 – 33.3% 300" in site.page("/queries", "queries")
    first, second = queries(site, "sort=traffic"), queries(site, "page=2")
    assert (len(first), len(second), len({*first, *second})) == (50, 10, 60)
    assert len(site.table("/queries?page=2")) == 60
    assert site.get("/queries?page=3").status_code == site.get("/queries?page=0").status_code == 400


def test_the_query_with_a_buried_item_is_the_first_opportunity(project, site):
    draw, appeals = random.Random(1), {"busy": [0.6, 0.3, 0.1, 0.1], "buried": [0.1, 0.1, 0.1, 0.8]}
    rows = [
        row | {"click": draw.random() < appeals.get(query, [0] * 4)[row["position"] - 1] / row["position"]}
        for nth, query in enumerate(["busy"] * 1000 + ["buried"] * 800 + ["rare"])
        for row in shown(nth, "abcd", query=query, user_id=nth)
    ]
    project.logs(rows, settings='measures = ["ap"]', bias="exponent = 1").build()
    shop = Site(project)
    assert queries(shop, "sort=opportunity") == ["buried", "busy", "rare"]
    assert re.search(
        r'href="/item\?id=d"><bdi>d</bdi></a> from position&nbsp;4', shop.page("/queries?sort=opportunity")
    )
    # At the top, d gains 0.8 × (1 - 1/4) clicks a request, and the others lose 0.1 × (1 - 1/4).
    first = shop.table("/queries?sort=opportunity")[0]
    assert 0 < float(first["ci_low"]) < 800 * 0.7 * 0.75 < float(first["ci_high"])
    assert "There is no estimate" in site.page("/queries?sort=opportunity&date=2023-07-14", "queries")


def test_a_query_that_is_not_spelled_just_so_is_searched_for(site):
    assert site.get("/?query=desk+lamp").request.url.endswith("/queries?search=desk+lamp")
    assert "Look in all of 14 to 15 Jul" in site.page("/queries?search=old", "queries")


def test_a_query_with_no_results_is_not_all_clear(site):
    page = site.page("/?query=unicorn")
    assert 'id="summary" class="card verdict worse"' in page
    assert "It showed no results" in text(page, "summary") and "every list was empty" in text(page, "worst")
    assert "no list had a relevant item" in site.page("/?query=100%25_wool", "worst")


def test_an_item_has_its_trend_its_positions_and_its_queries(site):
    page = site.page("/item?id=a")
    # (40 × 1 + 30 × 3) / 70 = 1.86
    assert "Brass lamp" in re.search("<title>.*", page)[0]
    assert "Shown 70 times, at position 1.9 on average, for 70 clicks. brand Acme" in words(page)
    assert "1 40 100.0% – 400 3 30 100.0% – 300" in text(page, "places")
    assert "Desk LAMP 40 1.0 100.0% – 400 lampe éclair 30 3.0 100.0% – 300" in text(page, "places")
    days = [(row["dt"], row["impressions"], row["clicks"], row["revenue"]) for row in site.table("/item?id=a")]
    assert days == [("2023-07-14", "4", "0", "0.0"), (DAY, "70", "70", "700.0")]
    assert site.get("/item?id=z").status_code == site.get("/item?by=brand&id=Zed").status_code == 400


def test_a_brand_adds_up_its_items(site):
    # a was shown 70 times; b 40 + 30 + 2 + 1 times, and clicked once.
    assert "Shown 143 times" in site.page("/item?by=brand&id=Acme", "summary")
    rows = site.table("/item?by=brand&id=Acme&table=item-items")
    assert [(row["title"], row["impressions"], row["clicks"]) for row in rows] == [
        ("Desk light", "73", "1"),
        ("Brass lamp", "70", "70"),
    ]


def test_items_are_found_and_listed_by_title(site):
    assert site.page("/items?search=LIGHT", "found").endswith("Desk light b 73")
    page = site.page("/list?request=Desk+LAMP-abc-9-0")
    assert re.findall(r'href="/item\?id=(\w)"><bdi>(.*?)<', page)[:3] == list(TITLES.items())


def test_a_list_links_to_the_brands_of_its_items(site):
    page = site.page("/list?request=Desk+LAMP-abc-9-0")
    links = re.findall(r'href="(/item\?[^"]*by=brand[^"]*)"><bdi>(.*?)<', page)
    assert [name for _, name in links] == list(BRANDS.values()) and "; brand Acme" in words(page)
    assert "Shown 143 times" in site.page(links[0][0].replace("&amp;", "&"), "summary")


def test_a_download_is_safe_in_a_spreadsheet(site):
    assert [row["query"] for row in site.table("/queries?search=hyper")] == [f"'{FORMULA}"]
    assert site.table("/list?request=Desk+LAMP-abc-9-0")[2]["title"] == "'+1 cable"
    response = site.get("/queries?search=lampe&format=csv")
    assert response.data.startswith(b"\xef\xbb\xbfquery,requests,ndcg@10")
    assert response.headers["Content-Disposition"] == f"attachment; filename=queries-{DAY}.csv"
    assert site.get("/queries?format=xlsx").status_code == 400


def test_the_download_of_the_worst_lists_has_all_that_could_be_better(site):
    assert len(site.table("/?table=worst")) == 30 + 1


def test_a_command_in_a_message_is_set_as_code_and_the_rest_stays_text(site):
    assert "with <code>rankwh metrics --date 2023-07-01</code>." in site.get("/?date=2023-07-01").text
    assert "<code>&lt;i&gt;</code>" in site.get("/?model=`<i>`").text


def test_every_link_to_a_download_gives_rows_and_names_no_user(site):
    pages = ["/", "/?query=Desk+LAMP", "/list?request=Desk+LAMP-abc-9-0", "/items?search=a", "/health", "/week"]
    links = {
        html.unescape(link)
        for page in [*pages, "/item?by=brand&id=Acme"]
        for link in re.findall(r'class="csv" href="([^"]*)"', site.page(page))
    }
    assert len(links) >= 20
    for link in links:
        response = site.get(link)
        assert response.mimetype == "text/csv" and response.text.count("\n") > 1, link
        assert "ann-" not in response.text


@pytest.mark.parametrize("address", ["/items", "/item?id=a", "/health"])
def test_a_page_that_cannot_keep_to_a_segment_says_so(site, address):
    narrowed = f"{address}{'&' if '?' in address else '?'}dimension=shelf&segment=home"
    assert "cannot be narrowed to a segment" in site.page(narrowed)
    assert site.get(f"{narrowed}&format=csv").status_code == 400


def test_a_slip_keeps_the_choices_and_a_trackers_parameter_does_no_harm(site):
    assert site.page("/health?utm_source=mail&fbclid=1&gclid=2") == site.page("/health")
    assert "Did you mean 'date'?" in words(site.page("/health?day=2023-07-14"))
    slip = site.get("/?date=2023-07-01&metric=ap&dimension=shelf&segment=office&query=Desk+LAMP")
    assert slip.status_code == 400 and "nothing is published for 2023-07-01" in slip.text
    for choice in ('value="2023-07-01"', '"ap" selected', "selected>office<", 'value="Desk LAMP"'):
        assert choice in slip.text


@pytest.mark.parametrize(
    ("form", "address"),
    [
        (f"date={DAY}&to=&metric=&latest={DAY}", "/health"),
        (f"date=2023-07-14&to=&latest={DAY}", "/health?date=2023-07-14"),
        (f"date={DAY}&to=&latest=", f"/health?date={DAY}"),
        (f"date={DAY}&to=2023-07-14&latest={DAY}", f"/health?date=2023-07-14&to={DAY}"),
    ],
)
def test_the_form_pins_only_a_date_that_was_chosen(site, form, address):
    assert site.client.get(f"/health?{form}").location == address
