{# The published requests whose lists the logs still hold. A first `page` with gaps has fewer items than positions. #}
select
    requests.*{{ ' replace (coalesce(on_page.items, 0) as shown)' if page }},
    coalesce(logged.last_position > logged.shown, false) as has_gaps
from requests
inner join int_rankwh__requests as logged using (dt, request_id)
{%- if page %}
left join (select dt, request_id, count(*) as items from shown_items group by dt, request_id) as on_page using (dt, request_id)
{%- endif %}
anti join misplaced using (dt, request_id)
where logged.problem is null and logged.shown = whole_length
