{# The most shown of the items whose id or title holds the text of `search`, in any letter case. #}
{%- set text = 'lower(' ~ rankwh.literal(search) ~ ')' %}
with shown as (
    select item_id, {{ rankwh.whole_sum('impressions') }} as impressions
    from daily_item_exposure
    {%- if model %}
    where model = {{ rankwh.literal(model) }}
    {%- endif %}
    group by item_id
)

select item_id, title, impressions, count(*) over () as items
from shown
left join item_titles using (item_id)
where contains(lower(item_id), {{ text }}) or contains(lower(title), {{ text }})
order by lower(item_id) = {{ text }} desc, impressions desc, item_id
limit {{ most }}
