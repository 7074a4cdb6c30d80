"""compare, plan and correlate."""

from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show, with_short_p_values
from rankwh.results.rows import Row, Rows, readable
from rankwh.results.wording import change

# How many segments a table shows, without and with --all.
_SEGMENTS, _SEGMENTS_IN_ALL = 8, 30

one_look = click.option("--one-look", is_flag=True, help="Use narrower intervals, for a test that ends as planned.")
split = click.option(
    "--split", metavar="SHARE", type=float, help="The share of users meant for B.  [default: planned, or 0.5]"
)
retention_days = click.option(
    "--retention-days", metavar="N", type=int, help="How long users are followed.  [default: the setting, or 30]"
)


@click.command()
@click.argument("a")
@click.argument("others", metavar="B [C]...", nargs=-1, required=True)
@click.option(
    "--date", metavar="DAY", help="The first day of the test.  [default: start under [experiment], to the latest day]"
)
@options.to
@options.where
@options.surface
@click.option("--by", metavar="DIM", help="Also compare within each segment of this dimension.")
@click.option("--arms", metavar="DIM", help="The dimension whose values are the arms.  [default: planned, or model]")
@click.option("--interleaved", metavar="ATTRIBUTE", help="The attribute that names the ranker that placed each item.")
@one_look
@split
@click.option(
    "--detect", metavar="CHANGE", type=float, help="If unclear, count the days to show this change.  [default: 0.05]"
)
@click.option("--margin", metavar="LOSS", type=float, help="Call B not worse if it clearly loses less than this share.")
@retention_days
@click.option("--all", "is_whole", is_flag=True, help="Show every metric, and not only those that decide.")
@options.config
@options.output_format
def compare(a: str, others: tuple[str, ...], config: str | None, form: str, is_whole: bool, **choices: Any) -> None:
    """Say whether B, and each further arm, is better than A."""
    found = rankwh.compare(a, others, **choices, config=options.settings_from(config))
    if form in ("csv", "json"):
        show(found, form)
        return
    for verdict in found.verdicts.values():
        lines = [f"Verdict: {verdict.headline} {verdict.advice}", verdict.certainty, *verdict.remarks]
        show(Rows(notes=filter(None, lines)), form)
        print()
    segments = found.segments[: _SEGMENTS_IN_ALL if is_whole else _SEGMENTS]
    decisive = {(row["arm"], row["metric"]) for row in found if row["decides"] and row["verdict"] != "invalid"}
    chosen = [row for row in found if is_whole or (row["arm"], row["metric"]) in decisive]
    rows = [row for segment in (None, *segments) for row in chosen if row.get("segment") == segment]

    looks = "are for one look" if choices["one_look"] else "hold however often you look"
    key = [f"a is {a}, and b is {'each arm' if others[1:] else others[0]}. The 95% ranges {looks}."]
    if any(row["result"] == "unclear" and (row["ci_low"] or 0) * (row["ci_high"] or 0) > 0 for row in rows):
        key.append("A range is for its row alone. A result also allows for testing several, so it is stricter.")
    if segments != found.segments:
        key.append(f"These are {len(segments)} of {len(found.segments):,} segments: clear ones, then the largest.")
    rest = "--format csv gives every row." if is_whole else "--all shows every metric, and --format csv every row."
    table = Rows(map(_whole if is_whole else _short, rows))
    columns = ["arm"] * bool(others[1:]) + [name for name in table.columns if name not in ("arm", "verdict")]
    show(Rows(table, columns, [*(key if rows else []), *found.notes[: -len(others)], rest]), form)


def _whole(row: Row) -> Row:
    relative = None if row["relative"] is None else f"{change(row['relative'], 1):>8}"
    return with_short_p_values(row) | {"relative": relative, "decides": "yes" * row["decides"]}


def _short(row: Row) -> Row:
    from rankwh.decisions.names import plain_name

    name = plain_name(row["metric"])
    return {
        **{column: row[column] for column in ("arm", "segment") if column in row},
        "metric": f"{name} ({row['metric']})" if name else row["metric"],
        "a": row["a"],
        "b": row["b"],
        "change": None if row["difference"] is None else f"{change(row['difference'], row['a']):>7}",
        "95% range": " to ".join(change(row[end], row["a"]) for end in ("ci_low", "ci_high") if row[end] is not None),
        "result": row["result"],
    }


@click.command()
@options.date
@options.to
@options.where
@options.surface
@click.option("--detect", metavar="CHANGE", type=float, help="The relative change to show.  [default: 0.05]")
@split
@one_look
@options.config
@options.output_format
def plan(config: str | None, form: str, **choices: Any) -> None:
    """Say how many users and days a test would need, from the traffic of some days."""
    rows = rankwh.plan(**choices, config=options.settings_from(config))
    if form in ("table", "markdown"):
        rows = Rows((row | {"detect": f"{row['detect'] * 100:5.3g}%"} for row in rows), rows.columns, rows.notes)
    show(rows, form)


@click.command()
@options.date
@options.to
@options.where
@options.surface
@click.option("-m", "--measure", "measures", multiple=True, help="Repeat for several.  [default: NDCG at each cutoff]")
@retention_days
@click.option("--baseline-days", metavar="N", default=1, show_default=True, help="How long users are measured first.")
@options.config
@options.output_format
def correlate(config: str | None, form: str, **choices: Any) -> None:
    """Relate users' NDCG to later revenue and retention."""
    rows = rankwh.correlate(**choices, config=options.settings_from(config))
    show(Rows(map(_compact, rows), notes=rows.notes) if form == "table" else rows, form)


def _compact(row: Row) -> Row:
    """Each estimate and its interval in one cell, so that the table fits a terminal."""

    def cell(name: str) -> str | None:
        value, low, high = (row[name + end] for end in ("", "_low", "_high"))
        return None if value is None else f"{readable(value)} ({readable(low)} to {readable(high)})"

    row = with_short_p_values(row)
    return {
        "outcome": row["outcome"],
        "metric": row["metric"],
        "correlation (95%)": cell("correlation"),
        "change per +0.1 (95%)": cell("change"),
        **{name: row[name] for name in ("p_value", "users", "among_best")},
    }


COMMANDS = [compare, plan, correlate]
