"""What a page shows, as its address says it. Every view has one, so it can be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import urlencode

from rankwh.results.errors import InputError, suggestion


class BadAddress(InputError):
    """The address names something that the warehouse does not have."""


@dataclass(frozen=True)
class Address:
    date: str | None = None
    to: str | None = None
    model: str | None = None
    metric: str | None = None
    dimension: str | None = None
    segment: str | None = None
    query: str | None = None
    request: str | None = None  # the id of one list
    by: str | None = None  # item, or an attribute
    arms: str | None = None  # the dimension whose values are compared
    a: str | None = None
    b: tuple[str, ...] = ()

    @classmethod
    def parse(cls, parameters: Mapping[str, Sequence[str]]) -> "Address":
        """An empty value, as a form sends it, is no value."""
        names = [each.name for each in fields(cls)]
        chosen: dict[str, Any] = {}
        for name, given in parameters.items():
            values = tuple(dict.fromkeys(filter(None, given)))
            if name not in names:
                raise BadAddress(f"the address has '{name}', which no page takes. {suggestion(name, names)}")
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

    def url(self, page: str = "") -> str:
        parameters = urlencode({name: value for name, value in vars(self._plain()).items() if value}, doseq=True)
        return f"/{page}{'?' if parameters else ''}{parameters}"

    @property
    def setting(self) -> "Address":
        """What carries over from one page to another: the days, the model and the metric."""
        return Address(self.date, self.to, self.model, self.metric)
