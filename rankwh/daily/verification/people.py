"""all_purchases and user_devices, against what the reference finds in a sample."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date

from rankwh.daily.verification.findings import Between, Findings
from rankwh.daily.verification.sample import Sample
from rankwh.reference.people import IDS
from rankwh.reference.purchases import all_purchases
from rankwh.results.rows import Row

_PURCHASE = ("ts", "item_id", "value")


def check_people(sample: Sample, days: Collection[date], findings: Findings) -> None:
    reader, ledger = sample.reader, sample.ledger
    if not reader.scope.has("all_purchases"):
        return

    def compare(table: str, columns: Sequence[str], ours: Iterable[Row], reference: Iterable[Row]) -> None:
        """Beside a sample that is not whole, the SQL may have more rows."""
        published, expected = (
            Counter((row["dt"], *(row[name] for name in columns)) for row in rows if row["dt"] in days)
            for rows in (ours, reference)
        )
        extras = {"the reference": expected - published} | (
            {"the SQL": published - expected} if sample.is_whole else {}
        )
        for side, rows in extras.items():
            for day, *values in rows:
                described = ", ".join(f"{n} {v}" for n, v in zip(columns, values, strict=True) if v is not None)
                findings.note(day, f"a row of {table}", [f"only {side} has {described}"])

    bought = list(all_purchases(ledger, reader.rules))
    purchases = reader.rows("sample_purchases", is_whole=sample.is_whole)
    compare("all_purchases", _PURCHASE, purchases, bought)
    if not sample.is_whole:
        _check_total(sample, days, findings)
    if reader.scope.forgotten:
        return
    compare("all_purchases", (*_PURCHASE, *IDS), purchases, filter(sample.knows_buyer, bought))
    if reader.package.macros.linking_logs():
        pairs = (dict(zip(("dt", *IDS), pair, strict=True)) for pair in ledger.links.pairs)
        compare("user_devices", IDS, reader.rows("sample_user_devices", is_whole=sample.is_whole), pairs)


def _check_total(sample: Sample, days: Collection[date], findings: Findings) -> None:
    """A day has no more purchases than its logs have rows for."""
    reader, most = sample.reader, Counter[date]()
    for row in reader.logs.inventory.get("events", []):
        most[row["day"]] += row["row_count"] if row["event_type"] == "purchase" else 0
    if in_rows := {"purchase", "revenue"}.intersection(reader.rules.outcomes):
        for (day, name), row in reader.sums("credited_events", ["event_type"], {"rows": "1"}).items():
            most[day] += row["rows"] if name in in_rows else 0
    for (day,), row in reader.sums("all_purchases", [], {"rows": "1"}).items():
        if day in days:
            findings.compare(day, "the total of all_purchases", row, {"rows": Between(0, most[day])})
