# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: A drop that lasts is critical, a rise is a warning, and a passing drop is neither
    interval: 1m
    input_series:
      - series: recommendation_alert{model="v2", dimension="category", segment="electronics", metric="ap", kind="drop"}
        values: 1x20
      - series: recommendation_alert{model="v2", metric="ap", kind="drop"}
        values: 1x20
      - series: recommendation_alert{model="v1", metric="ap", kind="rise"}
        values: 1x20
      - series: recommendation_alert{model="v3", metric="ap", kind="drop"}
        values: 1x5 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: RankingQualityDropped}
      - eval_time: 16m
        alertname: RankingQualityDropped
        exp_alerts:
          - exp_labels: {severity: critical, model: v2, dimension: category, segment: electronics, metric: ap, kind: drop}
            exp_annotations: {summary: ap of v2 has dropped in category electronics.}
          - exp_labels: {severity: critical, model: v2, metric: ap, kind: drop}
            exp_annotations: {summary: ap of v2 has dropped.}
      - eval_time: 16m
        alertname: RankingMetricRose
        exp_alerts:
          - exp_labels: {severity: warning, model: v1, metric: ap, kind: rise}
            exp_annotations: {summary: ap of v1 has risen.}

  - name: A refused day is a warning, and a provisional one is not
    interval: 1m
    input_series:
      - series: recommendation_week_status{status="refused"}
        values: 1x5
      - series: recommendation_week_status{status="doubtful"}
        values: 0x5
      - series: recommendation_week_status{status="provisional"}
        values: 2x5
    alert_rule_test:
      - eval_time: 2m
        alertname: RankingLogsDamaged
        exp_alerts:
          - exp_labels: {severity: warning, status: refused}
            exp_annotations: {summary: A day of the last week is refused. The table daily_status says why.}

  - name: A drift is a warning, and no drop
    interval: 1m
    input_series:
      - series: recommendation_alert{model="v2", metric="ap", kind="drift"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 16m, alertname: RankingQualityDropped}
      - eval_time: 16m
        alertname: RankingQualityDrifting
        exp_alerts:
          - exp_labels: {severity: warning, model: v2, metric: ap, kind: drift}
            exp_annotations: {summary: ap of v2 is slowly getting worse.}

  - name: Lost traffic names its surface, and no model
    interval: 1m
    input_series:
      - series: recommendation_alert{surface="search", metric="requests", kind="drop"}
        values: 1x20
    alert_rule_test:
      - eval_time: 16m
        alertname: RankingQualityDropped
        exp_alerts:
          - exp_labels: {severity: critical, surface: search, metric: requests, kind: drop}
            exp_annotations: {summary: "search: requests has dropped."}

  - name: Data is stale after 36 hours
    interval: 5m
    input_series:
      - series: recommendation_data_timestamp_seconds
        values: 0x450
    alert_rule_test:
      - {eval_time: 35h, alertname: RankingDataStale}
      - {eval_time: 35h, alertname: RankingGaugesMissing}
      - eval_time: 37h
        alertname: RankingDataStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The latest published impression is 1d 13h 0m 0s old.}

  - name: Events have stalled when clicks are behind, though purchases still come
    interval: 1m
    input_series:
      - series: recommendation_data_timestamp_seconds
        values: 0+60x420
      - series: recommendation_event_timestamp_seconds{event_type="purchase"}
        values: 0+60x420
      - series: recommendation_event_timestamp_seconds{event_type="cart"}
        values: -50000x420
      - series: recommendation_event_timestamp_seconds{event_type="click"}
        values: 0x420
    alert_rule_test:
      - {eval_time: 6h, alertname: RankingEventsStalled}
      - eval_time: 7h
        alertname: RankingEventsStalled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The events are 7h 0m 0s behind the impressions.}

  - name: Events have stalled when every type is behind
    interval: 1m
    input_series:
      - series: recommendation_data_timestamp_seconds
        values: 0+60x420
      - series: recommendation_event_timestamp_seconds{event_type="purchase"}
        values: 0x420
    alert_rule_test:
      - eval_time: 7h
        alertname: RankingEventsStalled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The events are 7h 0m 0s behind the impressions.}

  - name: A refresh that keeps failing fires, and so does the lack of figures
    interval: 1m
    input_series:
      - series: recommendation_refresh_failed
        values: 0x10 1x40
      - series: recommendation_update_failed
        values: 0x50
    alert_rule_test:
      - {eval_time: 35m, alertname: RankingRefreshFailing}
      - eval_time: 45m
        alertname: RankingRefreshFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: rankwh serve cannot update its figures. Its log says why.}
      - eval_time: 45m
        alertname: RankingGaugesMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Prometheus has no figures from rankwh.}
