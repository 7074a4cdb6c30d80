"""A folder with logs and settings, as a user would have it."""

import csv
import json
import shutil
from datetime import datetime, timedelta
from itertools import chain, zip_longest

from click.testing import CliRunner
from pytest import approx

import rankwh
from rankwh.cli import main
from rankwh.daily.health import RUNNER_CHECKS
from rankwh.daily.models import EXPOSURE, TABLES
from support.places import FIXTURES

DAY = "2023-07-15"
EVERY_TABLE = (*TABLES, EXPOSURE)


def at(hours=9, seconds=0):
    """A time, in hours from the start of DAY."""
    return datetime.fromisoformat(DAY) + timedelta(hours=hours, seconds=seconds)


def shown(request_id, items, ts=None, start=1, **columns):
    """The rows of one list. A string stands for its letters."""
    return [
        {"request_id": request_id, "item_id": item, "position": position, "ts": ts or at(), **columns}
        for position, item in enumerate(items, start)
    ]


def event(event_type, item_id, request_id=None, ts=None, **columns):
    return {"ts": ts or at(9, 60), "request_id": request_id, "item_id": item_id, "event_type": event_type, **columns}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "rankwh.toml"
        self.warehouse = folder / "warehouse"
        folder.mkdir(parents=True, exist_ok=True)

    def shop(self):
        """The worked case in fixtures/shop."""
        shutil.copytree(FIXTURES / "shop", self.folder, dirs_exist_ok=True)
        return self

    def logs(self, impressions, events=None, settings="", **sections):
        """Write the rows as CSV, and settings that name them. `sections` add lines to, or make, [sections]."""
        self.write("impressions.csv", impressions)
        sections["impressions"] = 'path = "impressions.csv"\n' + sections.get("impressions_options", "")
        if events is not None:
            self.write("events.csv", events)
            sections["events"] = 'path = "events.csv"\n' + sections.get("events_options", "")
        bodies = (f"[{name}]\n{body}" for name, body in sections.items() if not name.endswith("_options"))
        return self.settings("\n".join([settings, *bodies]))

    def settings(self, text):
        self.config.write_text(text, encoding="utf-8")
        return self

    def write(self, name, content):
        """Text, bytes, or rows in the format that the name implies."""
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            file.write_bytes(content.encode() if isinstance(content, str) else content)
            return file
        columns = list(dict.fromkeys(chain.from_iterable(content)))
        if file.suffix == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table({c: [row.get(c) for row in content] for c in columns}), file)
        elif file.suffix == ".jsonl":
            file.write_text("".join(json.dumps(row, default=str) + "\n" for row in content), encoding="utf-8")
        else:
            with file.open("w", encoding="utf-8", newline="") as stream:
                lines = [columns, *(map(row.get, columns) for row in content)]
                csv.writer(stream, lineterminator="\n").writerows(lines)
        return file

    def build(self, date=DAY, to=None):
        return rankwh.metrics(date, to, config=self.config)

    def query(self, sql):
        return rankwh.query(sql, config=self.config)

    def column(self, name):
        """A column of recommendation_metrics, by request."""
        rows = self.query(f"select request_id, {name} as value from recommendation_metrics")
        return {row["request_id"]: row["value"] for row in rows}

    def quality(self, name):
        """An input's rows by outcome, over all days."""
        sql = f"select outcome, sum(row_count) as total from daily_quality where input = '{name}' group by all"
        return {row["outcome"]: row["total"] for row in self.query(sql)}

    def table(self, name, without=()):
        """All rows, in a fixed order."""
        rows = self.query(f"select * from {name} order by all")
        return [{column: value for column, value in row.items() if column not in without} for row in rows]

    def run(self, command, *arguments):
        """The command line, in this process. The result has exit_code, stdout and stderr."""
        words = [command, "--config", str(self.config), *map(str, arguments)]
        return CliRunner().invoke(main, words, catch_exceptions=False)


def nearly(rows):
    """Rows that equal others whose fractions are within 1e-9."""
    return [
        {column: approx(value, abs=1e-9) if isinstance(value, float) else value for column, value in row.items()}
        for row in rows
    ]


def assert_same_tables(project, query, tables=EVERY_TABLE):
    """Every daily table that `query` reads has the project's rows, wherever in the files they came from."""

    def ordered(rows, columns):
        found = [{column: row[column] for column in columns} for row in rows if row.get("check") not in RUNNER_CHECKS]
        return sorted(found, key=lambda row: [repr(round(v, 6) if isinstance(v, float) else v) for v in row.values()])

    for table in tables:
        ours, theirs = project.query(f"select * from {table}"), query(f"select * from {table}")
        columns = [column for column in ours.columns if column not in ("file", "line")]
        for their_row, our_row in zip_longest(ordered(theirs, columns), ordered(ours, columns), fillvalue={}):
            assert their_row == our_row or [their_row] == nearly([our_row]), (table, their_row, our_row)
