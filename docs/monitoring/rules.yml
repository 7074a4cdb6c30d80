# Prometheus alerting rules for rankwh's gauges. Their tests are in rules_test.yml.
groups:
  - name: rankwh
    rules:
      - alert: RankingQualityDropped
        expr: recommendation_alert{kind="drop"} == 1
        # Under --refresh a day is checked many times, and a chance crossing seldom lasts.
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ if $labels.surface }}{{ $labels.surface }}: {{ end }}{{ $labels.metric }}
            {{- if $labels.model }} of {{ $labels.model }}{{ end }} has dropped
            {{- if $labels.dimension }} in {{ $labels.dimension }} {{ $labels.segment }}{{ end }}.

      - alert: RankingMetricRose
        # Bad in itself for a metric such as zero_result_rate, and often a logging fault for the others.
        expr: recommendation_alert{kind="rise"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.surface }}{{ $labels.surface }}: {{ end }}{{ $labels.metric }}
            {{- if $labels.model }} of {{ $labels.model }}{{ end }} has risen
            {{- if $labels.dimension }} in {{ $labels.dimension }} {{ $labels.segment }}{{ end }}.

      - alert: RankingQualityDrifting
        expr: recommendation_alert{kind="drift"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.surface }}{{ $labels.surface }}: {{ end }}{{ $labels.metric }}
            {{- if $labels.model }} of {{ $labels.model }}{{ end }} is slowly getting worse
            {{- if $labels.dimension }} in {{ $labels.dimension }} {{ $labels.segment }}{{ end }}.

      - alert: RankingLogsDamaged
        # It lasts for a week, or until the day is mended.
        expr: recommendation_week_status{status=~"refused|doubtful"} > 0
        labels:
          severity: warning
        annotations:
          summary: A day of the last week is {{ $labels.status }}. The table daily_status says why.

      - alert: RankingDataStale
        # Suits a job that builds yesterday by noon. Under --refresh, an hour or two will do.
        expr: time() - recommendation_data_timestamp_seconds > 36 * 3600
        labels:
          severity: warning
        annotations:
          summary: The latest published impression is {{ $value | humanizeDuration }} old.

      - alert: RankingEventsStalled
        # Any type that follows its impression at once, or all types together. Purchases alone may lag.
        expr: >-
          recommendation_data_timestamp_seconds - min without (event_type) (recommendation_event_timestamp_seconds{event_type=~"click|dwell|watch"}) > 6 * 3600
          or recommendation_data_timestamp_seconds - max without (event_type) (recommendation_event_timestamp_seconds) > 6 * 3600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The events are {{ $value | humanizeDuration }} behind the impressions.

      - alert: RankingRefreshFailing
        expr: recommendation_refresh_failed == 1 or recommendation_update_failed == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: rankwh serve cannot update its figures. Its log says why.

      - alert: RankingGaugesMissing
        expr: absent(recommendation_data_timestamp_seconds)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no figures from rankwh.
