"""Posts what fired. The address is a password: no message holds any part of it."""

import html
import json
import logging
import os
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError

from rankwh.errors import InputError
from rankwh.monitoring.series import Series
from rankwh.results import Row, readable
from rankwh.settings import Settings
from rankwh.settings.monitoring import Alerts

log = logging.getLogger(__name__)

VARIABLE = "RANKWH_WEBHOOK"
_TIMEOUT_SECONDS = 10
_MOST_LINES = 20


def address(settings: Settings) -> str | None:
    """From the environment, or else from the settings."""
    try:
        secret = Alerts.is_address(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else settings.alerts.webhook
    except ValueError as error:
        raise InputError(f"{VARIABLE}: {error}.") from None
    return secret.get_secret_value() if secret else None


def post(address: str, firing: Sequence[Row], *, simulated: bool) -> None:
    """A failure is a warning: the alerts are still printed, and still set the exit code."""
    body = json.dumps({"text": _text(firing, simulated), "alerts": firing}, default=str).encode()
    try:
        request = urllib.request.Request(address, body, {"Content-Type": "application/json", "User-Agent": "rankwh"})
        urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        # The libraries' own messages may quote the address.
        cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else type(getattr(error, "reason", error)).__name__
        log.warning("The webhook did not take the alerts (%s). Check its address.", cause)


def _text(firing: Sequence[Row], simulated: bool) -> str:
    lines = [f"rankwh: {len(firing):,} firing{' (simulated data)' if simulated else ''}"]
    for row in firing[:_MOST_LINES]:
        value, lower, upper = (readable(row[column]) for column in ("value", "lower", "upper"))
        lines.append(
            f"{row['dt']} {readable(Series.of(row).place)}: {row['metric']} is {value}, not {lower} to {upper}"
        )
    if len(firing) > _MOST_LINES:
        lines.append(f"and {len(firing) - _MOST_LINES:,} more")
    # Chat tools read <…> as a link or a mention.
    return html.escape("\n".join(lines), quote=False)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST becomes a GET without the alerts, and would pass for a delivery."""

    def redirect_request(self, *redirect: object, **named: object) -> None:
        return None
