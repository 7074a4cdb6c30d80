"""`--by`: each judged query's segment, from a column of the judgments or of the runs."""

from rankwh.offline.loading import Loaded, Session
from rankwh.results.errors import InputError


def start_segments(session: Session) -> None:
    """Make the view segments, with a row for each judged query. Without `--by`, all are in one."""
    session.engine.execute("create table given_segments (query_id text, segment text)")
    session.engine.view("segments", session.sql("segments", is_split=bool(session.by)))


def add_segments(session: Session, rows: Loaded) -> None:
    session.engine.execute(f"insert into given_segments select distinct query_id::text, segment from {rows.relation}")
    session.engine.table("given_segments", "select distinct * from given_segments where segment is not null")
    if mixed := session.row("mixed", relation="given_segments", value="segment"):
        raise InputError(
            f"in {rows.origin}, query '{mixed['query_id']}' has both '{mixed['one']}' and '{mixed['another']}' as its "
            f"{session.by}. --by takes a column that has one value for each query."
        )
