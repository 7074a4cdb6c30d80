{# Every impression, with what it earned and how much its position is looked at. The model and the position are renamed,
   so that the same table with a score added reads as a run that is ordered by that score. #}
select
    dt,
    request_id,
    user_id,
    model as logged_model,
    query,
    impressions.item_id,
    position as logged_position
    {{- rankwh.named_facts(dimensions, numbers) }},
    {{ 'coalesce(clicks > 0, false)' if has_clicks else 'null::boolean' }} as clicked,
    coalesce(gain, 0) as grade,
    {{ 'propensity' if has_curve else 'null::double' }} as propensity
    {%- if has_titles and 'title' not in (dimensions + rankwh.setting('attributes')) | map('lower') %},
    (select title from item_titles where item_titles.item_id = impressions.item_id) as title
    {%- endif %}
from impressions
left join outcomes using (list_key, position)
{%- if has_curve %}
inner join propensities using (position)
{%- endif %}
where {{ rankwh.is_model(models) }}
order by dt, request_id, position
