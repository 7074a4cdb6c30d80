{# Every row under those ids, also another user's: it makes the request a rejected one. #}
select
    request_id, user_id, model, item_id, position, ts,
    {%- for name in rankwh.attributes() | list + rankwh.row_outcomes() %}
    {{ name }},
    {%- endfor %}
    {{ rankwh.is_sampled(buckets) }} as is_sampled
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby('day') }}
    and request_id in (select request_id from sample_ids)
