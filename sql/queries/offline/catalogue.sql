{# One row per item. Its popularity is `amount` over `total`: its share of a column's sum or, in interactions,
   the share of the users who have it. #}
{%- set by_users = 'popularity' in reads and 'popularity' not in has %}
select *, {{ '(select count(distinct user_id) from ' ~ rows ~ ')' if by_users else 'sum(amount) over ()' }} as total
from (
    select
        item_id::text as item_id,
        {{ 'max(category)' if 'category' in reads else 'null::text' }} as category,
        {{ 'count(distinct user_id)' if by_users else 'max(popularity)' if 'popularity' in reads else '1' }}::double as amount
    from {{ rows }}
    group by all
)
