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
        ours, reference = ((row for row in rows if row["dt"] in days) for rows in (ours, reference))
        findings.compare_rows(table, columns, ours, reference, is_complete=sample.is_whole)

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
