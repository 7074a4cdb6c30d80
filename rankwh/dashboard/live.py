"""What the server shows, kept up with the warehouse and, with a refresh, with the logs."""

import html
import logging
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date
from typing import Self

from rankwh.daily.build import metrics
from rankwh.dashboard.page import render_page
from rankwh.errors import CheckFailed, InputError
from rankwh.monitoring.gauges import exposition, gauge, prometheus
from rankwh.settings import Settings
from rankwh.warehouse import Warehouse

log = logging.getLogger(__name__)

# Prometheus gives up on a scrape after ten seconds.
_SCRAPE_WAIT_SECONDS = 7
_LONGEST_REFRESH_SECONDS = 86_400


class Live:
    def __init__(self, settings: Settings, refresh: float | None = None) -> None:
        if refresh is not None and not 0 < refresh <= _LONGEST_REFRESH_SECONDS:
            raise InputError(f"--refresh is {refresh:g}. Give a number of seconds above 0, and a day at most.")
        self.settings, self.refresh = settings, refresh
        self._gauges = _View("The gauges could not be updated", settings, lambda: prometheus(config=settings))
        self._page = _View("The page could not be updated", settings, self._render_page)
        self._refreshes = _Attempts("The refresh failed")
        self._stopped = threading.Event()
        self._refresher = threading.Thread(target=self._keep_refreshing)

    def __enter__(self) -> Self:
        if self.refresh:
            self._refresher.start()
        else:
            self._gauges.catch_up(0)
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        if self.refresh:
            self._refresher.join()
        self._gauges.close()
        self._page.close()

    def gauges(self) -> str:
        """The last good figures, and whether they are being kept up."""
        self._gauges.catch_up(_SCRAPE_WAIT_SECONDS)
        health = [gauge("update_failed", "1 if the warehouse could not be read.", bool(self._gauges.attempts.failure))]
        if self.refresh:
            refreshes = self._refreshes
            health += [
                gauge("refresh_failed", "1 if the last rebuild of today failed.", bool(refreshes.failure)),
                gauge("refresh_timestamp_seconds", "When today was last rebuilt; 0 if never.", refreshes.succeeded_at),
            ]
        return self._gauges.text + exposition(health)

    def page(self) -> str:
        """The last good dashboard, headed by any failure since."""
        self._page.catch_up(None)
        failures = [each.failure for each in (self._refreshes, self._page.attempts) if each.failure]
        if not self._page.text:
            raise InputError("\n".join(failures))
        style = "margin:0;padding:1em;background:#b3261e;color:#fff"
        banner = "".join(f'<p role="alert" style="{style}">{html.escape(failure)}</p>' for failure in failures)
        return re.sub(r"<body[^>]*>", lambda tag: tag[0] + banner, self._page.text, count=1)

    def _render_page(self) -> str:
        return render_page(self.settings)

    def _keep_refreshing(self) -> None:
        while not self._stopped.is_set():
            self._refreshes.make(lambda: metrics(self.settings.today(), config=self.settings))
            self._gauges.catch_up(None)
            self._stopped.wait(self.refresh)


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


class _View:
    """A text that is rendered again, in a thread of its own, when the warehouse has changed."""

    def __init__(self, complaint: str, settings: Settings, render: Callable[[], str]) -> None:
        self.text = ""
        self.attempts = _Attempts(complaint)
        self._settings, self._render = settings, render
        self._runs: dict[date, int] | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)

    def catch_up(self, seconds: float | None) -> None:
        """Wait at most this long; the work goes on."""
        wait([self._worker.submit(self.attempts.make, self._update)], seconds)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _update(self) -> None:
        if (runs := Warehouse(self._settings).runs) != self._runs:
            self.text, self._runs = self._render(), runs
