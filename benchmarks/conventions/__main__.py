"""Runs each tool on each case, prints the values, and exits with 1 if a claim does not hold."""

import json
import math
import subprocess
from pathlib import Path

import click

import rankwh
from benchmarks import peers
from benchmarks.conventions.claims import CASES, CLAIMS, Claim
from rankwh.results.rows import Rows

TOOLS = {
    "pytrec_eval": peers.PYTREC_EVAL,
    "ranx": peers.RANX,
    "scikit_learn": peers.Peer("scikit-learn", "with_scikit_learn", ("scikit-learn",)),
    "spark": peers.Peer("Spark", "with_mllib", ("pyspark", "numpy")),
    # RecTools holds NumPy below 2, which recent versions of Arrow refuse.
    "rectools": peers.Peer("RecTools", "with_rectools", ("rectools", "pyarrow<21")),
}


def claimed(claim: Claim, case: str) -> float | str:
    if case in claim.but:
        return claim.but[case]
    judgments, run = CASES[case]
    if claim.is_binary:
        judgments = {query: {item: min(g, 1) for item, g in grades.items()} for query, grades in judgments.items()}
    return float(rankwh.evaluate(run, judgments, claim.measure)[0]["value"]) * claim.scale


def measured(tool: str, environments: Path) -> dict[str, dict[str, float | str]]:
    command = [str(TOOLS[tool].python(environments)), str(Path(__file__).with_name("tools.py")), tool]
    done = subprocess.run(command, input=json.dumps(CASES), text=True, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def agree(one: float | str, other: float | str) -> bool:
    return one == other if isinstance(one, str) or isinstance(other, str) else math.isclose(one, other, abs_tol=1e-9)


@click.command(help=__doc__)
@click.option("--work", type=Path, default=Path(__file__).parents[1] / ".work", envvar="RANKWH_BENCH_WORK")
def main(work: Path) -> None:
    rows, false = [], []
    for tool, claims in CLAIMS.items():
        values = measured(tool, work / "environments")
        version = "".join(TOOLS[tool].versions(work / "environments").values())
        for call, claim in claims.items():
            rows.append({"tool": f"{TOOLS[tool].name} {version}", "call": call, **values[call]})
            false += [
                f"False: {tool} {call} gives {value} on '{case}', not {expected}."
                for case, value in values[call].items()
                if not agree(value, expected := claimed(claim, case))
            ]
    print(Rows(rows, notes=false or ["Every claim holds."]))
    raise SystemExit(bool(false))


if __name__ == "__main__":
    main()
