"""On TREC text. Its Numba code is already compiled and cached when it is timed."""

import sys

from ranx import Qrels, Run, evaluate

scores = evaluate(Qrels.from_file(sys.argv[1], "trec"), Run.from_file(sys.argv[2], "trec"), ["ndcg@10", "map"])
print("ndcg@10", scores["ndcg@10"])
print("ap", scores["map"])
