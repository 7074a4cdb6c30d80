"""The results as Markdown and as a chart, and their places in a checkout."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from benchmarks.cases import CASES
from benchmarks.markdown import filled, table
from benchmarks.results import Outcome, Results, Timing

RESULTS = Path("benchmarks/results.json")
PAGE, README = Path("docs/performance.md"), Path("README.md")
CHART = Path("docs/images/benchmark.png")
CHARTED = ("eval", "eval-trec")
HEADLINES = ("eval", "eval-trec", "day", "night")


def save(results: Results, root: Path, checkout: Path) -> None:
    """Write the results, the chart and the checkout's pages under `root`. Other cases keep their figures."""
    for file in (RESULTS, CHART):
        (root / file).parent.mkdir(parents=True, exist_ok=True)
    if (root / RESULTS).exists():
        old = Results.read(root / RESULTS)
        if (old.machine, old.scale) == (results.machine, results.scale):
            results = replace(results, versions=old.versions | results.versions, cases=old.cases | results.cases)
    cases = {name: results.cases[name] for name in CASES if name in results.cases}
    replace(results, cases=cases).write(root / RESULTS)

    def of(*kinds: str) -> list[Outcome]:
        return [outcome for name, outcome in cases.items() if name.startswith(kinds)]

    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    parts = [f"They were measured on {results.machine}, with {versions}."]
    if runs := of("eval", "dicts"):
        parts += ["## Scoring a run", _work(runs)]
    if charted := [cases[name] for name in CHARTED if name in cases]:
        _chart(charted, results.machine).savefig(root / CHART, dpi=150)
        parts += [f"![Time and peak memory of rankwh and its peers]({CHART.relative_to(PAGE.parent)})"]
    if days := of("day", "night"):
        parts += ["## The daily job", _work(days)]
    if shops := of("commands"):
        parts += ["## Every other command", _commands(shops)]
    headlines = _headlines([cases[name] for name in HEADLINES if name in cases])
    for page, text in {PAGE: "\n\n".join(parts), README: headlines}.items():
        (root / page).write_text(filled(checkout / page, "figures", text), encoding="utf-8")


def section(name: str, outcome: Outcome, other: Outcome | None = None) -> str:
    """All of one case, for the terminal, beside the same case on another checkout."""
    header, theirs = ["", "Seconds", "Peak GB", "Runs", "Result"], {t.name: t for t in other.timings} if other else {}
    rows = [[t.name, _seconds(t), _number(t.peak_gb), str(t.runs), t.verdict] for t in outcome.timings]
    if other:
        header += ["Other seconds", "Other GB", "Time over the other's"]
        for row, ours in zip(rows, outcome.timings, strict=True):
            that = theirs.get(ours.name)
            ratio = f"{ours.seconds / that.seconds:.2f}×" if that and that.seconds and ours.seconds else ""
            row += [_seconds(that), _number(that.peak_gb), ratio] if that else [""] * 3
    return f"{name}: {outcome.title}\n\n{table(header, rows)}"


def _work(outcomes: Sequence[Outcome]) -> str:
    rows = [
        ("" if nth else outcome.title, timing.name, _seconds(timing), _number(timing.peak_gb))
        for outcome in outcomes
        for nth, timing in enumerate(outcome.timings)
    ]
    return table(("Work", "", "Seconds", "Peak GB"), rows)


def _commands(shops: Sequence[Outcome]) -> str:
    """Only the last shop, which is the largest, has its memory shown."""
    columns = [{timing.name: timing for timing in shop.timings} for shop in shops]
    names = dict.fromkeys(name for column in columns for name in column)
    timings = {name: [column.get(name, Timing(name)) for column in columns] for name in names}
    rows = [(name, *map(_seconds, row), _number(row[-1].peak_gb)) for name, row in timings.items()]
    return table(("Command", *(f"Seconds at {shop.title}" for shop in shops), "Peak GB there"), rows)


def _headlines(outcomes: Sequence[Outcome]) -> str:
    rows = [
        (
            outcome.title,
            f"{_seconds(ours)} s, {_number(ours.peak_gb)} GB" if ours.seconds else "failed",
            "; ".join(f"{timing.name} {_seconds(timing)} s" for timing in others if timing.seconds),
        )
        for outcome in outcomes
        for ours, *others in [outcome.timings]
    ]
    return table(("Work", "rankwh", "Beside it"), rows)


def _seconds(timing: Timing) -> str:
    return _number(timing.seconds) or "failed"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:#.2g}" if value < 0.1 else f"{value:.2f}" if value < 10 else f"{value:.1f}"


def _chart(outcomes: Sequence[Outcome], machine: str) -> Figure:
    races = [sorted((t for t in outcome.timings if t.seconds), key=lambda t: t.seconds or 0) for outcome in outcomes]
    heights = [0.9 + 0.3 * len(race) for race in races]
    figure = Figure(figsize=(9, sum(heights) + 0.3), layout=ConstrainedLayoutEngine(w_pad=0.12))
    panels = figure.subfigures(len(races), 1, squeeze=False, height_ratios=heights)[:, 0]
    for panel, outcome, race in zip(panels, outcomes, races, strict=True):
        panel.suptitle(outcome.title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        time, memory = panel.subplots(1, 2, sharey=True, width_ratios=[2, 1])
        _bars(time, "Wall time", "s", {timing.name.strip("`"): timing.seconds or 0 for timing in race})
        _bars(memory, "Peak memory", "GB", {timing.name.strip("`"): timing.peak_gb or 0 for timing in race})
        time.invert_yaxis()
    figure.supxlabel(f"Whole processes on simulated data; shorter is better. {machine}.", fontsize=8, color="#555555")
    return figure


def _bars(axes: Axes, title: str, unit: str, values: dict[str, float]) -> None:
    colours = ["#1f6feb" if name in ("rankwh eval", "the dbt macro") else "#b6bec8" for name in values]
    bars = axes.barh(list(values), list(values.values()), color=colours, height=0.7)
    axes.bar_label(bars, [f"{_number(value)} {unit}" for value in values.values()], padding=4, fontsize=9)
    axes.set_title(title, loc="left", fontsize=9, color="#555555")
    axes.set_xticks([])
    axes.margins(x=0.2, y=0.02)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
