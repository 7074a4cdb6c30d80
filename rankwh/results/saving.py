"""Writing a file so that no reader meets half of it, and no crash loses it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rankwh.results.errors import InputError


def save(file: Path, text: str) -> None:
    """The file that --out names. A link keeps pointing at it."""
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a file. Give --out the name of one.")
    try:
        with replacing(file.resolve()) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        # The error itself names the draft.
        raise InputError(f"cannot write {file}: {error.strerror}. Check its folder and the permissions.") from None


@contextmanager
def replacing(file: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield a path to write, under `drafts` or beside the file. It then takes the file's place in one step."""
    with tempfile.TemporaryDirectory(dir=drafts or file.parent, prefix=".draft-") as folder:
        draft = Path(folder) / file.name
        yield draft
        sync(draft)
        draft.replace(file)
    sync(file.parent)


def sync(path: Path) -> None:
    """Have a file, or a folder's entries, on disk before anything refers to them."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
