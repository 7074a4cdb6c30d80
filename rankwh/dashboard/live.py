"""What the server shows, kept up with the settings, the warehouse and, with a refresh, the logs."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Self

from rankwh.daily.build import metrics
from rankwh.dashboard.address import Address
from rankwh.dashboard.page import compile_templates, download, render, render_slip
from rankwh.dashboard.snapshot import Snapshot
from rankwh.gauges.prometheus import exposition, gauge, prometheus
from rankwh.results.errors import CheckFailed, InputError
from rankwh.settings import Settings, load_settings
from rankwh.warehouse import Warehouse

log = logging.getLogger(__name__)

# Prometheus gives up on a scrape after ten seconds.
_SCRAPE_WAIT_SECONDS = 7
_LONGEST_REFRESH_SECONDS = 86_400


class Live:
    def __init__(self, settings: Settings, refresh: float | None = None) -> None:
        if refresh is not None and not 0 < refresh <= _LONGEST_REFRESH_SECONDS:
            raise InputError(f"--refresh is {refresh:g}. Give a number of seconds above 0, and a day at most.")
        self.refresh = refresh
        self._settings, self._written = settings, _written(settings)
        self._snapshot: Snapshot | None = None
        self._lock = threading.RLock()
        self._gauges = ""
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._updates = _Attempts("The gauges could not be updated")
        self._reloads = _Attempts("The settings have changed, but the earlier ones are still in use")
        self._refreshes = _Attempts("The refresh failed")
        self._stopped = threading.Event()
        self._refresher = threading.Thread(target=self._keep_refreshing)

    def __enter__(self) -> Self:
        compile_templates()
        if self.refresh:
            self._refresher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        if self.refresh:
            self._refresher.join()
        self._worker.shutdown(cancel_futures=True)

    @property
    def failures(self) -> list[str]:
        return [each.failure for each in (self._reloads, self._refreshes) if each.failure]

    def page(self, page: str, address: Address) -> str:
        snapshot = self._current()
        return snapshot.remember((page, address), lambda: render(snapshot, page, address))

    def download(self, page: str, address: Address) -> tuple[str, str]:
        return download(self._current(), page, address)

    def slip(self, page: str, address: Address, message: str) -> str | None:
        return render_slip(self._current(), page, address, message)

    def gauges(self) -> str:
        """The last good figures, and whether they are being kept up."""
        self._catch_up(_SCRAPE_WAIT_SECONDS)
        health = [gauge("update_failed", "1 if the warehouse could not be read.", bool(self._updates.failure))]
        if self.refresh:
            refreshes = self._refreshes
            health += [
                gauge("refresh_failed", "1 if the last rebuild of today failed.", bool(refreshes.failure)),
                gauge("refresh_timestamp_seconds", "When today was last rebuilt; 0 if never.", refreshes.succeeded_at),
            ]
        return self._gauges + exposition(health)

    def _current_settings(self) -> Settings:
        def reload() -> None:
            self._settings, self._snapshot = load_settings(self._settings.file), None

        with self._lock:
            if (written := _written(self._settings)) != self._written:
                self._written = written
                self._reloads.make(reload)
            return self._settings

    def _current(self) -> Snapshot:
        with self._lock:
            settings = self._current_settings()
            if not self._snapshot or self._snapshot.warehouse.commits != Warehouse(settings).commits:
                self._snapshot = Snapshot(settings)
            return self._snapshot

    def _catch_up(self, seconds: float | None) -> None:
        """Wait for the gauges at most this long; the work goes on."""

        def update() -> None:
            work = partial(prometheus, config=(settings := self._current_settings()))
            # While every day is refused there is nothing for a page to show, but the gauges say so.
            self._gauges = self._current().remember("gauges", work) if Warehouse(settings).days else work()

        wait([self._worker.submit(self._updates.make, update)], seconds)

    def _keep_refreshing(self) -> None:
        def rebuild() -> None:
            settings = self._current_settings()
            metrics(settings.today(), config=settings)

        while not self._stopped.is_set():
            self._refreshes.make(rebuild)
            self._catch_up(None)
            self._stopped.wait(self.refresh)


def _written(settings: Settings) -> bytes | None:
    try:
        return settings.file.read_bytes()
    except OSError:
        return None


class _Attempts:
    """The outcome of a job that is repeated. No failure ends the server, and each is logged once."""

    def __init__(self, complaint: str) -> None:
        self.complaint = complaint
        self.failure: str | None = None
        self.succeeded_at = 0.0

    def make(self, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:
            failure = f"{self.complaint}: {error if isinstance(error, InputError | CheckFailed) else repr(error)}"
            if failure != self.failure:
                log.warning("%s", failure)
            self.failure = failure
        else:
            self.failure, self.succeeded_at = None, time.time()
