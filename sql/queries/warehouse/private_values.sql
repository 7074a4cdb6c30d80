{# The `requests` whose value of a `dimension` must go. The dimension copies a column that is removed; or the value
   quotes an id or the query; or nobody else had the value, and it is more than a plain word, such as an address. #}
{%- set value = 'recommendation_metrics.' ~ rankwh.identifier(dimension) %}
select request_id
from recommendation_metrics
inner join requests on rankwh_request = request_id
where {{ value }} <> {{ rankwh.literal(blank) }} and (
    {%- for name, removed in [('user_id', 'user'), ('device_id', 'device'), ('session_id', 'session')] if name in columns %}
    (is_distinctive(rankwh_{{ removed }}) and contains({{ value }}, rankwh_{{ removed }}))
    or (rankwh_{{ removed }} is not null and (select bool_and(mentions({{ value }}, {{ name }})) from recommendation_metrics))
    or
    {%- endfor %}
    (is_value({{ value }}) and quotes({{ value }}, rankwh_query))
    {%- if 'query' in columns %}
    or (rankwh_is_own and (select bool_and({{ value }} = query) from recommendation_metrics))
    {%- endif %}
    or (
        is_value({{ value }}) and is_distinctive({{ value }}) and not regexp_full_match({{ value }}, '[\pL_-]+')
        and not exists (
            select 1 from recommendation_metrics as others
            where others.{{ rankwh.identifier(dimension) }} = {{ value }}
                and others.request_id not in (select rankwh_request from requests where rankwh_is_own)
        )
    )
)
