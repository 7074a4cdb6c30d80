{# The run's items, each with its place in its list. A row that is merely there twice takes one place, and equal scores
   are ordered as `eval` orders them. Unless the `whole` is wanted, only the rows that something reads are kept. #}
with in_order as (
    select
        query_id,
        item_id,
        dense_rank() over list as nth,
        {%- if order == 'position' %}
        position,
        case when lag(position) over list = position then nullif(lag(item_id) over list, item_id) end as rival
        {%- else %}
        null::text as rival
        {%- endif %}
    from run
    window list as (partition by query_id order by {{ 'position' if order == 'position' else 'score desc, item_id desc' }})
)

select *
from in_order
{%- if not whole %}
where rival is not null
    or query_id in (select query_id from covered where is_sampled)
    or hash(query_id, item_id) in (select hash(query_id, item_id) from outcomes inner join covered using (list_key))
{%- endif %}
