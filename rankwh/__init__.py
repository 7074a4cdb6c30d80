"""rankwh: verified NDCG and MAP from search and recommendation logs, computed in SQL.

Each command is a function of the same name. They load on first use, so that none pays for
another's libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "CheckFailed": "errors",
    "InputError": "errors",
    "Rows": "results",
    "load_settings": "settings",
    "metrics": "daily.build",
    "verify": "daily.audit",
    "explain": "daily.inspection",
    "sql": "daily.inspection",
    "query": "warehouse.query",
    "init": "onboarding.draft",
    "demo": "onboarding.demo_files",
    "evaluate": "offline.scoring",
    "alerts": "monitoring.alerting",
    "drilldown": "monitoring.segments",
    "prometheus": "monitoring.gauges",
    "serve": "monitoring.server",
    "compare": "decisions.comparison",
    "correlate": "decisions.correlation",
    "report": "dashboard.page",
    "publish": "postgres.publishing",
    "dcg": "reference",
    "ndcg": "reference",
    "average_precision": "reference",
    "weighted_ap": "reference",
    "time_decayed_ap": "reference",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from rankwh.daily.audit import verify as verify
    from rankwh.daily.build import metrics as metrics
    from rankwh.daily.inspection import explain as explain
    from rankwh.daily.inspection import sql as sql
    from rankwh.errors import CheckFailed as CheckFailed
    from rankwh.errors import InputError as InputError
    from rankwh.onboarding.demo_files import demo as demo
    from rankwh.onboarding.draft import init as init
    from rankwh.reference import average_precision as average_precision
    from rankwh.reference import dcg as dcg
    from rankwh.reference import ndcg as ndcg
    from rankwh.reference import time_decayed_ap as time_decayed_ap
    from rankwh.reference import weighted_ap as weighted_ap
    from rankwh.results import Rows as Rows
    from rankwh.settings import load_settings as load_settings
    from rankwh.warehouse.query import query as query


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rankwh' has no attribute '{name}'")
    return getattr(import_module(f"rankwh.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
