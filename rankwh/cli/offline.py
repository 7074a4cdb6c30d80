"""eval."""

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show


@click.command("eval")
@click.argument("judgments")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "-m",
    "--measure",
    "measures",
    metavar="NAME",
    multiple=True,
    help="Such as ndcg@10, map or 'ap(rel=2)@100'; repeat it for more.  "
    "[default: ndcg@10, ap, rr, precision@10, recall@100]",
)
@click.option("-q", "--per-query", is_flag=True, help="A row for each query, in place of the means.")
@click.option("--test", metavar="NAME", default="t", help="How runs are compared: t or randomisation.  [default: t]")
@click.option("--column", "columns", metavar="OURS=YOURS", multiple=True, help="A table's column, as in grade=clicked.")
@click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="Of the text files.")
@options.output_format
def evaluate(
    judgments: str,
    runs: tuple[str, ...],
    measures: tuple[str, ...],
    per_query: bool,
    test: str,
    columns: tuple[str, ...],
    encoding: str,
    form: str,
) -> None:
    """Score runs against judgments, as trec_eval does.

    Reads TREC, MS MARCO, BEIR and ranx files, and CSV, JSON Lines or Parquet tables; - is standard input.
    Each run after the first is compared with the first.
    """
    chosen = dict(pair.partition("=")[::2] for pair in columns)
    if not all(chosen.values()):
        raise click.BadParameter("it reads OURS=YOURS, as in grade=clicked.", param_hint="--column")
    rows = rankwh.evaluate(runs, judgments, measures, per_query=per_query, test=test, columns=chosen, encoding=encoding)
    show(rows, form)


COMMANDS = [evaluate]
