"""Where a warehouse's files are kept. The rest of rankwh names each by a key, such as `data/runs/dt=DAY/run=RUN/x`."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rankwh.results.saving import replacing, sync

STAGING = ".staging"
# A bucket's small files in one. See bucket.py.
BUNDLE = ".bundle"
LOCK = "writer.lock"


class Busy(Exception):
    """Another writer has the lock."""


class Place(ABC):
    """A folder or a bucket. As text, it is its path, or its address without any password."""

    # Where this machine has the files that were fetched, and those that are being staged, each under its key.
    local: Path

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """What a folder holds at this moment."""

    @abstractmethod
    def find(self, pattern: str) -> list[str]:
        """The keys of the files and folders that match a glob."""

    @abstractmethod
    def size_if_whole(self, key: str) -> int | None:
        """A Parquet file's size, or None if it is missing or plainly cut short."""

    @abstractmethod
    def read(self, key: str) -> bytes | None:
        """None if there is no such file."""

    @abstractmethod
    def fetch(self, keys: Iterable[str]) -> list[Path]:
        """Paths at which an engine can read these files. A missing file is missing there too."""

    @abstractmethod
    def write(self, key: str, content: bytes) -> None:
        """Make or replace a file in one step."""

    @abstractmethod
    def store(self, staged: Path, folders: Mapping[str, str], kept: Mapping[str, Sequence[str]]) -> None:
        """Fill the `folders` of a day's new run, by table: from under `staged`, or with the `kept` files of the old."""

    @abstractmethod
    def rename(self, draft: Path, key: str) -> None:
        """Turn a local file into a stored one, in one step and as quickly as can be. Call `settle` afterwards."""

    @abstractmethod
    def settle(self, folder: str) -> None:
        """Make what was done in a folder last."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Files, or folders with all that they hold."""

    @abstractmethod
    def delete_versions(self) -> None:
        """Delete what the store keeps of the files that were deleted or replaced, or else warn that it may."""

    @abstractmethod
    def drop_copies(self, runs: Iterable[tuple[str, int]]) -> None:
        """Given the day and run of every marker, delete what this machine has fetched of runs that are gone."""

    @abstractmethod
    def locked(self, seconds: float) -> AbstractContextManager[None]:
        """Be the only writer. Raises Busy if another still is after this long."""

    def claim(self, key: str, content: bytes) -> bytes:
        """The content that any writer first gave for this key. Only where a lock can be lost are there two."""
        return content

    def are_whole(self, folder: str, sizes: Mapping[str, int]) -> bool:
        return all(self.size_if_whole(f"{folder}/{name}") == size for name, size in sizes.items())

    def link(self, keys: Iterable[str], folder: Path) -> None:
        """Put stored files into a new local folder. They must not be written to."""
        folder.mkdir(parents=True)
        for file in self.fetch(keys):
            try:
                (folder / file.name).hardlink_to(file)
            except OSError:  # Not every file system has links.
                shutil.copyfile(file, folder / file.name)


class Folder(Place):
    def __init__(self, path: Path) -> None:
        self.local = path

    def __str__(self) -> str:
        return str(self.local)

    def names(self, folder: str) -> list[str]:
        return [file.name for file in (self.local / folder).glob("*")]

    def find(self, pattern: str) -> list[str]:
        return ["/".join(path.parts[len(self.local.parts) :]) for path in self.local.glob(pattern)]

    def size_if_whole(self, key: str) -> int | None:
        try:
            with open(f"{self.local}/{key}", "rb") as stream:  # noqa: PTH123  A Path takes as long as the reading.
                before_end = stream.seek(-4, os.SEEK_END)
                return before_end + 4 if before_end and stream.read() == b"PAR1" else None
        except PermissionError:
            raise
        except OSError:
            return None

    def read(self, key: str) -> bytes | None:
        try:
            return (self.local / key).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def fetch(self, keys: Iterable[str]) -> list[Path]:
        return [self.local / key for key in keys]

    def write(self, key: str, content: bytes) -> None:
        (file := self.local / key).parent.mkdir(parents=True, exist_ok=True)
        with replacing(file, drafts=self.local) as draft:
            draft.write_bytes(content)

    def store(self, staged: Path, folders: Mapping[str, str], kept: Mapping[str, Sequence[str]]) -> None:
        for table, folder in folders.items():
            source, target = staged / table, self.local / folder
            if table in kept:
                self.link(kept[table], source)
            for path in [*source.iterdir(), source]:
                sync(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            sync(target.parent)

    def rename(self, draft: Path, key: str) -> None:
        (file := self.local / key).parent.mkdir(exist_ok=True)
        draft.rename(file)

    def settle(self, folder: str) -> None:
        if (self.local / folder).exists():
            sync(self.local / folder)

    def delete(self, keys: Iterable[str]) -> None:
        for path in self.fetch(keys):
            if path.is_dir():
                # A draft may be a reader's, who is deleting it too.
                shutil.rmtree(path, ignore_errors=path.name.startswith("."))
            else:
                path.unlink(missing_ok=True)

    def delete_versions(self) -> None:
        self.delete([BUNDLE])  # A folder has one if it was copied from a bucket.

    def drop_copies(self, runs: Iterable[tuple[str, int]]) -> None:
        """A folder is read in place."""

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        from filelock import FileLock, Timeout

        is_new = not self.local.exists()
        self.local.mkdir(parents=True, exist_ok=True)
        try:
            (lock := FileLock(self.local / LOCK)).acquire(timeout=seconds)
        except Timeout:
            raise Busy from None
        try:
            yield
        finally:
            if is_new and [path.name for path in self.local.iterdir()] in ([], [LOCK]):
                shutil.rmtree(self.local)
            lock.release()
