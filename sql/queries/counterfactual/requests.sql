{# One row per request that counts. If only the first `page` is studied, `shown` is the most that it can hold. #}
select
    dt,
    request_id,
    user_id,
    model,
    {{ 'query' if has_query else 'null::text as query' }},
    {%- for name in dimensions %}
    {{ rankwh.identifier(name) }} as dimension_{{ loop.index }},
    {%- endfor %}
    {{ 'least(shown, ' ~ page ~ ') as shown' if page else 'shown' }},
    revenue is not null as has_revenue,
    {{ rankwh.person() }} as person
from recommendation_metrics
where {{ rankwh.is_ordinary(users) }}
