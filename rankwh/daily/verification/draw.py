"""Draws some requests from the source rows, with all that can decide their figures, into tables named sample_…."""

from typing import Any

from rankwh.daily.verification.scope import Reader
from rankwh.results.rows import Row

# Links are followed for so many steps, to so many more ids, and past no id with more partners.
_MOST_STEPS, _MOST_LINKED, _MOST_PARTNERS = 10, 5_000, 100


class Draw:
    """The requests, or `by_user` the people, in some hash buckets; but none with over `most` rows.

    It `is_whole` if it holds every row of the days.
    """

    def __init__(self, reader: Reader, buckets: range, *, by_user: bool, is_whole: bool, most: int | None) -> None:
        self.has_links = bool(reader.package.macros.linking_logs())
        by_user = by_user or (is_whole and self.has_links)  # A purchase may take an id from a link of the day before.
        self.reader, self.by_user, self.is_whole = reader, by_user, is_whole
        # A scan can apply this test as it reads, and so leaves most rows unread; a join to the drawn ids cannot.
        self._may_be_drawn = "true" if by_user or is_whole else reader.package.macros.is_sampled("request_id", buckets)
        self.store("sample_keys", buckets=buckets)
        if by_user and self.has_links:
            self._follow_links(is_bounded=bool(most))
        self._store_logs()
        if by_user and self.has_links and not most:
            self._follow_requests()
        self.has_left_some_out = False
        if most:
            self.store("sample_oversized", most=most)
            self.has_left_some_out = bool(reader.engine.rows("select 1 from sample_oversized limit 1"))
        if self.has_left_some_out:
            self.is_whole = False
            reader.engine.table("sample_keys", reader.sql("sample_light_keys"))
            self._store_logs()
        if reader.logs.settings.items:
            self.store("sample_catalogue")

    @property
    def values(self) -> Row:
        """What the queries of the sample are told."""
        return {"by_user": self.by_user, "is_whole": self.is_whole, "may_be_drawn": self._may_be_drawn}

    def store(self, name: str, **values: Any) -> None:
        self.reader.engine.table(name, self.reader.sql(name, **self.values, **values))

    def _store_logs(self) -> None:
        self.store("sample_impressions")
        if self.reader.logs.settings.events:
            self.store("sample_events")

    def _follow_links(self, is_bounded: bool) -> None:
        """Add the ids that are linked to the drawn ones, and those that are linked to these."""
        engine, added = self.reader.engine, 0
        self.store("sample_links", most=_MOST_PARTNERS if is_bounded else None)
        for _ in range(_MOST_STEPS):
            self.store("sample_partners")
            added += (found := engine.value("select count(*) from sample_partners"))
            if not found or (is_bounded and added > _MOST_LINKED):
                return
            engine.table("sample_keys", "select * from sample_keys union all select * from sample_partners")

    def _follow_requests(self) -> None:
        """The rows of one request may tie ids that no link does. To verify everything, those are read too."""
        engine = self.reader.engine
        for _ in range(_MOST_STEPS):
            before = engine.value("select count(*) from sample_keys")
            engine.table("sample_keys", self.reader.sql("sample_wider_keys"))
            if engine.value("select count(*) from sample_keys") == before:
                return
            self._store_logs()
