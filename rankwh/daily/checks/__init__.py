"""Sets the SQL's tables beside the reference's figures."""

from rankwh.daily.checks.exposure import check_exposure
from rankwh.daily.checks.findings import Findings
from rankwh.daily.checks.requests import check_requests
from rankwh.daily.checks.totals import check_totals

__all__ = ["Findings", "check_exposure", "check_requests", "check_totals"]
