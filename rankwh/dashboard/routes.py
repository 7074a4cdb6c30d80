"""The web application: from an address to a page, or to what is wrong with it."""

import re
from http import HTTPStatus
from urllib.parse import parse_qs

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from rankwh.dashboard.address import PAGES, Address, BadAddress, UnknownQuery, misspelled
from rankwh.dashboard.live import Live
from rankwh.dashboard.page import templates
from rankwh.results.errors import InputError

_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_SHORTEST_RELOAD_SECONDS = 30
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def application(live: Live) -> Flask:
    app = Flask(__name__, static_folder=None)

    def with_banners(html: str) -> str:
        slips = misspelled(list(request.args))
        banners = templates().get_template("banners.html").render(failures=live.failures, slips=slips)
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
        address = Address()
        try:
            address = _address(request.args.to_dict(flat=False))
            if "latest" in request.args or "place" in request.args or "" in request.args.values():
                return redirect(address.url(page))
            return answer(page, address)
        except UnknownQuery:
            return redirect(address.but(query=None, search=address.query).url("queries"))
        except BadAddress as error:
            slip = live.slip(page, address, str(error))
            return (with_banners(slip), HTTPStatus.BAD_REQUEST) if slip else refusal(HTTPStatus.BAD_REQUEST, str(error))

    def answer(page: str, address: Address) -> ResponseReturnValue:
        if address.format:
            text, name = live.download(page, address)
            # Without a byte-order mark, Excel takes UTF-8 for a local code page.
            content = text.encode("utf-8" if text.isascii() else "utf-8-sig")
            return Response(
                content, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={name}"}
            )
        reload = {"Refresh": str(max(_SHORTEST_RELOAD_SECONDS, round(live.refresh)))} if live.refresh else {}
        return with_banners(live.page(page, address)), reload

    @app.errorhandler(InputError)
    def unreadable(error: InputError) -> ResponseReturnValue:
        return refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error))

    @app.errorhandler(HTTPStatus.NOT_FOUND)
    def not_found(error: HTTPException) -> ResponseReturnValue:
        return refusal(HTTPStatus.NOT_FOUND, f"the pages are {', '.join(f'/{each}' for each in PAGES)} and /metrics.")

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _address(parameters: dict[str, list[str]]) -> Address:
    """The form sends two fields of its own. `place` is a dimension and its segment, which one control chooses.

    `latest` is the day that the form showed for want of a date. If that is left alone, the page follows the latest day.
    """
    address = Address.parse(parameters | parse_qs("&".join(parameters.get("place", []))))
    if "place" in parameters or "latest" in parameters:
        first, last = sorted([address.date or "", address.to or ""]) if address.is_range else (address.date, address.to)
        is_untouched = not last and [first] == parameters.get("latest")
        return address.but(date=None if is_untouched else first, to=last)
    return address
