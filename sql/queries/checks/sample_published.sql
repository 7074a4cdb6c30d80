select * from recommendation_metrics where {{ rankwh.is_built('dt') }} and {{ rankwh.is_sampled(buckets) }}
