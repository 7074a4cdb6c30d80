"""Sets the SQL's tables beside the reference's figures."""

from rankwh.daily.verification.exposure import check_exposure
from rankwh.daily.verification.findings import Findings
from rankwh.daily.verification.requests import check_requests
from rankwh.daily.verification.scope import Scope
from rankwh.daily.verification.totals import check_totals

__all__ = ["Findings", "Scope", "check_exposure", "check_requests", "check_totals"]
