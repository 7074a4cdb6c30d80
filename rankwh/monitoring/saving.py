"""The file that --out names."""

from pathlib import Path

from rankwh.errors import InputError
from rankwh.warehouse.manifest import replacing


def save(file: Path, text: str) -> None:
    """In one step, so that no reader meets half of it. A link keeps pointing at it."""
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a file. Give --out the name of one.")
    try:
        with replacing(file.resolve()) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        # The error itself names the draft.
        raise InputError(f"cannot write {file}: {error.strerror}. Check its folder and the permissions.") from None
