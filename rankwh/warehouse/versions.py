"""A bucket with versioning keeps every file that was deleted or replaced, so forgetting must delete those too."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from rankwh.results.errors import InputError
from rankwh.warehouse.place import BUNDLE
from rankwh.warehouse.remote import Remote

log = logging.getLogger(__name__)

# The files that may name a user. The prefix may hold others, which are not ours to delete.
_PERSONAL = re.compile(rf"data/\w+/dt=[\d-]{{10}}/run=\d+/[^/]+|reported/[^/]+/[\d-]{{10}}\.json|{re.escape(BUNDLE)}")
_MAY_KEEP = "If %s keeps versions or deleted files, those may still have the users: %s. Delete them with its own tools."


def delete_versions(remote: Remote) -> None:
    if not remote.is_s3:
        log.warning(_MAY_KEEP, remote.name, "rankwh can delete them only on S3")
        return
    bucket, prefix, _ = remote.fs.split_path(remote.prefix)
    prefix = f"{prefix}/" if prefix else ""

    def delete(entry: dict[str, Any]) -> None:
        try:
            remote.fs.call_s3("delete_object", Bucket=bucket, Key=entry["Key"], VersionId=entry["VersionId"])
        except PermissionError:
            raise InputError(
                f"{remote.name} keeps old versions of its files, which still have the users, and refuses to delete "
                "them.\nRun `rankwh repair` with credentials that have s3:DeleteObjectVersion, once no object lock "
                "holds them."
            ) from None

    with remote.asking():
        try:
            pages = list(_pages(remote, bucket, prefix))
        except PermissionError:
            log.warning(_MAY_KEEP, remote.name, "these credentials lack s3:ListBucketVersions")
            return
    versions = [each for page in pages for each in page.get("Versions", []) if not each["IsLatest"]]
    # The markers of deletion go last, or the versions under them would come back.
    for entries in (versions, [each for page in pages for each in page.get("DeleteMarkers", [])]):
        remote.each(delete, [each for each in entries if _PERSONAL.fullmatch(each["Key"].removeprefix(prefix))])


def _pages(remote: Remote, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
    after: dict[str, str] = {}
    while True:
        yield (page := remote.fs.call_s3("list_object_versions", Bucket=bucket, Prefix=prefix, **after))
        if not page["IsTruncated"]:
            return
        after = {name: page[f"Next{name}"] for name in ("KeyMarker", "VersionIdMarker") if page.get(f"Next{name}")}
