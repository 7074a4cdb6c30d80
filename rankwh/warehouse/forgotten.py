"""forgotten.json: forgotten users and their devices, as salted digests, so that no rebuild brings them back."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rankwh.results.errors import InputError
from rankwh.warehouse.place import Place

NAME = "forgotten.json"
# BLANK replaces a text that was removed. A request whose id contained its user's gets a new id with the prefix.
BLANK = "(forgotten)"
NEW_ID_PREFIX = "forgotten-"
UNFINISHED = "`rankwh forget` did not finish, so some days may still have its users. Run `rankwh repair`."


class Forgotten:
    def __init__(self, root: Place) -> None:
        self._root = root
        stored, new = root.read(NAME), {"salt": secrets.token_hex(16), "words": {}, "is_unfinished": False}
        try:
            content: Any = new if stored is None else json.loads(stored)
            self.salt: str = content["salt"]
            # For each digest, the number of words in its id, which tells how to look for the id in a text.
            self.words: dict[str, int] = dict(content["words"])
            self.devices: dict[str, int] = dict(content.get("devices", {}))
            self.is_unfinished: bool = content["is_unfinished"]
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{root}/{NAME} is damaged, so a build could bring forgotten users back.\n"
                "Restore it from a backup, or delete it and run `rankwh forget` again with all of their ids."
            ) from None

    def __bool__(self) -> bool:
        return bool(self.words)

    def holds(self, user_id: str | None) -> bool:
        return user_id is not None and self.digest(user_id) in self.words

    def may_have_rewritten(self, rows: Sequence[Mapping[str, Any]]) -> bool:
        """Whether the request of these impressions may have lost something. A session alone may tie one to a user."""
        ids = {row.get(name) for row in rows for name in ("user_id", "device_id")} - {None}
        digests = {self.digest(str(each)) for each in ids}
        return any(each in self.words or each in self.devices for each in digests) or (
            not ids and any(row.get("session_id") for row in rows)
        )

    def new_request_id(self, request_id: str) -> str:
        """What a request is published as if its own id mentions a forgotten user."""
        return NEW_ID_PREFIX + self.digest(f"request {request_id}")[:24]

    def digest(self, text: str) -> str:
        return hashlib.sha256((self.salt + text).encode()).hexdigest()

    def add(self, words_by_id: Iterable[tuple[str, int]]) -> None:
        """Record these ids, and that the stored days may still have them."""
        self.words |= {self.digest(user_id): words for user_id, words in words_by_id}
        self._save(is_unfinished=True)

    def add_devices(self, words_by_id: Sequence[tuple[str, int]]) -> None:
        if words_by_id:
            self.devices |= {self.digest(device_id): words for device_id, words in words_by_id}
            self._save(is_unfinished=self.is_unfinished)

    def finish(self) -> None:
        self._save(is_unfinished=False)

    def _save(self, *, is_unfinished: bool) -> None:
        self.is_unfinished = is_unfinished
        content = {"is_unfinished": is_unfinished, "salt": self.salt, "words": self.words, "devices": self.devices}
        self._root.write(NAME, json.dumps(content, indent=1, sort_keys=True).encode())
