select distinct dt from daily_segment_metrics where dimension = {{ rankwh.literal(by) }}
