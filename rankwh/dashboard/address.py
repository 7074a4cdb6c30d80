"""What a page shows, as its address says it. Every view has one, so it can be shared."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import urlencode

from rankwh.results.errors import InputError

# Each page's path, and what it can be narrowed to. The empty path is the overview, or a segment's or a query's page.
PAGES = {
    "": ("model", "segment", "query"),
    "queries": ("model", "segment"),
    "list": (),
    "compare": ("segment", "query"),
    "items": ("model",),
    "item": ("model",),
    "retention": ("segment",),
    "health": (),
    "week": ("model", "segment"),
    "report": (),
}
_NARROWING = ("model", "segment", "query")


class BadAddress(InputError):
    """The address names something that the warehouse does not have."""


class UnknownQuery(BadAddress):
    """No query is spelled just so, though some may hold the text."""


@dataclass(frozen=True)
class Address:
    date: str | None = None
    to: str | None = None
    model: str | None = None
    metric: str | None = None
    surface: str | None = None
    dimension: str | None = None
    segment: str | None = None
    query: str | None = None
    request: str | None = None  # the id of one list
    by: str | None = None  # item, or an attribute
    id: str | None = None  # an item's, or the attribute's value
    search: str | None = None
    sort: str | None = None
    page: str | None = None
    arms: str | None = None  # the dimension whose values are compared
    a: str | None = None  # the baseline
    b: tuple[str, ...] = ()
    format: str | None = None
    table: str | None = None  # the one to download, if it is not the page's main table

    @classmethod
    def parse(cls, parameters: Mapping[str, Sequence[str]]) -> "Address":
        """An empty value, as a form sends it, is no value. Other names, such as a mail tracker's, are passed over."""
        chosen: dict[str, Any] = {}
        for name in _FIELDS:
            values = tuple(dict.fromkeys(filter(None, parameters.get(name, ()))))
            if any("\0" in value for value in values):
                raise BadAddress(f"{name} holds a null character. Remove it.")
            if values[1:] and name != "b":
                raise BadAddress(f"the address has {name} more than once. Keep one.")
            if values:
                chosen[name] = values if name == "b" else values[0]
        return cls(**chosen)._plain()

    def _plain(self) -> "Address":
        """A model or a query may be written as a segment."""
        name = (self.dimension or "").lower()
        if self.segment and name in ("model", "query"):
            return self.but(dimension=None, segment=None, **{name: self.segment})
        return self

    def but(self, **changes: Any) -> "Address":
        return replace(self, **changes)

    def beyond(self, page: str) -> list[str]:
        """What the address narrows to, and the page cannot."""
        return [name for name in _NARROWING if getattr(self, name) and name not in PAGES[page]]

    def fit_for(self, page: str) -> "Address":
        return self.but(**dict.fromkeys(self.beyond(page)))

    def url(self, page: str = "") -> str:
        given = {name: value for name, value in vars(self._plain().fit_for(page)).items() if value}
        return f"/{page}{'?' if given else ''}{urlencode(given, doseq=True)}"

    def on(self, surface: str) -> "Address":
        """The same days on another surface, whose models, segments and metrics are its own."""
        return Address(self.date, self.to, surface=surface)

    @property
    def is_range(self) -> bool:
        return bool(self.date and self.to)

    @property
    def setting(self) -> "Address":
        """What carries over from one page to another: the days, the surface, the model, the metric and the baseline."""
        return Address(self.date, self.to, self.model, self.metric, self.surface, a=None if self.arms else self.a)

    @property
    def place(self) -> "Address":
        """The like, with the segment and the query."""
        return self.setting.but(dimension=self.segment and self.dimension, segment=self.segment, query=self.query)


_FIELDS = [each.name for each in fields(Address)]


def misspelled(names: Sequence[str]) -> list[str]:
    """A sentence for each name that no page takes, but that looks meant for one."""
    guesses = {name: difflib.get_close_matches(name.lower().replace("day", "date"), _FIELDS, 1, 0.75) for name in names}
    return [
        f"No page takes '{name}', so it was passed over. Did you mean '{guess[0]}'?"
        for name, guess in guesses.items()
        if guess and name not in _FIELDS
    ]
