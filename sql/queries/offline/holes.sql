{# The unjudged items that matter: those in a run's top `depth`, or as far down as some run is wholly judged.
   Deeper than that every run has holes, so they favour none. #}
with listed as (
    {%- for name in lists %}
    select {{ loop.index }} as run, query_id::text as query_id, item_id::text as item_id, position, is_judged from {{ name }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

reaches as (
    select query_id, greatest(max(reach), {{ depth }}) as reach
    from (
        select query_id, coalesce(min(position) filter (not is_judged) - 1, max(position)) as reach
        from listed
        group by run, query_id
    )
    group by query_id
)

select distinct query_id, item_id
from listed
join reaches using (query_id)
where not is_judged and position <= reach
