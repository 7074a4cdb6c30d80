"""The small files that every command reads of every day, packed into one so that they take one request.

It is only a cache. A file in it is named by what a listing says of the original, so one that has changed is not found.
"""

import io
import zipfile
import zlib
from collections.abc import Mapping

from fsspec.utils import tokenize

from rankwh.warehouse.remote import Info

FOLDERS = ("commits", "data/runs", "data/runs_copy", "data/daily_status")


def name_of(key: str, info: Info) -> str:
    return f"{key} {info['size']} {info.get('ETag') or info.get('etag') or tokenize(info)}"


def pack(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(name, files[name])
    return zlib.compress(packed.getvalue(), 1)  # As a whole, because one day's files are much like the next day's.


def unpack(packed: bytes | None) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(zlib.decompress(packed or b""))) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (zlib.error, zipfile.BadZipFile):
        return {}
