{# One row per usable impression on and near the days being built. `dt` is its request's day. #}

select
    impressions.*,
    case when impressions.ts <= late_pages.until then impressions.day - 1 else impressions.day end as dt
from (
    select *
    from {{ ref('stg_rankwh__impressions') }}
    where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby() }}
) as impressions
left join {{ ref('int_rankwh__late_pages') }} as late_pages
    on late_pages.request_id = impressions.request_id
    and late_pages.day = impressions.day
