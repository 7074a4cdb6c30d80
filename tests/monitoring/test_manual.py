"""The pages on alerts, drill-down and Prometheus against the product."""

import re
from typing import get_args

import yaml

import rankwh
from rankwh.monitoring.status import Status
from rankwh.settings.monitoring import Alerts, WebhookFormat
from support.places import ROOT
from support.project import DAY

MANUAL = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in ("alerts", "drilldown", "monitoring"))


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_commands_print_what_is_shown(own_demo):
    assert len(examples("console")) == 5
    for example in examples("console"):
        command, _, output = example.partition("\n")
        assert own_demo.run(*command.split()[2:]).stdout == output


def test_the_settings_and_the_query_work_as_written(own_demo):
    own_demo.settings("\n".join([own_demo.config.read_text(), *examples("toml")]))
    firing = rankwh.alerts(DAY, config=own_demo.config)
    assert len([row for row in own_demo.query(*examples("sql")) if str(row["dt"]) == DAY]) == len(firing) > 0
    assert 'recommendation_ndcg{category="electronics",model="v2"}' in rankwh.prometheus(config=own_demo.config)


def test_every_shipped_rule_is_listed():
    (group,) = yaml.safe_load((ROOT / "docs" / "monitoring" / "rules.yml").read_text())["groups"]
    assert re.findall(r"^\| `(Ranking\w+)`", MANUAL, re.MULTILINE) == [rule["alert"] for rule in group["rules"]]


def test_every_status_setting_and_webhook_format_is_described():
    names = [*Status, *Alerts.model_fields, *get_args(WebhookFormat)]
    assert [name for name in names if not re.search(rf"(?m)(^|`){name}\b", MANUAL)] == []
