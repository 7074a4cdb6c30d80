{# The most shown of the items whose id or title holds the text of `search`, in any letter case. #}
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
where {{ rankwh.matches_search('item_id', search) }} or {{ rankwh.matches_search('title', search) }}
order by lower(item_id) = lower({{ rankwh.literal(search) }}) desc, impressions desc, item_id
limit {{ most }}
