{# One row per published request. A request without a user counts as a user of its own.
   If only the first `page` is studied, `shown` is the most that it can hold. #}
select
    dt,
    request_id,
    user_id,
    model,
    {{ 'query' if has_query else 'null::text as query' }},
    {%- for name in dimensions %}
    {{ rankwh.identifier(name) }} as dimension_{{ loop.index }},
    {%- endfor %}
    shown as whole_length,
    {{ 'least(shown, ' ~ page ~ ') as shown' if page else 'shown' }},
    revenue is not null as has_revenue,
    md5_number_lower(coalesce(user_id, dt || ' ' || request_id)) as user_key,
    cast(user_key % {{ buckets }} as integer) as bucket
from recommendation_metrics
