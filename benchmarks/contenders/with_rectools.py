"""RecTools has no grades: each relevant item gains 1."""

import sys

import pandas as pd
from rectools import Columns
from rectools.metrics import MAP, NDCG, calc_metrics

NAMES = {"query_id": Columns.User, "item_id": Columns.Item, "position": Columns.Rank}
judgments = pd.read_parquet(sys.argv[1]).rename(columns=NAMES)
run = pd.read_parquet(sys.argv[2]).rename(columns=NAMES)

measures = {"ndcg@10": NDCG(k=10, divide_by_achievable=True), "ap@10": MAP(k=10)}
for name, value in calc_metrics(measures, reco=run, interactions=judgments).items():
    print(name, value)
