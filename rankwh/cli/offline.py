"""eval, agreement and pool."""

from typing import Any

import click

import rankwh
from rankwh.cli import options
from rankwh.cli.output import show, with_whole_grades

_grades = click.option(
    "--grades", metavar="LABEL=GRADE,...", help="The grade of each label, as in 'E=1,S=0.1,C=0.01,I=0'."
)
_columns = options.columns("Names a table's column, as in grade=clicked.")
_encoding = click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="Of the text files.")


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
@click.option("--by", metavar="COLUMN", help="Means for each value of a column of the judgments or the run.")
@click.option("--changes", metavar="N", type=int, help="The N queries on which the first measure moved most.")
@click.option("--explain", metavar="QUERY", help="One query's lists, side by side.")
@click.option("--unjudged", metavar="N", type=int, help="The N items that are most worth labelling next.")
@click.option("--fail-if-worse", is_flag=True, help="Exit with 1 if a run is worse, or the labels leave that open.")
@click.option("--margin", metavar="X", type=float, default=0, help="The loss that --fail-if-worse tolerates.")
@click.option("--test", metavar="NAME", default="t", help="How runs are compared: t or randomisation.  [default: t]")
@click.option("--model-labels", metavar="FILE", help="A model's labels, which people's JUDGMENTS then correct.")
@_grades
@click.option(
    "--repeats",
    type=click.Choice(["keep", "collapse"]),
    default="keep",
    show_default=True,
    help="For runs of chunks, collapse keeps an item's best row and closes the gaps.",
)
@click.option("--judged-only", is_flag=True, help="Take unjudged items out of the lists, as trec_eval -J does.")
@click.option("--drop-self-hits", is_flag=True, help="Take a query's own id out of its list, as BEIR does.")
@click.option("--items", metavar="FILE", help="The catalogue, for coverage, novelty and diversity.")
@_columns
@_encoding
@options.output_format
def evaluate(judgments: str, runs: tuple[str, ...], form: str, **choices: Any) -> None:
    """Score runs against judgments, as trec_eval does.

    Reads TREC, MS MARCO, BEIR, ranx, RankLib, RecBole, Quepid and OpenSearch files, and CSV, JSON Lines or Parquet
    tables; - is standard input. Each run after the first is compared with the first.
    """
    from rankwh.offline.gate import RunIsWorse

    try:
        show(with_whole_grades(rankwh.evaluate(runs, judgments, **choices), form), form)
    except RunIsWorse as failure:
        show(failure.rows, form)
        raise


@click.command()
@click.argument("judgments", metavar="JUDGMENTS...", nargs=-1, required=True)
@click.option("--disagreements", metavar="N", type=int, help="The N pairs that most need a second look.")
@_grades
@_columns
@_encoding
@options.output_format
def agreement(form: str, **choices: Any) -> None:
    """Say how far each two raters agree.

    JUDGMENTS are a table with a rater column, or a file for each rater.
    """
    show(with_whole_grades(rankwh.agreement(**choices), form), form)


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@options.date
@options.to
@click.option("--queries", metavar="N", type=int, required=True, help="How many queries to draw.")
@click.option("--depth", metavar="N", type=int, default=10, show_default=True, help="The positions to pool.")
@click.option(
    "--judgments",
    metavar="FILE",
    multiple=True,
    help="Pairs that are labelled already; repeat it for more.  [default: those of the settings]",
)
@options.where
@options.surface
@_grades
@_columns
@_encoding
@options.config
@options.output_format
def pool(judgments: tuple[str, ...], config: str | None, form: str, **choices: Any) -> None:
    """Draw queries by their traffic, and list the pairs to label.

    These are the unjudged pairs that the logs put on top, or any RUN does. A run's ids are the queries' text.
    """
    show(rankwh.pool(**choices, judgments=judgments or None, config=options.settings_from(config)), form)


COMMANDS = [evaluate, agreement, pool]
