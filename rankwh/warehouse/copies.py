"""The private temporary folders in which commands keep what they fetch from a bucket, or stage for it."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PREFIX = "rankwh-copies-"
# The process that uses a folder holds a lock on this file in it.
_IN_USE = "in-use"


def delete_abandoned() -> None:
    """Those that killed processes have left."""
    for file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError), file.open("rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _empty(file.parent)


def new_folder(owner: object, warehouse: str) -> Path:
    """A folder that goes when its owner does."""
    folder = Path(tempfile.mkdtemp(prefix=_prefix_of(warehouse)))
    descriptor, name = tempfile.mkstemp(dir=folder)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    Path(name).rename(folder / _IN_USE)
    weakref.finalize(owner, _close, folder, descriptor, os.getpid())
    return folder / "warehouse"


def folders_of(warehouse: str) -> Iterator[Path]:
    """Those of every command that is running."""
    return Path(tempfile.gettempdir()).glob(f"{_prefix_of(warehouse)}*/warehouse")


def _prefix_of(warehouse: str) -> str:
    return f"{_PREFIX}{hashlib.sha256(warehouse.encode()).hexdigest()[:12]}-"


def _close(folder: Path, descriptor: int, process: int) -> None:
    if os.getpid() == process:
        _empty(folder)
    os.close(descriptor)


def _empty(folder: Path) -> None:
    """The lock goes last, so that the folder is found again if this is cut short."""
    for path in (folder / "warehouse", folder):
        shutil.rmtree(path, ignore_errors=True)
