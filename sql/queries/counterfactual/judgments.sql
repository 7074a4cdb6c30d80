{# An item's gain for each look, as if it had also had `prior` looks that earned its query's mean. #}
select
    query,
    item_id,
    {%- if has_titles %}
    title,
    {%- endif %}
    round(coalesce({{ rankwh.smoothed('gain', prior) }}, 0), 6) as grade,
    impressions
from exposures
inner join means using (query_key)
{%- if has_titles %}
left join item_titles using (item_id)
{%- endif %}
order by query_key, grade desc, item_id
