"""S3 and the other stores that fsspec knows.

A library's own message may quote a key or a signed address, so a failure is told by its type alone.
"""

import errno
import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rankwh.results.errors import InputError, listed

# By default s3fs reads far ahead of the bytes that are asked for, and does not see new files.
_S3_OPTIONS = {"default_cache_type": "none", "use_listings_cache": False}


def is_address(path: str) -> bool:
    return re.match(r"[a-zA-Z][\w+]+://", path) is not None


def shown_address(path: str) -> str:
    """An address without its user, password and signature. A path on a disk stays as it is."""
    if not is_address(path):
        return path
    # Azure names the container where others name the user.
    if not re.match(r"(abfss?|az)://[\w$-]+@", path):
        path = re.sub(r"(?<=://)[^/]*(:[^@]*)?@", "", path)
    return re.sub(r"\?[^/]*=.*", "", path)


def changed_message(files: list[str]) -> str:
    return f"{listed(files)} changed while it was being read.\nRun again when the export has finished."


def require(module: str, extra: str, name: str) -> None:
    try:
        for each in (module, "pyarrow"):
            importlib.import_module(each)
    except ImportError:
        raise InputError(
            f"{name} needs the extra `{extra}`.\nInstall it in rankwh's checkout with: pip install '.[{extra}]'"
        ) from None


@contextmanager
def reaching(name: str) -> Iterator[None]:
    """Turn whatever a store or a table's library raises into a short message."""
    try:
        yield
    except Exception as error:
        raise _explained(error, name) from None


def _explained(error: Exception, name: str) -> InputError:
    if isinstance(error, InputError):
        return error
    kind, number = type(error).__name__, getattr(error, "errno", None)
    if isinstance(error, FileNotFoundError) or number == errno.EBUSY:
        return InputError(changed_message([name]))
    if number == errno.ENOSPC:
        return InputError(f"there is no room for a copy of {name}.\nFree some disk space, then run again.")
    if "Credential" in kind:
        return InputError(f"no credentials were found for {name}.\nSet them as for the store's own tools.")
    if isinstance(error, PermissionError) or re.search(r"AccessDenied|403 Forbidden", str(error)):
        return InputError(f"access to {name} is denied.\nCheck that your credentials may list and read it.")
    if is_address(name):
        return InputError(f"cannot fetch {name} ({kind}).\nCheck the connection and the address, then run again.")
    return InputError(f"cannot read {name} ({kind}).\nCheck that it is whole, and that its own library can read it.")


class Store:
    """The file system of an address."""

    def __init__(self, address: str) -> None:
        self.name = shown_address(address)
        is_s3 = address.startswith(("s3://", "s3a://"))
        require("s3fs" if is_s3 else "fsspec", "s3", self.name)
        import fsspec

        scheme = address.partition(":")[0]
        try:
            fsspec.get_filesystem_class(scheme)
        except (ImportError, ValueError) as error:
            raise InputError(f"cannot read {self.name}: {str(error).rstrip('.')}.") from None
        with reaching(self.name):
            self.fs: Any = fsspec.url_to_fs(address, **(_S3_OPTIONS if is_s3 else {}))[0]

    def type_of(self, address: str) -> str | None:
        """'file', 'directory', or None for a glob and for what is not there."""
        try:
            return None if "*" in address else str(self.fs.info(address)["type"])
        except FileNotFoundError:
            return None

    def files(self, pattern: str) -> list[str]:
        """The addresses that match a glob. fsspec leaves out their scheme, host or account, which are put back."""
        start = "/".join(pattern.split("/")[:3]) + "/"
        inner = self.fs._strip_protocol(f"{start}x").removesuffix("x")
        found = self.fs.glob(pattern, detail=True)
        paths = [path for path, info in found.items() if info["type"] == "file" and not path.endswith("/")]
        return [
            start + path.removeprefix(inner) if path.startswith(inner) else self.fs.unstrip_protocol(path)
            for path in paths
        ]

    def has(self, folder: str, mark: str) -> bool:
        """Whether a folder has that subfolder, or files in it that match. A reader may be barred from outer folders."""
        inner, _, files = mark.partition("/")
        try:
            return self.type_of(f"{folder}/{inner}") == "directory" and bool(
                not files or self.files(f"{folder}/{mark}")
            )
        except PermissionError:
            return False
