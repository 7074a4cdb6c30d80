{# One part of the run's items, each with its place in its list. A repeated row takes only one place. Items of equal
   score share a `tie`, which is the first of their places; each logged list decides which of them takes which.
   Unless `whole` is set, only the rows that later queries read are kept: items that share a score, or share a position
   with a `rival`, the sampled lists, and the items that earned something. #}
with in_order as (
    select
        id_key,
        item_id,
        {{ order }},
        dense_rank() over list as nth,
        {%- if order == 'position' %}
        case when lag(position) over list = position then nullif(lag(item_id) over list, item_id) end as rival
        {%- else %}
        null::text as rival
        {%- endif %}
    from run
    inner join (select * from ids where id_key % {{ parts }} = {{ part }}) using (query_id)
    anti join held using (id_key, item_id)
    window list as (partition by id_key order by {{ 'position' if order == 'position' else 'score desc, item_id' }})
),

with_ties as (
    {%- if order == 'position' %}
    select *, nth as tie, false as is_tied from in_order
    {%- else %}
    select *, min(nth) over equals as tie, min(nth) over equals < max(nth) over equals as is_tied
    from in_order
    window equals as (partition by id_key order by score range current row)
    {%- endif %}
)

select *
from with_ties
{%- if not whole %}
where is_tied
    or rival is not null
    or id_key in (select id_key from covered where is_sampled)
    -- A hash is quicker to look up than a pair, and a row too many does no harm.
    or hash(id_key, item_id) in (
        select hash(id_key, item_id) from outcomes inner join covered using (list_key) where id_key % {{ parts }} = {{ part }}
    )
{%- endif %}
