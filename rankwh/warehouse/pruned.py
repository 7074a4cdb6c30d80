"""pruned.json: the builds that `rankwh prune` deleted.

`publish` needs them to tell a pruned day in PostgreSQL, which it deletes, from another warehouse's, which it refuses.
"""

import json
from collections.abc import Iterable
from datetime import date, datetime

from rankwh.results.errors import InputError
from rankwh.warehouse.place import Place

NAME = "pruned.json"

# A day, and when it was built; None if its record was too damaged to tell.
Build = tuple[date, datetime | None]


def pruned_builds(root: Place) -> set[Build]:
    if (stored := root.read(NAME)) is None:
        return set()
    try:
        builds = json.loads(stored)
        return {(date.fromisoformat(day), built_at and datetime.fromisoformat(built_at)) for day, built_at in builds}
    except (ValueError, TypeError):
        raise InputError(f"{root}/{NAME} is damaged. Delete it; the next publish may then need --replace.") from None


def record_pruned(root: Place, builds: Iterable[Build]) -> None:
    root.write(NAME, json.dumps(sorted({*pruned_builds(root), *builds}, key=str), default=str).encode())
