"""Scoring a run: the command, the dbt macro and the Python function, beside their peers."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import duckdb

from benchmarks.bench import CONTENDERS, RANKWH, Bench, failed, read_lines
from benchmarks.peers import IR_MEASURES, NUMBA, POLARS, PYTREC_EVAL, RANX, Peer
from benchmarks.processes import Failed
from benchmarks.results import Figures, Outcome, Timing
from benchmarks.simulation import Runs, literal

_DBT_PROJECT = {
    "dbt_project.yml": "{name: bench, profile: bench, flags: {send_anonymous_usage_stats: false}}",
    "models/sources.yml": "sources: [{name: main, tables: [{name: results}, {name: judgments}]}]",
    "models/scores.sql": "{{ rankwh.evaluate("
    "source('main', 'results'), source('main', 'judgments'), measures=['ndcg@10', 'ap@10']) }}",
}


def lists(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(1_000_000), 20, relevant_share=0.06)
    ours = [_command(bench, runs), _macro(bench, runs)]
    return _race(f"{runs.queries:,} lists of 20, from Parquet", ours, _peers(bench, runs, POLARS, NUMBA))


def trec_run(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(7_000), 1_000, relevant_share=0.001, trec=True)
    title = f"A TREC run of {runs.queries:,} × 1,000 lines"
    return _race(title, [_command(bench, runs)], _peers(bench, runs, IR_MEASURES, RANX))


def small_run(bench: Bench) -> Outcome:
    runs = Runs(50, 1_000, relevant_share=0.1, trec=True)
    return _race("A TREC run of 50 × 1,000 lines", [_command(bench, runs)], _peers(bench, runs, IR_MEASURES))


def relevant_run(bench: Bench) -> Outcome:
    runs = Runs(bench.scaled(1_000), 1_000, relevant_share=1, trec=True)
    return _race(f"{runs.queries:,} × 1,000 lines, all relevant", [_command(bench, runs)], _peers(bench, runs))


def dicts(bench: Bench, queries: int, calls: int) -> Outcome:
    runs, script = Runs(bench.scaled(queries, least=50), 100, relevant_share=0.1, trec=True), CONTENDERS / "on_dicts.py"
    arguments = [*_files(bench, runs), str(bench.scaled(calls, least=3))]
    ours = bench.time("`rankwh.evaluate`", [sys.executable, script, "rankwh", *arguments], read_lines)
    theirs = [
        bench.time(peer.name, [bench.python(peer), script, peer.name, *arguments], read_lines)
        for peer in [PYTREC_EVAL] * bench.with_peers
    ]
    return _race(f"One call on dicts of {runs.queries:,} × 100", [ours], theirs)


def _race(title: str, ours: list[Timing], theirs: list[Timing]) -> Outcome:
    """The first peer is pytrec_eval, which is trec_eval's own code and says what is right."""
    return Outcome(title, [each.checked(theirs[0].figures) for each in ours + theirs] if theirs else ours)


def _files(bench: Bench, runs: Runs) -> list[Path]:
    return [bench.folder(runs) / name for name in runs.files]


def _command(bench: Bench, runs: Runs) -> Timing:
    def read(output: str) -> Figures:
        return {row["measure"]: row["value"] for row in json.loads(output)}

    measures = ["-m", "ndcg@10", "-m", "ap" if runs.trec else "ap@10"]
    return bench.time("`rankwh eval`", [*RANKWH, "eval", *_files(bench, runs), *measures, "--format", "json"], read)


def _macro(bench: Bench, runs: Runs) -> Timing:
    """dbt itself compiles the model, because the SQL depends on the types that it finds in the database."""
    site, name = bench.site("dbt"), "the dbt macro"
    database = site / "bench.duckdb"
    profile = {"bench": {"target": "local", "outputs": {"local": {"type": "duckdb", "path": str(database)}}}}
    for folder in ("models", "dbt_packages"):
        (site / folder).mkdir()
    (site / "dbt_packages" / "rankwh").symlink_to(bench.checkout / "sql")
    for file, text in (_DBT_PROJECT | {"profiles.yml": json.dumps(profile)}).items():
        (site / file).write_text(text)
    with duckdb.connect(database) as connection:
        for view, path in zip(("judgments", "results"), _files(bench, runs), strict=True):
            connection.execute(f"create view {view} as from read_parquet({literal(path)})")
    try:
        bench.run([Path(sys.executable).with_name("dbt"), "compile", "--project-dir", site, "--profiles-dir", site])
    except (Failed, OSError) as failure:
        return failed(name, failure)
    compiled = site / "target" / "compiled" / "bench" / "models" / "scores.sql"
    return bench.time(name, [sys.executable, CONTENDERS / "with_macro.py", database, compiled], read_lines)


def _peers(bench: Bench, runs: Runs, *others: Peer) -> list[Timing]:
    return [_peer(bench, peer, runs) for peer in (PYTREC_EVAL, *others) if bench.with_peers]


def _peer(bench: Bench, peer: Peer, runs: Runs) -> Timing:
    try:
        python, script = bench.python(peer), CONTENDERS / f"{peer.script}.py"
        if peer.compiles:
            bench.run([python, script, *_files(bench, replace(runs, queries=20))])
    except Failed as failure:
        return failed(peer.name, failure)
    if peer is IR_MEASURES:
        command = [python.with_name("ir_measures"), *_files(bench, runs), "nDCG@10 AP", "--places", "15"]
        return bench.time(peer.name, command, read_lines)
    return bench.time(peer.name, [python, script, *_files(bench, runs)], read_lines)
