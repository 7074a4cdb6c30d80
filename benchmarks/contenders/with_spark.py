"""DataFrames in local mode, with a shuffle partition per core. MLlib's RankingMetrics would go through Python rows."""

import os
import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
OPTIONS = {
    "spark.driver.memory": "4g",
    "spark.sql.shuffle.partitions": os.cpu_count(),
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[*]").config(map=OPTIONS).getOrCreate()
grade, position, query = f.col("grade"), f.col("position"), Window.partitionBy("query_id")
judgments = spark.read.parquet(sys.argv[1])

ideal = (
    judgments.withColumn("position", f.row_number().over(query.orderBy(grade.desc())))
    .groupBy("query_id")
    .agg(f.sum(f.when(position <= 10, grade / f.log2(position + 1))).alias("ideal"), f.count("*").alias("relevant"))
)
found = (
    spark.read.parquet(sys.argv[2])
    .where(position <= 10)
    .join(judgments, ["query_id", "item_id"])
    .withColumn("precision", f.row_number().over(query.orderBy(position)) / position)
    .groupBy("query_id")
    .agg(f.sum(grade / f.log2(position + 1)).alias("dcg"), f.sum("precision").alias("precisions"))
)
scores = ideal.join(found, "query_id", "left").fillna(0)
ndcg, ap = scores.selectExpr("avg(dcg / ideal)", "avg(precisions / relevant)").first()
print("ndcg@10", ndcg)
print("ap@10", ap)
