import subprocess
import sys
import zipfile

import duckdb
import pytest

import rankwh
from support.places import ROOT
from support.project import DAY


def test_a_day_is_the_same_whichever_days_are_simulated_with_it(tmp_path):
    def rows(days):
        rankwh.demo(tmp_path / str(days), days=days, requests=200, last_day="2031-02-28")
        files = f"{tmp_path}/{days}/logs/events/*/from-2031-02-28-*.parquet"
        return duckdb.connect().execute(f"from '{files}' order by all").fetchall()

    assert rows(1) == rows(3) != []


def test_the_shop_behaves_like_one(demo):
    def value(sql):
        return next(iter(demo.query(sql)[0].values()))

    assert (
        value("select avg(days) from (select count(distinct dt) as days from recommendation_metrics group by user_id)")
        > 1.2
    )
    assert (
        value("select sum(clicks) filter (position = 1) / sum(clicks) filter (position = 10) from daily_positions") > 2
    )
    assert value("select min(gini) from daily_exposure") > 0.5
    assert value("select count(distinct category) from recommendation_metrics") == 5
    assert value("select count(distinct event_type) from credited_events") == 6
    assert value("select count(*) from daily_health where status <> 'ok'") == 0
    assert 0.005 < value("select avg((shown = 0)::int) from recommendation_metrics") < 0.02
    assert 0.01 < value("select avg((model = 'random')::int) from recommendation_metrics") < 0.02
    assert value("select count(distinct query) from recommendation_metrics where shown > 0") == 5 * 8
    assert value("select count(distinct brand) from request_items") == 8


def test_the_demo_never_writes_among_a_users_logs(project):
    with pytest.raises(rankwh.InputError, match="new folder"):
        rankwh.demo(project.shop().folder)


def make(folder, *arguments):
    """The Makefile in a folder of its own, with this environment standing in for the one that it would make."""
    (folder / "Makefile").write_bytes((ROOT / "Makefile").read_bytes())
    command = ["make", "--no-print-directory", f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.installed", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_make_variables_stay_text(project):
    nasty = 'it\'s "$(shell touch made)" `touch made`; touch made.toml'
    project.shop().config.rename(project.folder / nasty)
    assert make(project.folder, "metrics", f"DATE={DAY}", f"CONFIG={nasty}").returncode == 0
    assert f"'{nasty}' is not a date" in make(project.folder, "metrics", f"DATE={nasty}", f"CONFIG={nasty}").stderr
    assert not list(project.folder.glob("made*"))


def test_make_lists_its_targets_and_with_no_settings_builds_the_demo_from_a_wheel(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    program = [sys.executable, "-c", "from rankwh.package.rendering import SQL_FOLDER; print(SQL_FOLDER)"]
    assert subprocess.check_output(program, cwd=tmp_path, text=True).startswith(str(tmp_path))

    assert "make metrics" in make(tmp_path).stdout
    printed = make(tmp_path, "metrics", f"DATE={DAY}").stdout
    assert f"{DAY} (simulated)" in printed and "ndcg@10" in printed
    assert (tmp_path / "demo-shop" / "warehouse" / "rankwh.duckdb").exists()
