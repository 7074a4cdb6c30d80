{{ rankwh.sampled('select * from recommendation_metrics where ' ~ rankwh.is_built('dt'), buckets) }}
