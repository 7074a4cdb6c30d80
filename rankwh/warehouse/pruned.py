"""pruned.json: the builds that `rankwh prune` deleted.

`publish` needs them to tell a pruned day in PostgreSQL, which it deletes, from another warehouse's, which it refuses.
"""

import json
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from rankwh.results.errors import InputError
from rankwh.results.saving import replacing

NAME = "pruned.json"

# A day, and when it was built; None if its record was too damaged to tell.
Build = tuple[date, datetime | None]


def pruned_builds(root: Path) -> set[Build]:
    try:
        builds = json.loads((root / NAME).read_bytes())
        return {(date.fromisoformat(day), built_at and datetime.fromisoformat(built_at)) for day, built_at in builds}
    except FileNotFoundError:
        return set()
    except (ValueError, TypeError):
        raise InputError(f"{root / NAME} is damaged. Delete it; the next publish may then need --replace.") from None


def record_pruned(root: Path, builds: Iterable[Build]) -> None:
    with replacing(root / NAME) as draft:
        draft.write_text(json.dumps(sorted({*pruned_builds(root), *builds}, key=str), default=str), encoding="utf-8")
