{# The moves of what was `earned`, when a buried item goes just above the first item of its list whose rate is lower.
   By query, all of a list's buried items move at once. By item, each moves alone, and is the `subject` of its moves. #}
with outcomes as materialized (
    select *, 0 as gain from earned semi join rates using (query_key, half) where {{ rankwh.is_among_days('dt', days) }}
),

shown as materialized (
    select list_key, query_key, half, position, hash(item_id) as item_key
    from shown_items
    inner join (select * from lists semi join outcomes using (list_key) where {{ rankwh.is_among_days('dt', days) }}) using (dt, request_id)
),

-- Nothing moves below a list's last buried item.
depths as (
    select list_key, max(position) as depth
    from shown
    semi join (select * from rates where is_buried) using (query_key, half, item_key)
    group by list_key
),

items as (
    select
        list_key,
        position,
        shown.item_key,
        coalesce(own.rate, pooled.rate, means.mean) as rate,
        coalesce(own.is_buried, false) as is_buried
    from (select * from shown inner join depths using (list_key) where position <= depth) as shown
    inner join (select distinct query_key, half, mean from rates) as means using (query_key, half)
    left join rates as own using (query_key, half, item_key)
    left join rates as pooled
        on pooled.query_key = shown.query_key and pooled.half = shown.half and pooled.item_key = position::ubigint
),
{% if by == 'query' %}
-- The lowest rate so far never rises down a list, so the items that are not buried keep their order.
scored as (
    select *, case when is_buried then rate else min(rate) over (partition by list_key order by position) end as score
    from items
),

placed as (
    select *, row_number() over (partition by list_key order by score desc, position) as nth from scored
)

select
    query_key::ubigint as subject,
    half,
    person,
    position,
    new_position::integer as new_position,
    clicks,
    gain,
    revenue
from (
    select
        list_key,
        position,
        {%- if has_gaps %}
        nth_value(position, nth) over (
            partition by list_key order by position rows between unbounded preceding and unbounded following
        ) as new_position
        {%- else %}
        nth as new_position
        {%- endif %}
    from placed
)
inner join outcomes using (list_key, position)
{%- else %}
slots as materialized (
    select *, {{ 'lead(position) over (partition by list_key order by position)' if has_gaps else 'position + 1' }} as below
    from items
),

lifts as (
    select list_key, buried.item_key as subject, buried.position as origin, min(slots.position) as target
    from slots
    inner join (select * from slots where is_buried) as buried using (list_key)
    where slots.position < buried.position and slots.rate < buried.rate
    group by all
)

select
    subject,
    half,
    person,
    position,
    case when position = origin then target when position between target and origin then below else position end::integer as new_position,
    clicks,
    gain,
    revenue
from slots
inner join outcomes using (list_key, position)
inner join lifts using (list_key)
{%- endif %}
