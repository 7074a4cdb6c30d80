"""The writer's lock in a store that has no locks.

The lock belongs to whoever made the highest numbered file in `.locks`, and a store lets only one writer make each.
The holder rewrites its file while it lives, and empties it at the end. The next number may be taken once that file
is empty, or has gone unwritten for a lease. Its age is told by the store's clock, so the workers' clocks do not matter.
"""

import secrets
import threading
import time
from contextlib import suppress

from rankwh.results.errors import InputError
from rankwh.warehouse.place import Busy
from rankwh.warehouse.remote import Info, Remote

LEASE_SECONDS = 60.0
_FOLDER = ".locks"
_CLOCK = f"{_FOLDER}/clock"


class Lease:
    def __init__(self, remote: Remote, seconds: float) -> None:
        """Take the lock, or raise Busy after this long."""
        self._remote, self._token = remote, secrets.token_hex(16).encode()
        deadline, started = time.monotonic() + seconds, time.monotonic()
        while not self._take():
            if time.monotonic() >= deadline:
                raise Busy
            time.sleep(min(LEASE_SECONDS / 12, 0.1 + (time.monotonic() - started) / 4))
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._renewer.start()

    def confirm(self) -> None:
        """If this returns, no other writer has been at work since the lock was taken."""
        if max(self._taken(), default=0) != self._number:
            raise InputError(
                f"this command stood still for over {LEASE_SECONDS:g} seconds, and another writer has taken its turn "
                f"in {self._remote.name}.\nRun it again. Every published day is whole."
            )

    def release(self) -> None:
        self._ended.set()
        self._renewer.join()
        with suppress(InputError):  # The lease then runs out.
            self._remote.write(_key(self._number), b"")

    def _take(self) -> bool:
        taken = self._taken()
        last = max(taken, default=0)
        if last and taken[last]["size"] and not self._has_run_out(last):
            return False
        self._number = last + 1
        try:
            self._remote.write(_key(self._number), self._token, mode="create")
        except InputError:
            # Either another writer was first, or the answer was lost and the library's second try met our own file.
            if self._number > max(self._taken(), default=0):
                raise
            if self._remote.read(_key(self._number)) != self._token:
                return False
        if max(taken := self._taken(), default=0) != self._number:  # The number had been used and deleted.
            return False
        self._remote.delete(_key(number) for number in taken if number < self._number)
        return True

    def _has_run_out(self, number: int) -> bool:
        remote = self._remote
        remote.write(_CLOCK, self._token)
        with remote.asking():
            try:
                age = remote.fs.modified(remote.path(_CLOCK)) - remote.fs.modified(remote.path(_key(number)))
            except FileNotFoundError:
                return False
        return bool(age.total_seconds() > LEASE_SECONDS)

    def _renew(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 4):
            with suppress(InputError):
                self._remote.write(_key(self._number), self._token)

    def _taken(self) -> dict[int, Info]:
        names = {key.rpartition("/")[2]: info for key, info in self._remote.list(_FOLDER).items()}
        return {int(name): info for name, info in names.items() if name.isdecimal()}


def _key(number: int) -> str:
    return f"{_FOLDER}/{number}"
