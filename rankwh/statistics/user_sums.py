"""Sums by user, from SQL to the estimator."""

from collections.abc import Iterable

from rankwh.engines import DuckDB
from rankwh.statistics.estimator import Array, Cells

# More sums than this are read a column at a time, as there may be millions of users.
_FEW_VALUES = 5_000_000


class UserSums:
    """`sql` has the rows of rankwh.user_sums, and may have the columns `segment`, `is_b`, `stratum`, `share` and
    `people`, as Cells takes them. So many `repeats` of the requests without a user count as one person."""

    def __init__(self, engine: DuckDB, sql: str, repeats: float) -> None:
        self.engine = engine
        engine.spool("user_sums", sql)
        has = engine.types("from user_sums")
        segment = "segment::text" if "segment" in has else "''"
        engine.execute(f"create or replace type segments as enum (select distinct {segment} from user_sums order by 1)")
        self.segments: list[str] = engine.value("select enum_range(null::segments)") or []
        if not self.segments:
            return
        layout = {name: name for name in ("is_b", "stratum", "share") if name in has} | {
            "user": f"hash({segment}, person)",
            "segment": f"enum_code({segment}::segments)",
            "people": f"coalesce({'people' if 'people' in has else 'null'}, if(person < 0, 1 / {repeats}::double, 1))",
        }
        self.person, *columns = self._read(["person", *layout.values()])
        self.cells = Cells(**dict(zip(layout, columns, strict=True)))
        names = [name for name in has if has[name] == "DOUBLE"] if len(has) * len(self.person) < _FEW_VALUES else []
        self._amounts = dict(zip(names, self._read(map(_or_nan, names)), strict=True)) if names else {}

    def amounts(self, name: str) -> Array:
        return self._amounts[name] if name in self._amounts else self._read([_or_nan(name)])[0]

    def _read(self, columns: Iterable[str]) -> list[Array]:
        """All columns come in the order of the file."""
        named = ", ".join(f"{sql} as column_{nth}" for nth, sql in enumerate(columns))
        sql = f"set preserve_insertion_order = true; select {named} from user_sums"
        found = self.engine.connection.execute(sql).fetchnumpy()
        self.engine.execute("set preserve_insertion_order = false")
        return list(found.values())


def _or_nan(name: str) -> str:
    return f"coalesce({name}::double, 'nan')"
