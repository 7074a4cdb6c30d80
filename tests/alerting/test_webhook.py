"""Posts to a mock on loopback, which answers as each service does."""

import json
import re
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from pytest import approx

import rankwh
from rankwh.alerting import chat, webhook
from rankwh.alerting.webhook import Webhook
from support.project import DAY, Project
from support.traffic import ago, built, lists

pytestmark = pytest.mark.usefixtures("no_catalog")

SECRET = "T0KEN-of-the-hook"
MARKUP = '<!here> @everyone <at user_id="all"></at> ``` [a](b) <users/all>'
PATHS = {
    "teams": f"/webhookb2/{SECRET}",
    "google-chat": f"/v1/spaces/AAA/messages?token={SECRET}",
    "discord": f"/api/webhooks/123/{SECRET}",
    "dingtalk": f"/robot/send?access_token={SECRET}",
    "feishu": f"/open-apis/bot/v2/hook/{SECRET}",
    "wecom": f"/cgi-bin/webhook/send?key={SECRET}",
}


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        """Gives the server's answers in turn, and repeats the last."""
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, body, headers = self.server.answers[min(len(self.server.posts), len(self.server.answers)) - 1]
        self.send_response(status, SECRET)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def log_message(self, *line):
        pass


def answer(status=200, body="", **headers):
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.posts, server.answers, server.root = [], [answer()], f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.root}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(webhook, "time", SimpleNamespace(sleep=taken.append, time=time.time))
    return taken


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Steady days, but for a collapse of one of two segments on the one before the last."""
    rows = [row for back in range(10) for row in lists(ago(back), 5 if back == 1 else 50, category=MARKUP)]
    rows += [row for back in range(10) for row in lists(ago(back), 50)]
    return built(Project(tmp_path_factory.mktemp("webhook")), rows)


def test_the_plain_post_has_the_incident_and_its_rows_and_no_file_gets_the_address(shop, hook):
    shop.settings(f'{shop.config.read_text()}\n[alerts]\nwebhook = "{hook.url}"').build(ago(1))
    shop.run("alerts", "--date", ago(2))
    assert hook.posts == []
    result = shop.run("alerts", "--date", ago(1), "--format", "json")
    (post,) = hook.posts
    assert post["alerts"] == json.loads(result.stdout)
    assert post["text"].startswith(f"rankwh: 1 incident\nndcg@10 of v1 fell 45% on {ago(1)}.")
    assert "&lt;!here&gt;" in post["text"] and not re.search(r"<|@everyone|\]\(", post["text"])
    settings = rankwh.load_settings(shop.config)
    assert SECRET not in str([shop.table("runs"), shop.table("daily_alerts"), settings, Webhook.of(settings)])


def test_alerts_that_did_not_arrive_go_out_with_the_next_run_and_then_no_more(shop, hook, monkeypatch):
    monkeypatch.setenv("RANKWH_WEBHOOK", hook.url)
    hook.answers = [answer(403), answer()]
    refused = shop.run("alerts", "--date", ago(1))
    assert refused.exit_code == 1
    assert "did not take the alerts (HTTP 403)" in refused.stderr and SECRET not in refused.output
    assert [shop.run("alerts", "--date", DAY).exit_code for _ in range(2)] == [1, 0]
    assert hook.posts == [hook.posts[0]] * 2


def test_a_surface_with_an_address_of_its_own_keeps_it_whatever_the_environment_says(project, hook, monkeypatch):
    monkeypatch.setenv("RANKWH_WEBHOOK", hook.url)
    project.logs(
        [], settings=f'[surfaces.feed]\nalerts.webhook = "{hook.root}/feed"\n[surfaces.search]\nalerts.min_requests = 5'
    )
    settings = rankwh.load_settings(project.config)
    assert [Webhook.of(settings, each).address for each in ("feed", "search")] == [f"{hook.root}/feed", hook.url]


def test_the_settings_may_name_the_format(shop, hook):
    shop.settings(f'{shop.config.read_text()}\n[alerts]\nwebhook = "{hook.url}"\nwebhook_format = "discord"')
    shop.run("alerts", "--date", ago(1))
    assert "ndcg@10 of v1 fell 45%" in hook.posts[0]["content"]


def test_a_webhook_that_is_down_or_misspelled_stays_secret(shop, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RANKWH_WEBHOOK", f"http://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}")
        down = shop.run("alerts", "--date", ago(1))
    monkeypatch.setenv("RANKWH_WEBHOOK", SECRET)
    in_variable = shop.run("alerts", "--date", ago(1))
    in_file = shop.settings(f'{shop.config.read_text()}\n[alerts]\nwebhook = ["{SECRET}"]').run("alerts", "--date", DAY)
    assert "ConnectionRefusedError" in down.stderr
    assert [result.exit_code for result in (down, in_variable, in_file)] == [1, 2, 2]
    assert SECRET not in down.output + in_variable.output + in_file.output


@pytest.mark.parametrize(
    ("address", "form"),
    [
        ("https://hooks.slack.com/services/T0/B0/x", "slack"),
        ("https://hooks.slack.com/triggers/T0/1/x", "json"),
        ("https://default0.1a.environment.api.powerplatform.com:443/powerautomate/automations/direct/x", "teams"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x/triggers/manual/paths/invoke", "teams"),
        ("https://prod-1.usgovtexas.logic.azure.us/workflows/x", "teams"),
        ("https://default0.1a.environment.api.gov.powerplatform.microsoft.us/powerautomate/x", "teams"),
        ("https://discord.com/api/webhooks/1/x?thread_id=2", "discord"),
        ("https://discord.com/api/webhooks/1/x/slack", "json"),
        ("https://example.com/hooks?from=hooks.slack.com/services/", "json"),
        *((f"https://example.com{path}", form) for form, path in PATHS.items()),
    ],
)
def test_an_address_tells_its_service(address, form):
    assert chat.format_of(address) == form


def post(hook, form, lines=("title", "story")):
    return Webhook(hook.root + PATHS.get(form, f"/{SECRET}"), form).post(lines, [])


@pytest.mark.parametrize(
    ("form", "success", "text_of", "forbidden"),
    [
        ("slack", answer(body="ok"), lambda sent: sent["mrkdwn"] is False and sent["text"], "<|@everyone"),
        (
            "teams",
            answer(202),
            lambda sent: sent["attachments"][0]["content"]["body"][1]["inlines"][0]["text"],
            "<",
        ),
        ("google-chat", answer(body={"name": "m"}), lambda sent: sent["text"][3:-3], "<|`"),
        ("discord", answer(204), lambda sent: sent["allowed_mentions"] == {"parse": []} and sent["content"][3:-3], "`"),
        ("dingtalk", answer(body={"errcode": 0}), lambda sent: sent[sent["msgtype"]]["content"], "<"),
        ("wecom", answer(body={"errcode": 0}), lambda sent: sent[sent["msgtype"]]["content"], "<"),
        (
            "feishu",
            answer(body={"code": 0, "msg": "success"}),
            lambda sent: sent["content"][sent["msg_type"]],
            r"<|\]\(",
        ),
    ],
)
def test_each_service_gets_its_own_payload_in_which_names_stay_text(hook, form, success, text_of, forbidden):
    hook.answers = [success]
    assert post(hook, form, ["rankwh", f"ndcg@10 fell in {MARKUP} " + "<手机> @a](" * 2_000])
    text = text_of(*hook.posts)
    assert "ndcg@10 fell in" in text and "everyone" in text
    assert not re.search(forbidden, text)
    assert len(text.encode()) <= 2_000


@pytest.mark.parametrize(
    ("form", "refusal", "cause"),
    [
        ("dingtalk", answer(body={"errcode": 310000, "errmsg": SECRET}), "error code 310000"),
        ("wecom", answer(body={"errcode": 93000, "errmsg": SECRET}), "error code 93000"),
        ("feishu", answer(body={"code": 19024, "msg": SECRET}), "error code 19024"),
        ("feishu", answer(body="<html>Sign in to the proxy</html>"), "its answer confirms nothing"),
        ("teams", answer(body="Webhook message delivery failed with error: 413"), "Teams could not deliver it"),
        ("json", answer(body={"errcode": 40035, "errmsg": SECRET}), "error code 40035"),
        ("json", answer(body={"code": 19002, "msg": SECRET}), "error code 19002"),
        ("json", answer(302, Location="/elsewhere"), "HTTP 302"),
        ("json", answer(429, Retry_After="3600"), "HTTP 429"),
    ],
)
def test_a_refusal_is_no_delivery_and_is_not_repeated_at_once(hook, caplog, form, refusal, cause):
    hook.answers = [refusal]
    assert not post(hook, form)
    assert len(hook.posts) == 1
    assert f"({cause})" in caplog.text and SECRET not in caplog.text


@pytest.mark.parametrize("body", ["", "ok", "1", '"ab"', [1], {"code": 200, "msg": "ok"}, {"errcode": 0}])
def test_a_plain_receiver_may_answer_as_it_likes(hook, body):
    hook.answers = [answer(body=body)]
    assert post(hook, "json")


def test_a_busy_service_is_tried_again_after_the_pause_that_it_asks_for(hook, pauses):
    in_half_a_minute = formatdate(time.time() + 30, usegmt=True)
    hook.answers = [answer(429, Retry_After="2.5"), answer(503), answer(429, Retry_After=in_half_a_minute), answer()]
    assert post(hook, "discord")
    assert pauses == [2.5, 4, approx(20, abs=10)]


def test_too_many_messages_under_http_200_is_tried_again(hook):
    hook.answers = [answer(body={"code": 11232, "msg": "frequency limited"}), answer(body={"code": 0})]
    assert post(hook, "feishu")
    assert len(hook.posts) == 2


def test_four_attempts_are_all(hook, pauses):
    hook.answers = [answer(500)]
    assert not post(hook, "json")
    assert (len(hook.posts), pauses) == (4, [1, 4, 10])
