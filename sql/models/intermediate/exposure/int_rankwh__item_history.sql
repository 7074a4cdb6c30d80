{# One row per day being built and item shown, by any model, on it or in the seven days before. #}
{{ config(materialized='table') }}
{%- set items = ref('rankwh', 'daily_item_exposure') %}

select
    days.dt,
    items.item_id,
    {{ rankwh.whole_sum('case when items.dt < days.dt then items.impressions end') }} as earlier,
    bool_or(items.dt = days.dt) as is_shown
from {{ items }} as items
inner join ({{ rankwh.weeks_before(items) | indent(4) }}) as days on days.earlier_dt = items.dt
group by days.dt, items.item_id
