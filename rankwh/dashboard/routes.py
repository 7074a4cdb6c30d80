"""The web application: from an address to a page, or to what is wrong with it."""

import re
from http import HTTPStatus
from urllib.parse import parse_qs

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from rankwh.dashboard.address import Address, BadAddress
from rankwh.dashboard.live import Live
from rankwh.dashboard.page import PAGES, templates
from rankwh.results.errors import InputError

_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_SHORTEST_RELOAD_SECONDS = 30
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def application(live: Live) -> Flask:
    app = Flask(__name__, static_folder=None)

    def with_banners(html: str) -> str:
        banners = templates().get_template("banners.html").render(failures=live.failures)
        return html.replace("<body>", f"<body>{banners}", 1)

    def refusal(status: HTTPStatus, message: str) -> ResponseReturnValue:
        return with_banners(templates().get_template("refusal.html").render(status=status, message=message)), status

    @app.before_request
    def only_local_names() -> None:
        # A web page can point its own name at 127.0.0.1, and then read what is served under that name.
        if not _LOCAL_HOST.fullmatch(request.headers.get("Host", "")):
            abort(Response("Only local host names are served, such as 127.0.0.1.\n", 403, mimetype="text/plain"))

    @app.get("/metrics")
    def gauges() -> ResponseReturnValue:
        return Response(live.gauges(), content_type="text/plain; version=0.0.4; charset=utf-8")

    @app.get("/", defaults={"page": ""})
    @app.get("/<page>")
    def pages(page: str) -> ResponseReturnValue:
        if page not in PAGES:
            abort(HTTPStatus.NOT_FOUND)
        parameters = request.args.to_dict(flat=False)
        # One control of the form chooses a dimension and its segment together.
        place = parameters.pop("place", None)
        address = Address.parse(parameters | parse_qs("&".join(place or [])))
        if place is not None or "" in request.args.values():
            return redirect(address.url(page))
        reload = {"Refresh": str(max(_SHORTEST_RELOAD_SECONDS, round(live.refresh)))} if live.refresh else {}
        return with_banners(live.page(page, address)), reload

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> ResponseReturnValue:
        is_the_address = isinstance(error, BadAddress)
        return refusal(HTTPStatus.BAD_REQUEST if is_the_address else HTTPStatus.SERVICE_UNAVAILABLE, str(error))

    @app.errorhandler(HTTPStatus.NOT_FOUND)
    def not_found(error: HTTPException) -> ResponseReturnValue:
        return refusal(HTTPStatus.NOT_FOUND, f"the pages are {', '.join(f'/{each}' for each in PAGES)} and /metrics.")

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
