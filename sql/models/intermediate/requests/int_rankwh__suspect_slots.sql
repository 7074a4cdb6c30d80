{# One row per filled position of a suspect request. Rows logged twice become one here. #}
{{ config(materialized='table') }}

select
    suspects.request_key,
    impressions.position,
    min(impressions.item_id) as item_id,
    min(impressions.item_id) <> max(impressions.item_id) as is_contested
from (select * from {{ ref('int_rankwh__impressions') }} where {{ rankwh.is_built_row() }}) as impressions
inner join {{ ref('int_rankwh__logged_requests') }} as suspects
    on suspects.request_id = impressions.request_id
    and suspects.dt = impressions.dt
where suspects.is_suspect and impressions.position is not null
group by suspects.request_key, impressions.position
