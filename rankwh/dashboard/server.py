"""`rankwh serve`: the gauges at /metrics and the dashboard at /, for this machine only."""

import contextlib
import re
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rankwh.dashboard.live import Live
from rankwh.errors import InputError
from rankwh.settings import Config, load_settings

_HOST = "127.0.0.1"
_TEXT = "text/plain; charset=utf-8"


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
    with Server(port, Live(load_settings(config), refresh)) as server, server.live:
        on_ready(server.url)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


class Server(ThreadingHTTPServer):
    def __init__(self, port: int, live: Live) -> None:
        self.live = live
        try:
            super().__init__((_HOST, port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {_HOST}:{port}: {error.args[-1]}. Choose another --port.") from None
        self.url = f"http://{_HOST}:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        # A web page can point its own name at 127.0.0.1, and then read what is served under that name.
        if not re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", self.headers.get("Host", ""), re.IGNORECASE):
            self._send(HTTPStatus.FORBIDDEN, _TEXT, f"Use {self.server.url}: only local host names are served.\n")
        elif path == "/metrics":
            self._send(HTTPStatus.OK, "text/plain; version=0.0.4; charset=utf-8", self.server.live.gauges())
        elif path != "/":
            self._send(HTTPStatus.NOT_FOUND, _TEXT, "The pages are / and /metrics.\n")
        else:
            try:
                self._send(HTTPStatus.OK, "text/html; charset=utf-8", self.server.live.page())
            except InputError as error:
                self._send(HTTPStatus.SERVICE_UNAVAILABLE, _TEXT, f"{error}\n")

    do_HEAD = do_GET

    def _send(self, status: HTTPStatus, content_type: str, text: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        if self.server.live.refresh:
            self.send_header("Refresh", str(max(30, round(self.server.live.refresh))))
        with contextlib.suppress(ConnectionError):  # The client has left.
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for every scrape would bury the warnings."""
