"""`python -m benchmarks.error_rates`."""

import time

import click

from benchmarks.error_rates import alerts, health, interleaving, labels, opportunities, plans, replay, verdicts
from benchmarks.markdown import filled, table
from benchmarks.processes import ROOT

PAGE = ROOT / "docs" / "error-rates.md"
SECTIONS = {
    module.__name__.rpartition(".")[2]: module
    for module in (health, alerts, verdicts, plans, interleaving, replay, opportunities, labels)
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--trials", type=click.IntRange(1), help="Run so many trials of each world, and leave the page alone.")
def main(sections: tuple[str, ...], trials: int | None) -> None:
    """Simulate those sections of docs/error-rates.md, or all of them, and rewrite their tables."""
    for name in sections or SECTIONS:
        start = time.process_time()
        rows = [row.cells for row in SECTIONS[name].rows(trials or SECTIONS[name].TRIALS)]
        text = table(list(rows[0]), [list(row.values()) for row in rows])
        click.echo(f"{name}, in {time.process_time() - start:.0f} CPU seconds\n\n{text}\n")
        if not trials:
            PAGE.write_text(filled(PAGE, name, text), encoding="utf-8")


if __name__ == "__main__":
    main()
