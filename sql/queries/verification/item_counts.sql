{# Histograms of the items' counts, from which the reference makes the exposure figures of a `surface`:
     sampled  per model, `items` were shown `times` times in the equal-volume sample
     shown    per model, `items` took `impressions`, and were shown `times` times in the week before
     earlier  `items` were shown `times` times in the week before
     size     `items` make up the catalogue #}
with exposure as (
    select * from daily_item_exposure{{ ' where surface = ' ~ rankwh.literal(surface) if surface is not none }}
),

today as (
    select * from exposure where {{ rankwh.is_built('dt') }}
),

days as (
    select distinct dt from today
),

earlier as (
    select days.dt, items.item_id, sum(items.impressions) as times
    from exposure as items
    inner join (
        select days.dt, known.dt as earlier_dt
        from days
        inner join (select distinct dt from exposure) as known on known.dt < days.dt and known.dt >= days.dt - {{ rankwh.history_days() }}
    ) as days on days.earlier_dt = items.dt
    group by days.dt, items.item_id
),

{% if 'items' in columns -%}
listed as (
    select item_id, {{ rankwh.local_day('min(published_at)') if 'published_at' in columns['items'] else 'cast(null as date)' }} as since
    from source_items
    where item_id is not null
    group by item_id
),

{% endif -%}
shown as (
    select today.*, earlier.times
    from today
    left join earlier on earlier.dt = today.dt and earlier.item_id = today.item_id
)

select 'sampled' as histogram, dt, model, sampled_impressions as times, count(*) as items, cast(0 as bigint) as impressions
from today
group by dt, model, sampled_impressions

union all

select 'shown', dt, model, cast(coalesce(times, 0) as bigint), count(*), cast(sum(impressions) as bigint)
from shown
group by dt, model, times

union all

select 'earlier', dt, null, cast(times as bigint), count(*), 0 from earlier group by dt, times

union all

{% if 'items' in columns -%}
select 'size', days.dt, null, 0, count(*), 0
from days
inner join listed on coalesce(listed.since <= days.dt, true)
group by days.dt

union all

select 'size', dt, null, 0, count(distinct item_id), 0
from today
where not exists (
    select 1 from listed
    where listed.item_id = today.item_id and coalesce(listed.since <= today.dt, true)
)
group by dt
{%- else -%}
select 'size', dt, null, 0, count(*), 0 from earlier group by dt

union all

select 'size', dt, null, 0, count(distinct item_id), 0 from shown where times is null group by dt
{%- endif %}
