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
left join item_titles using (item_id)
order by query, grade desc, item_id
