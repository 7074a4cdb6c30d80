from .daily.audit import verify as verify
from .daily.build import metrics as metrics
from .daily.inspection import explain as explain
from .daily.inspection import sql as sql
from .dashboard.page import report as report
from .dashboard.server import serve as serve
from .decisions.comparison import compare as compare
from .decisions.correlation import correlate as correlate
from .errors import CheckFailed as CheckFailed
from .errors import InputError as InputError
from .monitoring.alerting import alerts as alerts
from .monitoring.gauges import prometheus as prometheus
from .monitoring.segments import drilldown as drilldown
from .offline.scoring import evaluate as evaluate
from .offline.scoring import scoring_sql as scoring_sql
from .onboarding.demo_files import demo as demo
from .onboarding.draft import init as init
from .postgres.publishing import publish as publish
from .reference import average_precision as average_precision
from .reference import dcg as dcg
from .reference import ndcg as ndcg
from .reference import time_decayed_ap as time_decayed_ap
from .reference import weighted_ap as weighted_ap
from .results import Rows as Rows
from .settings import load_settings as load_settings
from .warehouse.query import query as query

__version__: str
