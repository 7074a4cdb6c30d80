{# Each user's denominator for each metric: the number of their covered requests in which it could be measured. #}
with replayed as (
    select dt, request_id, user_id, has_revenue from lists semi join covered using (list_key)
)

{{ rankwh.user_sums('replayed', users, {}, {'clicks': has_clicks | int, 'dcg': 1, 'revenue': 'has_revenue'}) }}
