"""Sums by user, from SQL to the estimator. They are read a column at a time, as there may be millions of users."""

from rankwh.engines import DuckDB
from rankwh.statistics.estimator import Array, Cells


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
        layout = {name: self.column(name) for name in ("is_b", "stratum", "share") if name in has}
        people = f"coalesce({'people' if 'people' in has else 'null'}, if(person < 0, 1 / {repeats}::double, 1))"
        self.cells = Cells(
            self.column(f"hash({segment}, person)"),
            segment=self.column(f"enum_code({segment}::segments)"),
            people=self.column(people),
            **layout,
        )

    def column(self, sql: str) -> Array:
        """All columns come in the order of the file."""
        self.engine.execute("set preserve_insertion_order = true")
        [values] = self.engine.connection.execute(f"select {sql} from user_sums").fetchnumpy().values()
        self.engine.execute("set preserve_insertion_order = false")
        return values

    def amounts(self, column: str) -> Array:
        return self.column(f"coalesce({column}::double, 'nan')")
