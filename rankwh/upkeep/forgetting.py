"""`rankwh forget`: take users out of every file."""

import json
import logging
import re
from collections.abc import Iterable
from datetime import date
from functools import partial
from unicodedata import normalize
from urllib.parse import quote

from rankwh.engines.duck import DuckDB
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Rows
from rankwh.settings import Config
from rankwh.upkeep.changes import PUBLISH_NOTE, existing, rewrite
from rankwh.warehouse.anonymising import SEARCHED, people_in, texts_sql
from rankwh.warehouse.deleting import sweep
from rankwh.warehouse.place import Place
from rankwh.warehouse.writer import Writer, open_writer

log = logging.getLogger(__name__)


def forget(*user_ids: str | int | Iterable[str | int], config: Config = "rankwh.toml") -> Rows:
    """Remove these users' ids, devices and queries from every file of the warehouse, and from every later build.

    An id may also be a device's. Their requests stay, without an id. Returns a row for each day that had some.
    """
    ids = {
        str(one)
        for each in user_ids
        for one in ([each] if isinstance(each, str) or not isinstance(each, Iterable) else each)
    }
    if not ids or not all(each.strip() and not re.search("[\\x00\\ud800-\\udfff]", each) for each in ids):
        raise InputError(
            "a user id is missing, blank or not text. Give each one as recommendation_metrics.user_id spells it."
        )
    settings = existing(config)
    with open_writer(settings) as writer:
        with writer.anonymiser() as anonymiser:
            engine, query = anonymiser.engine, partial(anonymiser.package.query, people=_stored_people(writer))
            # Days from DuckDB have an id in Unicode's composed form, and those from Spark as it was logged.
            spellings = {one: each for each in ids for one in (each, normalize("NFC", each), normalize("NFD", each))}
            engine.table("asked", f"from {texts_sql(spellings)}")
            engine.table("found", query("warehouse/asked_people"))
            rows = engine.rows("select dt, count(*) as requests from found where is_request group by dt order by dt")
            present = engine.execute("from asked intersect select unnest([user_id, device_id]) from found")
            known = {spellings[each] for (each,) in present}
            unknown = sorted(each for each in ids - known if not writer.forgotten.holds(each))
            writer.forgotten.add(anonymiser.count_words({form for each in spellings for form in _forms(each)}))
        finish_forgetting(writer)
    if unknown:
        log.warning(
            "No request has the id %s. It is kept out of later builds all the same. "
            "If your settings hash the ids, give the hash.",
            listed(map(repr, unknown)),
        )
    requests = count_of(sum(row["requests"] for row in rows), "request")
    rows.notes = [f"Forgot {count_of(len(ids), 'user')}, and made {requests} anonymous."]
    rows.notes += [PUBLISH_NOTE] if rows else []
    return rows


def _forms(user_id: str) -> set[str]:
    """An id, and how a raw line of JSON or CSV, or an address, spells it."""
    return {user_id, json.dumps(user_id)[1:-1], user_id.replace('"', '""'), quote(user_id, safe="")}


def finish_forgetting(writer: Writer) -> None:
    """This needs only the digests, so it can be run again after a kill."""
    warehouse = writer.warehouse

    def anonymise(day: date) -> bool:
        writer.carry_over(day)
        writer.stage_carried(day, warehouse.listing(day))
        return writer.anonymise([day])

    with writer.anonymiser() as anonymiser:
        anonymiser.forget_devices(_stored_people(writer))
        tables = [
            table for table in warehouse.manifest.tables if {*map(str.lower, warehouse.columns(table))} & {*SEARCHED}
        ]
        concerned = anonymiser.days_concerned({table: warehouse.files(table, warehouse.commits) for table in tables})
    rewrite(writer, lambda day: day in concerned and anonymise(day))
    _drop_lost_series(Writer(warehouse.settings, writer.root))
    sweep(writer.root)
    writer.root.delete_versions()
    if warehouse.damaged:
        raise InputError(
            f"{warehouse.damage_report()}\nThose days were passed over, and all others are done. "
            "Once they are rebuilt or pruned, run `rankwh repair`."
        )
    writer.forgotten.finish()


def _stored_people(writer: Writer) -> str:
    return people_in(lambda table: writer.warehouse.files(table, writer.warehouse.runs))


def _drop_lost_series(writer: Writer) -> None:
    """Alerts name segments, on later days too. Those that no day has any longer were a forgotten user's."""
    warehouse = writer.warehouse
    reported = writer.root.find("reported/*/*.json")
    if "daily_alerts" not in warehouse.manifest.tables and not reported:
        return
    with warehouse.connect(["daily_segment_metrics"], warehouse.runs) as engine:
        engine.table("segments", "select distinct dimension, segment from daily_segment_metrics")
        is_kept = "segment is null or (dimension, segment) in (select (dimension, segment) from segments)"

        def drop(day: date) -> bool:
            if not warehouse.has("daily_alerts", day):
                return False
            engine.view("alerts", warehouse.select("daily_alerts", [day]))
            if not engine.execute(f"select 1 from alerts where not ({is_kept}) limit 1"):
                return False
            engine.write_days(f"select * from alerts where {is_kept}", {day: writer.new_folder("daily_alerts", day)})
            writer.carry_over(day)
            return True

        rewrite(writer, drop)
        for key in reported:
            _drop_reported(engine, writer.root, key)


def _drop_reported(engine: DuckDB, root: Place, key: str) -> None:
    """Each entry begins with a model, a dimension and a segment."""
    try:
        entries = json.loads(root.read(key) or b"")
        named = {entry[2] for entry in entries} - {None}
    except (ValueError, LookupError, TypeError):
        root.delete([key])
        return
    sql = f"from {texts_sql(named)} except select segment from segments"
    if lost := named and {segment for (segment,) in engine.execute(sql)}:
        root.write(key, json.dumps([entry for entry in entries if entry[2] not in lost]).encode())
