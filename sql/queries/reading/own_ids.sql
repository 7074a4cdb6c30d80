{# Rows whose request id was used for several queries, under the id of the one that had been asked last. #}
select
    {%- for column in columns if column != 'request_id' %}
    logged.{{ rankwh.identifier(column) }},
    {%- endfor %}
    coalesce(reused.own_id, logged.request_id) as request_id
from ({{ source }}) as logged
left join reused_ids as reused
    on reused.request_id = logged.request_id and logged.ts >= reused.since and coalesce(logged.ts < reused.superseded, true)
