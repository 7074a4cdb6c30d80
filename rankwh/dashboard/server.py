"""`rankwh serve`: the pages, and the gauges at /metrics, for this machine only."""

import logging
import socket
import threading
from collections.abc import Callable
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from rankwh.dashboard.live import Live
from rankwh.dashboard.routes import application
from rankwh.results.errors import InputError
from rankwh.settings import Config, load_settings

_HOST = "127.0.0.1"
# Enough that a scrape is answered while pages are being worked out.
_THREADS = 16


def serve(
    port: int = 9797,
    *,
    refresh: float | None = None,
    config: Config = "rankwh.toml",
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve until interrupted. With `refresh`, rebuild today that many seconds after each build ends.

    `on_ready` is given the address, which tells the port if `port` is 0.
    """
    Server(port, Live(load_settings(config), refresh)).run(on_ready)


class Server:
    def __init__(self, port: int, live: Live) -> None:
        try:
            listener = socket.create_server((_HOST, port))
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {_HOST}:{port}: {error.args[-1]}. Choose another --port.") from None
        self.live = live
        self.url = "http://{}:{}".format(*listener.getsockname())
        # Neither a request that waits its turn nor a client that has left is news.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._channels: dict[Any, Any] = {}
        self._waitress: Any = create_server(
            application(live), self._channels, sockets=[listener], threads=_THREADS, log_socket_errors=False
        )

    def run(self, on_ready: Callable[[str], object]) -> None:
        """Return on Ctrl-C, or once another thread has called `stop`."""
        with self.live:
            try:
                on_ready(self.url)
                self._waitress.run()
            finally:
                self._waitress.task_dispatcher.shutdown()
                wasyncore.close_all(self._channels)

    def stop(self) -> None:
        # A response may wake the server first, and it must not close the trigger while that is still being pulled.
        pulling = threading.Lock()

        def close() -> None:
            with pulling:
                wasyncore.close_all(self._channels)

        with pulling:
            self._waitress.trigger.pull_trigger(close)
