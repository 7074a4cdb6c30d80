"""Posts what fired, and finds out whether it arrived. The address is a password: no message holds any part of it."""

import json
import logging
import os
import time
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from urllib.error import HTTPError

from rankwh.alerting import chat
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.settings.monitoring import Alerts, WebhookFormat

log = logging.getLogger(__name__)

VARIABLE = "RANKWH_WEBHOOK"
_TIMEOUT_SECONDS = 10
_PAUSES = (1, 4, 10)  # seconds between attempts, unless the service asks for others
_LONGEST_PAUSE = 60
_ANSWER_BYTES = 65_536
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# "Too many messages", as DingTalk, Feishu and WeCom say it under HTTP 200.
_PASSING_CODES = (130101, 410100, 11232, 45009)


class _Failure(Exception):
    def __init__(self, cause: str, *, may_pass: bool, pause: float | None = None) -> None:
        super().__init__(cause)
        self.may_pass, self.pause = may_pass, pause


@dataclass(frozen=True)
class Webhook:
    address: str = field(repr=False)
    form: WebhookFormat

    @classmethod
    def of(cls, settings: Settings, surface: str | None = None) -> "Webhook | None":
        """A surface's own, or else the one in the environment, or else the one in the settings."""
        alerts = settings.on(surface).alerts
        variable = os.environ.get(VARIABLE) if alerts.webhook == settings.alerts.webhook else None
        try:
            secret = Alerts.is_address(variable) if variable else alerts.webhook
        except ValueError as error:
            raise InputError(f"{VARIABLE}: {error}.") from None
        if not secret:
            return None
        address = secret.get_secret_value()
        return cls(address, alerts.webhook_format or chat.format_of(address))

    def post(self, lines: Sequence[str], firing: Sequence[Row]) -> bool:
        """Whether it arrived. A failure is a warning: the alerts are still printed, and still set the exit code."""
        body = json.dumps(chat.payload(self.form, lines, firing), default=str).encode()
        pauses = list(_PAUSES)
        while True:
            try:
                self._send(body)
            except _Failure as failure:
                if failure.may_pass and pauses and (failure.pause or 0) <= _LONGEST_PAUSE:
                    usual = pauses.pop(0)
                    time.sleep(usual if failure.pause is None else failure.pause)
                    continue
                remedy = "" if failure.may_pass else " Check its address, its security settings and webhook_format."
                log.warning(
                    "The webhook did not take the alerts (%s). The next run posts them again.%s", failure, remedy
                )
                return False
            return True

    def _send(self, body: bytes) -> None:
        # The libraries' messages, and the service's, may quote the address. Only numbers and types are passed on.
        try:
            headers = {"Content-Type": "application/json", "User-Agent": "rankwh"}
            request = urllib.request.Request(self.address, body, headers)
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS) as response:
                answer = response.read(_ANSWER_BYTES)
        except HTTPError as error:
            with error:
                pause = _seconds(error.headers.get("Retry-After", ""))
            raise _Failure(f"HTTP {error.code}", may_pass=error.code in _PASSING_STATUSES, pause=pause) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            raise _Failure(type(cause).__name__, may_pass=isinstance(cause, ConnectionError | TimeoutError)) from None
        self._require_success(answer)

    def _require_success(self, answer: bytes) -> None:
        """Several services answer 200, and put the error in the body."""
        if self.form == "teams" and b"delivery failed" in answer:
            raise _Failure("Teams could not deliver it", may_pass=b"429" in answer)
        try:
            fields = dict(json.loads(answer))
        except (ValueError, TypeError):
            fields = {}
        code = fields.get("errcode")
        # Other receivers say {"code": 200, "msg": "ok"} when all is well.
        if self.form == "feishu" or ("msg" in fields and isinstance(fields.get("code"), int) and fields["code"] >= 400):
            code = fields.get("code", fields.get("StatusCode"))
        if isinstance(code, int) and code:
            raise _Failure(f"error code {code}", may_pass=code in _PASSING_CODES)
        if self.form in ("dingtalk", "wecom", "feishu") and code != 0:
            raise _Failure("its answer confirms nothing", may_pass=False)


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a time."""
    try:
        is_number = retry_after.replace(".", "", 1).isdecimal()
        return float(retry_after) if is_number else max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST becomes a GET without the alerts, and would pass for a delivery."""

    def redirect_request(self, *redirect: object, **named: object) -> None:
        return None
