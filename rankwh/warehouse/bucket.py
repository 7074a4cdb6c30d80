"""A warehouse in object storage. Engines read local copies of its files, which are fetched when they are asked for.

A worker may stand still at any moment, lose its lock, and then go on. So a writer first looks, then confirms that it
has the lock, and only then acts, on what it saw. However late the act comes, it touches nothing of a later writer's.
Whether its unfinished run is published or deleted is settled by a claim, which only one writer can make.
"""

import fnmatch
import re
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from rankwh.results.errors import InputError
from rankwh.warehouse import bundle, copies, versions
from rankwh.warehouse.lease import Lease
from rankwh.warehouse.place import BUNDLE, Folder, Place
from rankwh.warehouse.remote import Info, Remote


class Bucket(Place):
    def __init__(self, address: str) -> None:
        self._remote = Remote(address)
        self._identity = f"{self._remote.name} {self._remote.prefix}"
        self._lease: Lease | None = None
        self._guard = threading.RLock()  # The pages' threads share a warehouse.
        self._listings: dict[str, dict[str, Info]] = {}  # by `_listed_with`
        self._small: dict[str, bytes] | None = None  # by `bundle.name_of`
        self._bundled: set[str] = set()
        copies.delete_abandoned()

    def __str__(self) -> str:
        return self._remote.name

    @cached_property
    def local(self) -> Path:  # type: ignore[override]
        return copies.new_folder(self, self._identity)

    def names(self, folder: str) -> list[str]:
        with self._guard:
            found = self._remote.list(folder)
            if found.keys() - self._listings.get(folder, {}).keys():  # New markers may name files that are new too.
                self._listings = {}
            self._listings[folder] = found
        return list({key.removeprefix(f"{folder}/").partition("/")[0] for key in found})

    def find(self, pattern: str) -> list[str]:
        parts = pattern.split("/")
        if parts[0] == "data":
            folders = fnmatch.filter(self._listing("data"), "/".join(parts[:2]))
        else:
            folders = parts[:1] if len(parts) > 1 else []
        start = re.compile(re.escape(pattern).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") + "(?=/|$)")
        return list({found[0] for folder in folders for key in self._listing(folder) if (found := start.match(key))})

    def size_if_whole(self, key: str) -> int | None:
        """A store keeps all of an upload or none of it, so the listing tells enough."""
        return self._listing(_listed_with(key)).get(key, {}).get("size") or None

    def read(self, key: str) -> bytes | None:
        if _listed_with(key) not in bundle.FOLDERS:
            return self._remote.read(key)
        with self._guard:
            if (info := self._listing(_listed_with(key)).get(key)) is None:
                return None
            if self._small is None or bundle.name_of(key, info) not in self._small:
                self._gather()
            return (self._small or {}).get(bundle.name_of(key, info))

    def fetch(self, keys: Iterable[str]) -> list[Path]:
        with self._guard:
            files = {key: self.local / key for key in keys}
            absent = [key for key, file in files.items() if not file.exists()]
            small = {key: self.read(key) for key in absent if _listed_with(key) in bundle.FOLDERS}

        def download(key: str) -> None:
            (draft := files[key].with_name(f".{secrets.token_hex(8)}")).parent.mkdir(parents=True, exist_ok=True)
            try:
                if (content := small.get(key)) is None:
                    self._remote.fs.get_file(self._remote.path(key), str(draft))
                else:
                    draft.write_bytes(content)
                draft.rename(files[key])
            except FileNotFoundError:
                self._listings.get(_listed_with(key), {}).pop(key, None)

        self._remote.each(download, absent)
        return list(files.values())

    def write(self, key: str, content: bytes) -> None:
        remote, conditions = self._remote, {}
        if self._lease and remote.is_s3:
            with remote.asking():
                try:
                    conditions = {"IfMatch": remote.fs.info(remote.path(key), refresh=True)["ETag"]}
                except FileNotFoundError:
                    conditions = {"mode": "create"}
        self._confirm()
        try:
            remote.write(key, content, **conditions)
        except InputError:
            self._confirm()
            raise
        self._listings.pop(_listed_with(key), None)
        (self.local / key).unlink(missing_ok=True)

    def claim(self, key: str, content: bytes) -> bytes:
        self._confirm()
        self._listings.pop(_listed_with(key), None)
        try:
            self._remote.write(key, content, mode="create")
        except InputError:
            if (first := self._remote.read(key)) is None:
                raise
            return first
        return content

    def store(self, staged: Path, folders: Mapping[str, str], kept: Mapping[str, Sequence[str]]) -> None:
        remote = self._remote
        sources: dict[str, Sequence[Path | str]] = {name: [*(staged / name).glob("*")] for name in folders}
        sources |= kept
        files = {f"{folders[table]}/{Path(each).name}": each for table in folders for each in sources[table]}

        def send(key: str) -> None:
            if isinstance(source := files[key], Path):
                remote.fs.put_file(str(source), remote.new_path(key))
            else:
                remote.fs.cp_file(remote.path(source), remote.new_path(key))

        # As a folder's staging does, this tells the next writer what to clean up.
        remote.write(staged.relative_to(self.local).as_posix(), b"")
        self._listings = {}
        try:
            remote.each(send, files)
            self._confirm()
        except BaseException:
            with suppress(InputError):  # The next writer may have cleaned up already.
                remote.delete(files)
            self._confirm()
            raise
        shutil.rmtree(staged)

    def rename(self, draft: Path, key: str) -> None:
        self.write(key, draft.read_bytes())

    def settle(self, folder: str) -> None:
        with self._guard:
            small = self._gather()
            if small.keys() != self._bundled:
                self.write(BUNDLE, bundle.pack(small))
                self._bundled = set(small)
        self._confirm()

    def delete(self, keys: Iterable[str]) -> None:
        doomed = set(keys)
        listings = {folder: self._listing(folder) for folder in map(_listed_with, doomed)}
        if files := [
            key for listing in listings.values() for key in listing if doomed.intersection(_with_folders(key))
        ]:
            self._confirm()
            self._remote.delete(files)
        for key in files:
            del listings[_listed_with(key)][key]
        Folder(self.local).delete(doomed)

    def delete_versions(self) -> None:
        self.settle("commits")
        versions.delete_versions(self._remote)

    def drop_copies(self, runs: Iterable[tuple[str, int]]) -> None:
        kept = {(f"dt={day}", f"run={run}"): run for day, run in runs}
        newest = max(kept.values(), default=0)
        for folder in copies.folders_of(self._identity):
            with suppress(OSError):  # Its command has just ended.
                for run in list(folder.glob("data/*/dt=*/run=*")):
                    # The newest run, or a higher one, may have been committed since the markers were read.
                    is_newer = int(run.name.removeprefix("run=")) >= newest and not self._lease
                    if (run.parent.name, run.name) not in kept and not is_newer:
                        shutil.rmtree(run, ignore_errors=True)

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        self._lease = lease = Lease(self._remote, seconds)
        self._listings = {}
        try:
            yield
        finally:
            self._lease = None
            lease.release()

    def _confirm(self) -> None:
        if self._lease:
            self._lease.confirm()

    def _listing(self, folder: str) -> dict[str, Info]:
        """Each folder is listed once. That of `data` has only the tables' folders."""
        with self._guard:
            if folder not in self._listings:
                self._listings[folder] = self._remote.list(folder, deep=folder != "data")
            return self._listings[folder]

    def _gather(self) -> dict[str, bytes]:
        """The small files as they are listed: from the bundle, or one by one if it lacks them."""
        if self._small is None:
            self._small = bundle.unpack(self._remote.read(BUNDLE))
            self._bundled = set(self._small)
        listed = [each for folder in bundle.FOLDERS for each in self._listing(folder).items()]
        keys = {bundle.name_of(key, info): key for key, info in listed}
        absent = [name for name in keys if name not in self._small]
        contents = self._remote.each(self._remote.read, [keys[name] for name in absent])
        found = self._small | dict(zip(absent, contents, strict=True))
        self._small = {name: content for name in keys if (content := found[name]) is not None}
        return self._small


def _listed_with(key: str) -> str:
    """The folder whose listing has a key: its table's, or else the outermost."""
    return "/".join(key.split("/")[: 2 if key.startswith("data/") else 1])


def _with_folders(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.rpartition("/")[0]
