"""compare and correlate."""

from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show, with_short_p_values
from rankwh.results.rows import Row, Rows, readable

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
@click.option("--by", metavar="DIM", help="Also compare within each segment of this dimension.")
@click.option("--arms", metavar="DIM", help="The dimension whose values are the arms.  [default: planned, or model]")
@click.option("--interleaved", metavar="ATTRIBUTE", help="The attribute that names the ranker that placed each item.")
@click.option("--one-look", is_flag=True, help="Give narrower intervals, for a test that ended as planned.")
@click.option(
    "--split", metavar="SHARE", type=float, help="The share of users meant for B.  [default: planned, or 0.5]"
)
@click.option(
    "--detect", metavar="CHANGE", type=float, help="If unclear, count the days to show this change.  [default: 0.05]"
)
@retention_days
@options.config
@options.output_format
def compare(a: str, others: tuple[str, ...], config: str | None, form: str, **choices: Any) -> None:
    """Say whether B, and each further arm, is better than A."""
    rows = rankwh.compare(a, others, **choices, config=options.settings_from(config))
    if form == "table":
        # The notes give the verdicts, and the title names a single arm.
        columns = ["arm"] * (len(others) > 1) + [name for name in rows.columns if name not in ("arm", "verdict")]
        rows = Rows((_for_people(row) | {"decides": "yes" * row["decides"]} for row in rows), columns, rows.notes)
    b = others[0] if len(others) == 1 else "each arm"
    looks = "for one look" if choices["one_look"] else "that hold however often you look"
    show(rows, form, title=f"a = {a}, b = {b}; 95% intervals {looks}, clustered by user")


def _for_people(row: Row) -> Row:
    cells = {"relative": f"{row['relative']:+8.1%}"} if row["relative"] is not None else {}
    return with_short_p_values(row) | cells


@click.command()
@options.date
@options.to
@options.where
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


COMMANDS = [compare, correlate]
