"""warehouse.json: the format version, and every column that any day has had."""

import json
from dataclasses import dataclass, field

from rankwh.results.errors import InputError
from rankwh.warehouse.place import Place

FORMAT = 2
NAME = "warehouse.json"

# For each column of a table, its SQL type under "type" and its comment under "text".
Columns = dict[str, dict[str, str]]
Schema = dict[str, Columns]


@dataclass(frozen=True)
class Manifest:
    root: str  # where the catalog's views look for the data
    simulated: bool = False
    tables: Schema = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def read(cls, root: Place) -> "Manifest | None":
        if (stored := root.read(NAME)) is None:
            return None
        try:
            content = json.loads(stored)
            if content["format"] > FORMAT:
                raise InputError(
                    f"{root} has format {content['format']}, and this rankwh reads up to {FORMAT}. Upgrade rankwh."
                )
            return cls(**content)
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(f"{root}/{NAME} is damaged. Restore it from a backup.") from None

    def write(self, root: Place) -> None:
        root.write(NAME, json.dumps(vars(self), indent=1, ensure_ascii=False).encode())
