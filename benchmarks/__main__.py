"""`python -m benchmarks`."""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import click

from benchmarks import report
from benchmarks.bench import Bench, failed
from benchmarks.cases import CASES
from benchmarks.processes import ROOT
from benchmarks.results import Outcome, Results, this_machine


@click.command()
@click.option("--only", multiple=True, type=click.Choice(list(CASES)), metavar="CASE", help=f"Of: {', '.join(CASES)}.")
@click.option("--scale", type=click.FloatRange(0, 1, min_open=True), default=1.0, help="Multiplies the inputs' sizes.")
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True, help="The most runs of a contender.")
@click.option("--no-peers", is_flag=True, help="Time only rankwh, and install nothing.")
@click.option("--publish", is_flag=True, help="With --only: replace those cases' published figures.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="CHECKOUT",
    help="Also time this checkout of rankwh, and print the ratios.",
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=ROOT / "benchmarks" / ".work",
    envvar="RANKWH_BENCH_WORK",
    help="Keeps inputs and environments.  [default: $RANKWH_BENCH_WORK, or benchmarks/.work]",
)
def main(
    only: tuple[str, ...], scale: float, runs: int, no_peers: bool, publish: bool, against: Path | None, work: Path
) -> None:
    """Time rankwh beside its peers. A full run rewrites the figures in docs/performance.md and README.md.

    A contender that fails or gives a wrong result has no time. The others go on, and the exit code is 1.
    """
    is_in_full = scale == 1 and not no_peers
    if publish and not is_in_full:
        raise click.UsageError("figures from a run with --scale or --no-peers are never published.")
    if against and not (against / "rankwh" / "__main__.py").exists():
        raise click.UsageError(f"{against} is no checkout of rankwh.")
    if sys.platform != "linux":
        raise click.UsageError("the benchmark reads memory use from /proc. Run it on Linux.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("benchmarks").setLevel(logging.INFO)

    bench = Bench(work, scale, runs, with_peers=not no_peers)
    results, folder = Results(this_machine(), scale, bench.versions), work / f"report-{scale:g}"
    for name in only or CASES:
        other = _outcome(name, replace(bench, checkout=against, with_peers=False)) if against else None
        results.cases[name] = _outcome(name, bench)
        click.echo(f"\n{report.section(name, results.cases[name], other)}\n")
        report.save(results, folder, ROOT)

    if is_in_full and (publish or not only):
        report.save(results, folder := ROOT, ROOT)
    click.echo(f"Wrote {folder / report.PAGE}.")
    if broken := [name for name, case in results.cases.items() if not all(each.seconds for each in case.timings)]:
        raise click.ClickException(f"something failed in: {', '.join(broken)}. Mend it, and use --only and --publish.")


def _outcome(name: str, bench: Bench) -> Outcome:
    try:
        return CASES[name](bench)
    except Exception as failure:
        return Outcome(name, [failed("setting up", failure)])


if __name__ == "__main__":
    main()
