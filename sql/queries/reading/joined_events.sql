{# Events that name a later page of a list get the id of its first. #}
select
    {%- for column in columns %}
    {{ 'coalesce(renamed.joined_id, events.request_id) as request_id' if column == 'request_id' else 'events.' ~ rankwh.identifier(column) }}{{ ',' if not loop.last }}
    {%- endfor %}
from ({{ source }}) as events
left join (
    select page_id, min(joined_id) as joined_id from pages where joined_id <> page_id group by page_id
) as renamed on renamed.page_id = events.request_id
