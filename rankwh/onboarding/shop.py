"""A simulated shop. Any day can be simulated alone, and always comes out the same.

Items have a quality, which satisfies, and a bait, which only draws the click. Model v1 ranks by
how well an item suits the user; v2 also leans on bait and popularity. Users whom the ranking serves
well buy more and stay longer. A few guests, who never sign in, get their items in random order, which
shows how much each position is looked at. Some product pages have a widget of similar items.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Columns: TypeAlias = dict[str, NDArray[Any]]

CATEGORIES = ("electronics", "fashion", "home", "beauty", "books")
GOODS = ("gadget", "garment", "homeware", "cosmetic", "book")
MODELS = ("v1", "v2", "random", "related")
BRANDS = ("Alder", "Brightwell", "Corvo", "Dunmore", "Elm & Ash", "Fenwick", "Galena", "Harlow")
# For each category, what people search for, from the most common down. The last two of each find nothing.
QUERIES = tuple(
    tuple(queries.split(", "))
    for queries in (
        "wireless headphones, phone charger, laptop, bluetooth speaker, smart watch, 4k monitor, usb-c cable, "
        "gaming mouse, wirless hedphones, minidisc player",
        "summer dress, running shoes, men's jeans, linen shirt, sunglasses, rain jacket, leather belt, wool socks, "
        "snekers, size 52 sandals",
        "desk lamp, bed sheets, frying pan, coffee maker, storage boxes, bath towels, wall clock, door mat, "
        "cofee tabel, left-handed ladle",
        "sunscreen, shampoo, face cream, lip balm, perfume, hair dryer, nail polish, beard oil, "
        "mascarra, fragrance-free perfume",
        "crime novels, cookbook, children's books, science fiction, travel guide, biography, poetry, learn spanish, "
        "dictionery, signed first edition",
    )
)
EVENT_TYPES = ("click", "dwell", "watch", "favorite", "cart", "purchase")
LIST_LENGTH, WIDGET_LENGTH = 20, 4
# Position k is looked at with a chance of k to the power of minus this.
BIAS_EXPONENT = 0.55
# In place of the item of a search that found nothing, and of the query of a widget.
NONE = -1
# On this day a broken feature feed scrambles the ranking of one category.
INCIDENT_DAY, INCIDENT_CATEGORY = date(2023, 7, 15), "electronics"
# The split between the models starts even on this day; after it, v2 loses users faster.
EXPERIMENT_START = date(2023, 6, 1)

_SEED = 2023
_CANDIDATES = 60
_LONGEST_STAY_DAYS = 240
_CHUNK_REQUESTS = 50_000
# There is a guest for every so many users.
_USERS_PER_GUEST = 67
# The share of the unclicked searches that found nothing.
_FRUITLESS = 0.08
# The share of the users' clicks in search that lead to a page with the widget.
_WITH_WIDGET = 0.12
_TRAFFIC_BY_QUERY = (0.3, 0.2, 0.14, 0.11, 0.09, 0.07, 0.05, 0.04)
_TRAFFIC_BY_CATEGORY = (0.28, 0.24, 0.18, 0.15, 0.15)
_TRAFFIC_BY_WEEKDAY = (0.97, 0.95, 0.96, 0.98, 1.0, 1.07, 1.07)
# How much v2 leans on bait and on fame, and how much bait takes from what an item delivers.
_BAIT, _FAME, _LETDOWN = 0.65, 0.5, 0.9
_PRICE_BY_CATEGORY = np.array([90, 45, 55, 25, 15])


@dataclass(frozen=True)
class Traffic:
    """Times are seconds from the day's start, and ids are numbers."""

    impressions: Columns
    events: Columns


class Shop:
    def __init__(self, requests: int) -> None:
        """`requests` is the traffic of an ordinary day; the catalogue and the users scale with it."""
        self.requests = requests
        random = np.random.default_rng(_SEED)
        self.shelf = int(np.clip(requests // 2, 400, 40_000))  # items in a category
        items = self.shelf * len(CATEGORIES)
        self.quality, self.bait = random.standard_normal((2, items))
        self.price = np.round(np.repeat(_PRICE_BY_CATEGORY, self.shelf) * random.lognormal(0, 0.4, items), 2)
        self.has_video = random.random(items) < 0.3
        demand = 1 / (np.arange(self.shelf) + 20) ** 0.9
        self.cumulative_demand = np.cumsum(demand) / demand.sum()
        self.fame = np.tile((np.log(demand) - np.log(demand).mean()) / np.log(demand).std(), len(CATEGORIES))
        self.brand = random.integers(len(BRANDS), size=items)
        # Reviews tell quality roughly, and mark an item down for promising more than it gives.
        reviews = self.quality - 0.3 * self.bait + 0.3 * random.standard_normal(items)
        self.rating = np.round(np.clip(3.6 + 0.5 * reviews, 1, 5), 1)

    def traffic(self, day: date) -> Iterator[Traffic]:
        random = np.random.default_rng([_SEED, day.toordinal()])
        # The queries and the shuffled arm draw from a stream of their own, so that tuning them moves no other list.
        aside = np.random.default_rng([_SEED, day.toordinal(), 2])
        of_widget = np.random.default_rng([_SEED, day.toordinal(), 3])
        users = self._users(day)
        count = max(1, round(self.requests * _TRAFFIC_BY_WEEKDAY[day.weekday()]))
        visitors = random.choice(len(users["id"]), count, p=users["appetite"] / users["appetite"].sum())
        seconds = np.sort(random.beta(2.2, 1.6, count)) * 86_399
        for start in range(0, count, _CHUNK_REQUESTS):
            chunk = slice(start, start + _CHUNK_REQUESTS)
            requests = {name: values[visitors[chunk]] for name, values in users.items()}
            requests |= {"request": np.arange(count)[chunk], "second": seconds[chunk]}
            tested = self._serve(random, requests, is_incident=day == INCIDENT_DAY)
            shuffled = self._serve(aside, _guests(requests, first=count + start), is_incident=day == INCIDENT_DAY)
            widgets = self._suggest(of_widget, tested.events, first=2 * count + start * LIST_LENGTH)
            impressions = _joined([_searched(aside, tested), _searched(aside, shuffled), widgets.impressions])
            yield Traffic(impressions, _joined([tested.events, shuffled.events, widgets.events]))

    def _users(self, day: date) -> Columns:
        """Everyone who has joined and not yet left. Each day's newcomers have a seed of their own."""
        newcomers = max(2, self.requests // 25)
        cohorts = []
        for joined in range(day.toordinal() - _LONGEST_STAY_DAYS, day.toordinal() + 1):
            random = np.random.default_rng([_SEED, joined, 1])
            on_v2 = random.random(newcomers) < 0.5
            error = random.uniform(0.1, 3.2, newcomers)  # how badly the models know this user
            days_before = max(0, min(day.toordinal(), EXPERIMENT_START.toordinal()) - joined)
            days_since = day.toordinal() - joined - days_before
            churn = days_before * _daily_churn(error, False) + days_since * _daily_churn(error, on_v2)
            cohort: Columns = {
                "id": (joined % 10_000) * newcomers + np.arange(newcomers),
                "model": on_v2.astype(np.int8),
                "on_v2": on_v2,
                "error": error,
                "appetite": random.lognormal(0, 0.7, newcomers),
            }
            stays = churn <= random.exponential(size=newcomers)
            cohorts.append({name: values[stays] for name, values in cohort.items()})
        return _joined(cohorts)

    def _serve(self, random: np.random.Generator, requests: Columns, is_incident: bool) -> Traffic:
        count = len(requests["id"])
        category = random.choice(len(CATEGORIES), count, p=_TRAFFIC_BY_CATEGORY)
        drawn = np.sort(np.searchsorted(self.cumulative_demand, random.random((count, _CANDIDATES))))
        candidates = drawn + self.shelf * category[:, None]
        suits = 0.6 * self.quality[candidates] + 0.8 * random.standard_normal(candidates.shape)

        error = requests["error"][:, None] * random.standard_normal(candidates.shape)
        on_v2, is_shuffled = requests["on_v2"], requests["model"] == MODELS.index("random")
        lure = on_v2[:, None] * (_BAIT * self.bait[candidates] + _FAME * self.fame[candidates])
        scores = suits + error + lure
        scrambled = is_incident & (category == CATEGORIES.index(INCIDENT_CATEGORY))
        scores[scrambled] = random.standard_normal(scores[scrambled].shape)
        scores[:, 1:][drawn[:, 1:] == drawn[:, :-1]] = -np.inf
        top = np.argsort(-scores)[:, :LIST_LENGTH]
        top[is_shuffled] = random.permuted(top[is_shuffled], axis=1)

        shown = {
            **{name: np.repeat(requests[name], LIST_LENGTH) for name in ("request", "id", "model", "second")},
            "category": np.repeat(category, LIST_LENGTH),
            "item": np.take_along_axis(candidates, top, axis=1).ravel(),
            "position": np.tile(np.arange(1, LIST_LENGTH + 1, dtype=np.int32), count),
        }
        return Traffic(shown, self._react(random, shown, np.take_along_axis(suits, top, axis=1).ravel()))

    def _suggest(self, random: np.random.Generator, events: Columns, first: int) -> Traffic:
        """The widget's requests, numbered from `first`. It shows the items that follow the clicked one on its shelf."""
        is_click = (events["type"] == EVENT_TYPES.index("click")) & (events["second"] < 86_399)
        pages = np.flatnonzero(is_click & (random.random(len(is_click)) < _WITH_WIDGET))
        page = {name: np.repeat(events[name][pages], WIDGET_LENGTH) for name in ("id", "item", "second")}
        position = np.tile(np.arange(1, WIDGET_LENGTH + 1, dtype=np.int32), len(pages))
        category, place = np.divmod(page["item"], self.shelf)
        shown = page | {
            "request": first + np.repeat(np.arange(len(pages)), WIDGET_LENGTH),
            "model": np.full(len(position), MODELS.index("related"), dtype=np.int8),
            "category": category,
            "item": category * self.shelf + (place + position) % self.shelf,
            "position": position,
            "query": np.full(len(position), NONE),
        }
        suits = 0.6 * self.quality[shown["item"]] + 0.8 * random.standard_normal(len(position))
        return Traffic(shown, self._react(random, shown, suits))

    def _react(self, random: np.random.Generator, shown: Columns, suits: NDArray[Any]) -> Columns:
        looks = shown["position"] ** -BIAS_EXPONENT
        appeal = _chance(-1.95 + 0.95 * suits + 0.55 * self.bait[shown["item"]])
        clicks = np.flatnonzero(random.random(len(looks)) < looks * appeal)

        count, item = len(clicks), shown["item"][clicks]
        content = suits[clicks] - _LETDOWN * self.bait[item]
        leaves = random.random(count) < _chance(-0.9 - 1.3 * content)
        seconds = np.where(leaves, random.uniform(0.5, 4.9, count), 5 + random.lognormal(2.3 + 0.5 * content, 0.7))
        carts = ~leaves & (random.random(count) < _chance(-2.8 + 0.8 * content))
        clicked_at = shown["second"][clicks] + shown["position"][clicks] * 2 + random.exponential(8, count)
        left_at = clicked_at + seconds
        nothing = np.full(count, np.nan)
        kinds = {
            "click": (np.ones(count, dtype=bool), clicked_at, nothing),
            "dwell": (np.ones(count, dtype=bool), left_at, np.round(seconds, 1)),
            "watch": (~leaves & self.has_video[item], left_at, np.round(seconds * random.uniform(0.3, 1.4, count), 1)),
            "favorite": (~leaves & (random.random(count) < _chance(-3.6 + 0.7 * content)), left_at, nothing),
            "cart": (carts, left_at, nothing),
            "purchase": (
                carts & (random.random(count) < 0.5),
                left_at + np.minimum(random.lognormal(7.5, 1.6, count), 20 * 3600),
                self.price[item],
            ),
        }
        events = [
            {
                **{name: shown[name][clicks][happens] for name in ("request", "id", "item")},
                "type": np.full(happens.sum(), EVENT_TYPES.index(kind)),
                "second": at[happens],
                "value": value[happens],
            }
            for kind, (happens, at, value) in kinds.items()
        ]
        return _joined(events)


def _guests(requests: Columns, first: int) -> Columns:
    """The shuffled arm's requests, numbered from `first`.

    A guest comes when some user does, and has that user's taste and model, so the arm is like a random share of all
    visitors. A guest's id is negative.
    """
    alike = {name: values[requests["id"] % _USERS_PER_GUEST == 0] for name, values in requests.items()}
    count = len(alike["id"])
    model = np.full(count, MODELS.index("random"), dtype=np.int8)
    return alike | {"request": first + np.arange(count), "id": -1 - alike["id"], "model": model}


def _searched(random: np.random.Generator, traffic: Traffic) -> Columns:
    """The impressions with their queries. A few of the lists that nobody clicked become searches that found nothing."""
    shown = traffic.impressions
    requests = shown["request"][::LIST_LENGTH]
    is_fruitless = ~np.isin(requests, traffic.events["request"]) & (random.random(len(requests)) < _FRUITLESS)
    common = random.choice(len(_TRAFFIC_BY_QUERY), len(requests), p=_TRAFFIC_BY_QUERY)
    query = np.where(is_fruitless, len(_TRAFFIC_BY_QUERY) + (random.random(len(requests)) < 0.3), common)
    is_empty = np.repeat(is_fruitless, LIST_LENGTH)
    shown = shown | {"query": np.repeat(query, LIST_LENGTH), "item": np.where(is_empty, NONE, shown["item"])}
    return {name: values[~is_empty | (shown["position"] == 1)] for name, values in shown.items()}


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _daily_churn(error: NDArray[Any], on_v2: NDArray[Any] | bool) -> NDArray[Any]:
    """Users leave sooner the less their lists suit them: the lower the ranking scores correlate with what suits."""
    served = 1 / np.sqrt(1 + error**2 + on_v2 * (_BAIT**2 + _FAME**2))
    return np.asarray(np.exp(-2.4 * (served - 0.55)) / 42)


def _chance(log_odds: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
