{# Each time that a page keeps the id of the one before but has another query: an id for what follows, and until when. #}
{%- set in_order = 'over (partition by request_id order by ts, query)' %}
with asked as (
    select distinct request_id, ts, {{ query }} as query
    from typed_pages
    where page_of is not null and request_id is not null and ts is not null and {{ query }} is not null
),

changes as (
    select * from (select *, lag(query) {{ in_order }} as query_before from asked) as paired where query <> query_before
)

select
    request_id,
    ts as since,
    lead(ts) {{ in_order }} as superseded,
    request_id || '#' || {{ rankwh.text('1 + row_number() ' ~ in_order) }} as own_id
from changes
