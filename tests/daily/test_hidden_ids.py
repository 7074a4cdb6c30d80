"""A team that keeps its users' ids out of the warehouse does not get their devices' ids in it unasked."""

import hashlib

import pytest

import rankwh
from support.project import shown

pytestmark = pytest.mark.usefixtures("no_catalog")
ROWS = shown("r", "a", user_id="ann", device_id="phone", click=1)


@pytest.mark.parametrize("user", ["SHA256('salt' || user_id)", "md5(user_id)", "null"])
def test_a_device_in_the_clear_is_refused_beside_a_hidden_user(project, user):
    project.logs(ROWS, impressions_options=f'columns.user_id = "{user}"')
    with pytest.raises(rankwh.InputError, match="Map device_id to a hash there too"):
        project.build()


def test_the_remedy_stores_neither_id(project):
    project.logs(
        ROWS, impressions_options='columns = { user_id = "md5(user_id)", device_id = "md5(device_id)" }'
    ).build()
    assert project.column("[user_id, device_id]") == {"r": [hashlib.md5(id_).hexdigest() for id_ in (b"ann", b"phone")]}
