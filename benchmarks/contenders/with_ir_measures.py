"""For Parquet. On TREC text, the contender is the ir_measures command itself."""

import sys

from ir_measures import AP, calc_aggregate, nDCG
from nested import judgments_and_run

for measure, value in calc_aggregate([nDCG @ 10, AP @ 10], *judgments_and_run(*sys.argv[1:])).items():
    print(measure, value)
