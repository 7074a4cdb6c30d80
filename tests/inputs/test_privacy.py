"""No message or published row holds a secret of the settings, or a value that the settings keep out."""

import json
import traceback

import pytest

from rankwh.results.errors import InputError
from support.project import DAY, shown

SECRET, EMAIL, USER = "s3cr3t", "anna@example.com", "anna"
LOG = 'path = "log.csv"\n'
FAILING = {
    "sql": [
        f"select * from read_csv('exports/log.csv?token={SECRET}')",
        f'select * from "exports/{SECRET}.csv"',
        f"select cast('{SECRET}' as integer)",
        f"select error($${SECRET}$$)",
        f"select * from read_csv('log.csv', token = '{SECRET}') where where",
        f"select * from read_csv('{SECRET}",
        f"call fetch_logs('{SECRET}')",
        "select * from read_csv('log.csv', types = {'email': 'integer'})",
    ],
    "where": ["email > 3", f"cast('{SECRET}' || email as date) is null", f"'{SECRET}' ="],
    "user_id": [
        f"cast('{SECRET}' || user_id as integer)",
        f"strptime(user_id, '{SECRET}%Y')",
        f"sha256('{SECRET}' || user_id",
        f"max('{SECRET}' || user_id)",
        f"nonesuch('{SECRET}', user_id)",
        "json_extract(email, '$.id')",
    ],
}


@pytest.mark.parametrize(("key", "sql"), [(key, sql) for key, texts in FAILING.items() for sql in texts])
def test_failing_sql_is_named_without_its_texts_or_the_values_it_read(project, staged, caplog, key, sql):
    project.write("log.csv", shown("r", "a", click=1, user_id=USER, email=EMAIL))
    before = {"sql": "", "where": LOG, "user_id": f"{LOG}[impressions.columns]\n"}[key]
    project.settings(f"[impressions]\n{before}{key} = {json.dumps(sql)}")
    with pytest.raises(InputError, match=r"\[impressions") as failure, staged():
        pass
    told = "".join(traceback.format_exception(failure.value)) + caplog.text
    assert SECRET not in told and USER not in told and "example.com" not in told


def test_a_misspelt_name_in_sql_is_still_shown(project, staged):
    project.write("log.csv", shown("r", "a"))
    project.settings("[impressions]\nsql = \"select itme_id from 'log.csv'\"")
    with pytest.raises(InputError, match='"itme_id" not found'), staged():
        pass


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_line_that_cannot_be_read_is_pointed_to_and_not_copied(project, staged, suffix):
    file = project.write(f"log.{suffix}", shown("r", "ab", user_id=USER, email=EMAIL, click=1))
    file.write_text(file.read_text()[:-3])
    project.settings(f'[impressions]\npath = "{file.name}"\n[impressions.columns]\nuser_id = "sha256(user_id)"')
    with staged(DAY, keep_faults=True) as logs:
        [message] = logs.faults.values()
        rows = logs.engine.rows("select * from stg_rankwh__impressions where problem is not null")
    assert len(rows) == 1 and f"{file.name}, line" in message
    assert USER not in message + repr(list(rows))
