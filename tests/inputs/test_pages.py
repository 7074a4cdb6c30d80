"""A list that is logged page by page is one request."""

from support.project import at, event


def page(name, visitor, seconds, items, start=None, **more):
    listed = [{"id": item, "at": start and start + n} for n, item in enumerate(items)]
    return {"request_id": name, "who": visitor, "ts": at(9, seconds), "items": listed, **more}


# Each visitor's pages, and the lists that they make.
VISITS = {
    "runs on": ([(0, "ab", 1), (9, "cd", 3), (20, "e", 5)], ["abcde"]),
    "comes in one batch": ([(0, "cd", 3), (0, "ab", 1)], ["abcd"]),
    "searches again": ([(0, "ab", 1), (9, "cd", 3), (20, "xy", 1), (30, "z", 3)], ["abcd", "xyz"]),
    "goes back a page": ([(0, "ab", 1), (9, "cd", 3), (20, "e", 5), (30, "cd", 3)], ["abcde"]),
    "meets other items": ([(0, "ab", 1), (9, "cd", 3), (20, "xy", 3)], ["abcd", "--xy"]),
    "is away for an hour": ([(0, "ab", 1), (3600, "c", 3), (7201, "d", 4)], ["abc", "---d"]),
    "has no positions": ([(0, "ab", None), (9, "cd", None), (9, "e", None)], ["abcde"]),
    "reloads without positions": ([(0, "ab", None), (9, "cd", None), (20, "ba", None)], ["abcd", "ba"]),
    "anonymous": ([(0, "ab", 1), (9, "cd", 3)], ["ab", "--cd"]),
}


def test_pages_are_joined_into_lists_and_their_events_follow(project, staged):
    pages = [page(f"{who}:{n}", who, *each) for who, (visit, _) in VISITS.items() for n, each in enumerate(visit)]
    pages += [page("two models:0", "m", 0, "ab", 1, model="A"), page("two models:1", "m", 5, "cd", 3, model="B")]
    project.write("lists.jsonl", [*pages, page("nothing:0", "runs on", 30, "")])
    project.write("events.csv", [event("click", "c", "runs on:1"), event("click", "z", "searches again:3")])
    project.settings(
        '[events]\npath = "events.csv"\n[impressions]\npath = "lists.jsonl"\n'
        '[impressions.columns]\npage_of = "who"\nitem_id = "element.id"\nposition = "element.at"'
    )
    with staged() as logs:
        rows = logs.engine.rows("select distinct request_id, position, item_id from source_impressions order by all")
        clicked = logs.engine.rows("select request_id from source_events order by line")

    by_request, found = {}, {}
    for request, position, item in (row.values() for row in rows):
        by_request[request] = by_request.get(request, "").ljust((position or 1) - 1, "-") + (item or "")
    for request, items in by_request.items():
        found.setdefault(request.split(":")[0], []).append(items)
    assert found == {who: lists for who, (_, lists) in VISITS.items()} | {"two models": ["ab", "--cd"], "nothing": [""]}
    assert [row["request_id"] for row in clicked] == ["runs on:0", "searches again:2"]


def test_pages_that_share_an_id_count_on_from_the_first_position(project, read):
    pages = [
        {"request_id": "r", "ts": at(9, n), "items": list(items), "grade": 0} for n, items in enumerate(["ab", "c"])
    ]
    project.write("lists.jsonl", pages)
    project.settings(
        '[impressions]\npath = "lists.jsonl"\nfirst_position = 0\n'
        '[impressions.columns]\npage_of = "request_id"\nclick = "item_id = \'c\'"'
    )
    assert sorted(read("impressions", "position, item_id")) == [(0, "a"), (1, "b"), (2, "c")]
