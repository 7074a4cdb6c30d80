"""warehouse.json: the format version, and every column that any day has had."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from rankwh.results.errors import InputError
from rankwh.results.saving import replacing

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
    def read(cls, root: Path) -> "Manifest | None":
        try:
            content = json.loads((root / NAME).read_text(encoding="utf-8"))
            if content["format"] > FORMAT:
                raise InputError(
                    f"{root} has format {content['format']}, and this rankwh reads up to {FORMAT}. Upgrade rankwh."
                )
            return cls(**content)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(f"{root / NAME} is damaged. Restore it from a backup.") from None

    def write(self, root: Path) -> None:
        with replacing(root / NAME) as draft:
            draft.write_text(json.dumps(vars(self), indent=1, ensure_ascii=False), encoding="utf-8")
