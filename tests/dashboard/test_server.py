import html
import json
import re
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from unittest.mock import Mock
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
import yaml
from waitress.trigger import trigger

from rankwh.dashboard import live
from support.places import ROOT, free_port
from support.traffic import LAST, ago, built, eventually, fetch, lists, noon_zone, serving

pytestmark = pytest.mark.usefixtures("no_catalog")

DOCS = ROOT / "docs" / "monitoring"


def ndcg(value):
    return f'recommendation_model_ndcg{{model="v1"}} {value}\n'


@contextmanager
def running(*command):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_builds_are_picked_up_and_a_damaged_one_keeps_the_last_figures(project):
    project.logs(lists(ago(1), 1, 4) + lists(LAST, 3, 4), settings='measures = ["ap"]')
    with serving(project.config) as server:
        assert "recommendation_update_failed 1.0" in fetch(f"{server.url}/metrics")
        with pytest.raises(HTTPError, match="503"):
            fetch(server.url)
        project.build(ago(1))
        eventually(lambda: ndcg(0.25) in fetch(f"{server.url}/metrics"))
        project.build(LAST)
        for file in project.warehouse.glob(f"data/daily_metrics/dt={LAST}/*/*.parquet"):
            file.write_text("not Parquet")
        assert {ndcg(0.25), "recommendation_update_failed 1.0\n"} <= {*fetch(f"{server.url}/metrics").splitlines(True)}
        project.build(LAST)
        assert {ndcg(0.75), "recommendation_update_failed 0.0\n"} <= {*fetch(f"{server.url}/metrics").splitlines(True)}


def refusal(url):
    with pytest.raises(HTTPError) as caught:
        fetch(url)
    return caught.value.code, html.unescape(caught.value.read().decode())


def test_the_server_stops_cleanly_if_a_response_wakes_it_at_the_same_moment(project, monkeypatch):
    wake = trigger._physical_pull

    def twice(self):
        wake(self)
        time.sleep(0.2)
        wake(self)

    with serving(project.logs([]).config) as server:
        monkeypatch.setattr(trigger, "_physical_pull", twice)
    with pytest.raises(OSError, match="refused"):
        fetch(server.url)


def test_a_page_is_rendered_once_until_there_are_new_settings_or_a_new_build(project, monkeypatch):
    monkeypatch.setattr(live, "render", render := Mock(wraps=live.render))
    with serving(built(project, lists(LAST, 1, 2)).config) as server:
        assert all("ndcg@10" in fetch(server.url) for _ in range(2)) and render.call_count == 1
        settings = "k = 5\n" + project.config.read_text()
        project.settings(settings)
        status, text = refusal(server.url)
        assert status == 503 and "k was 10, now 5" in text and f"rankwh metrics --date {LAST}" in text
        project.build()
        assert "ndcg@5" in fetch(server.url)
        project.settings("kk = 1\n" + settings)
        assert re.search(r'(?s)role="alert"[^>]*>The settings have changed, but.*kk.*ndcg@5', fetch(server.url))


@pytest.fixture(scope="module")
def site(demo):
    with serving(demo.config) as server:
        yield server.url


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/?date=yesterday", "'yesterday' is not a date"),
        ("/?date=2020-01-01", "nothing is published for 2020-01-01"),
        ("/?date=2023-07-15&to=2023-07-01", "Swap the dates"),
        ("/?model=v1&model=v2", "more than once"),
        ("/?model=v3", "model 'v3' has no requests"),
        ("/?metric=1%3Bselect", "1;select"),
        ("/?dimension=categry", "Did you mean 'category'?"),
        ("/?segment=books", "belongs to a dimension"),
        ("/?dimension=category&segment=x%27+or+%271%27%3D%271", "has the category 'x' or '1'='1'"),
        ("/?query=%00", "null character"),
        ("/list", "name the list"),
        ("/list?request=none", "there is no request 'none'"),
        ("/compare?b=v3", "model 'v3' has no requests"),
        ("/compare?arms=shelf", "no dimension 'shelf'"),
        ("/items?by=colour", "neither item nor an attribute"),
    ],
)
def test_a_bad_address_is_explained(site, address, message):
    status, text = refusal(site + address)
    assert status == 400 and message in text


def test_the_address_chooses_the_days_the_model_and_the_segment(site, demo):
    [row] = demo.query(
        "select avg(ndcg) as mean, count(*) as requests from recommendation_metrics "
        "where dt between '2023-07-01' and '2023-07-03' and model = 'v2' and category = 'books'"
    )
    page = fetch(f"{site}/?date=2023-07-01&to=2023-07-03&model=v2&dimension=category&segment=books")
    assert f"<b>{row['mean']:.4f}</b> over {row['requests']:,} requests" in page
    assert "<title>books for v2, 2023-07-01 to 2023-07-03" in page


def test_a_client_that_leaves_is_no_news(site, caplog, capfd):
    with socket.create_connection(("127.0.0.1", int(site.rpartition(":")[2]))) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert "Health checks" in fetch(f"{site}/health")
    assert [each for each in caplog.records if each.levelname != "INFO"] == []
    assert capfd.readouterr().err == ""


def test_a_refresh_follows_the_logs_and_shows_when_it_fails(project):
    now = datetime.now(UTC)

    def log(hits):
        project.write("draft.csv", [row | {"ts": now} for row in lists(LAST, hits, 4)]).replace(file)

    file = project.logs([], settings=noon_zone() + 'measures = ["ap"]').folder / "impressions.csv"
    log(1)
    with serving(project.config, refresh=0.2) as server:

        def showing(line):
            return eventually(lambda: line in (text := fetch(f"{server.url}/metrics")) and text)

        showing(ndcg(0.25))
        file.unlink()
        assert ndcg(0.25) in showing("recommendation_refresh_failed 1.0")
        assert re.search(r'<p role="alert"[^>]*>The refresh failed: .*impressions.csv', fetch(server.url))
        log(3)
        showing(ndcg(0.75))
        showing("recommendation_refresh_failed 0.0")


def test_only_local_names_and_the_pages_are_served(site, demo):
    assert site.startswith("http://127.0.0.1:")
    assert "recommendation_update_failed" in fetch(f"{site}/metrics", Host="localhost:8000")
    for host in ("shop.example", "localhost.shop.example"):
        with pytest.raises(HTTPError, match="403"):
            fetch(f"{site}/metrics", Host=host)
    assert refusal(f"{site}/rankwh.toml")[0] == 404
    taken = demo.run("serve", "--port", site.rpartition(":")[2])
    assert taken.exit_code == 2
    assert "Choose another --port" in taken.stderr


def test_a_refresh_needs_a_pause(demo):
    assert "above 0" in demo.run("serve", "--port", 0, "--refresh", 0).stderr


def test_a_real_prometheus_scrapes_the_command_and_answers_the_grafana_dashboard(demo, tool, tmp_path):
    program, address = tool("prometheus"), f"127.0.0.1:{free_port()}"

    def ask(path, **parameters):
        with suppress(OSError):  # It is still starting.
            return json.loads(fetch(f"http://{address}/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def answer(query):
        return (ask("query", query=query) or {}).get("result")

    with running(sys.executable, "-m", "rankwh", "serve", "--port", "0", "--config", demo.config) as server:
        target = next(found[1] for line in server.stderr if (found := re.search(r"http://([\d.:]+)/", line)))
        eventually(lambda: "recommendation_ndcg" in fetch(f"http://{target}/metrics"))
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DOCS / "rules.yml")],
            "scrape_configs": [{"job_name": "rankwh", "static_configs": [{"targets": [target]}]}],
        }
        (file := tmp_path / "prometheus.yml").write_text(yaml.safe_dump(settings))
        options = [f"--config.file={file}", f"--storage.tsdb.path={tmp_path / 'data'}", "--log.level=error"]
        with running(program, *options, f"--web.listen-address={address}"):
            eventually(lambda: answer('ALERTS{alertname="RankingQualityDropped", segment="electronics"}'))
            eventually(lambda: answer('ALERTS{alertname="RankingDataStale"}'))
            dashboard = json.loads((DOCS / "grafana.json").read_text())
            queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
            assert queries
            assert [
                query for query in queries if not answer(query.replace("$model", "v2").replace("$surface", "search"))
            ] == []
            gauge, label = re.findall(r"\w+", dashboard["templating"]["list"][1]["query"])[1:]
            assert ask(f"label/{label}/values", **{"match[]": gauge}) == ["random", "related", "v1", "v2"]
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
