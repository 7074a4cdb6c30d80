"""The requests to a store that fsspec knows. A library's message may quote a secret, so none is passed on."""

import errno
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from rankwh.inputs.stores import Store, reaching, shown_address
from rankwh.results.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
# What a listing says of a file.
Info = dict[str, Any]

_AT_ONCE = 10


class Remote:
    def __init__(self, address: str) -> None:
        store = Store(address)
        self.fs, self.name = store.fs, store.name.rstrip("/")
        self.is_s3 = "s3" in self.fs.protocol
        self.prefix: str = self.fs._strip_protocol(address).rstrip("/")
        if self.is_s3 and shown_address(address) != address:
            raise InputError(
                f"the address of {self.name} has credentials in it, and S3 takes none there.\n"
                "Remove them, and set them as for the store's own tools."
            )

    def path(self, key: str) -> str:
        return f"{self.prefix}/{key}"

    def new_path(self, key: str) -> str:
        """The path of a file that is about to be written. Object stores have no folders to make."""
        if not self.fs.async_impl:
            self.fs.makedirs(self.path(key).rpartition("/")[0], exist_ok=True)
        return self.path(key)

    @contextmanager
    def asking(self) -> Iterator[None]:
        with reaching(self.name):
            try:
                yield
            except PermissionError:
                raise InputError(
                    f"access to {self.name} is denied.\n"
                    "Check that your credentials may list and read it and, to change it, write and delete."
                ) from None
            except FileNotFoundError:
                raise InputError(
                    f"{self.name} was not found, or has lost a file.\nCheck that the bucket exists, then run again."
                ) from None
            except Exception as error:
                is_told = isinstance(error, InputError) or "Credential" in type(error).__name__
                if is_told or getattr(error, "errno", None) == errno.ENOSPC:
                    raise
                raise InputError(
                    f"cannot reach {self.name} ({type(error).__name__}).\n"
                    "Check the connection and the address, then run again. Every published day is whole."
                ) from None

    def each(self, request: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Several requests at once, where the library allows that."""
        with self.asking(), ThreadPoolExecutor(_AT_ONCE if self.fs.async_impl else 1) as pool:
            return list(pool.map(request, items))

    def list(self, folder: str, *, deep: bool = True) -> dict[str, Info]:
        """By key, all the files under a folder; if not `deep`, its own files and folders."""
        with self.asking():
            self.fs.invalidate_cache()
            try:
                if deep:
                    found = self.fs.find(self.path(folder), detail=True).values()
                else:
                    found = self.fs.ls(self.path(folder), detail=True)
            except FileNotFoundError:
                return {}
        keys = {info["name"].removeprefix(self.path("")): info for info in found}
        return {key: info for key, info in keys.items() if key.startswith(f"{folder}/") and not key.endswith("/")}

    def read(self, key: str) -> bytes | None:
        with self.asking():
            try:
                return bytes(self.fs.cat_file(self.path(key)))
            except FileNotFoundError:
                return None

    def write(self, key: str, content: bytes, **conditions: str) -> None:
        with self.asking():
            self.fs.pipe_file(self.new_path(key), content, **conditions)

    def delete(self, keys: Iterable[str]) -> None:
        """One by one, because s3fs does not report the failures of a bulk deletion."""

        def delete(key: str) -> None:
            try:
                self.fs.rm_file(self.path(key))
            except FileNotFoundError:
                return

        self.each(delete, keys)
