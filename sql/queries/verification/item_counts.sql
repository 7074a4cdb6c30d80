{# Histograms of the items' counts, from which the reference makes the exposure figures of each day and surface:
     sampled  per model, `items` were shown `times` times in the equal-volume sample
     shown    per model, `items` took `impressions`, and were shown `times` times in the week before
     earlier  `items` were shown `times` times in the week before
     size     `items` make up the catalogue #}
{%- set day = rankwh.by_day() %}
with today as (
    select * from daily_item_exposure where {{ rankwh.is_built('dt') }}
),

days as (
    select distinct {{ day }} from today
),

earlier as (
    select {{ rankwh.by_day('days') }}, items.item_id, sum(items.impressions) as times
    from daily_item_exposure as items
    inner join (
        select days.*, known.dt as earlier_dt
        from days
        inner join (select distinct dt from daily_item_exposure) as known
            on known.dt < days.dt and known.dt >= days.dt - {{ rankwh.history_days() }}
    ) as days on days.earlier_dt = items.dt{{ ' and days.surface = items.surface' if rankwh.has_surfaces() }}
    group by {{ rankwh.by_day('days') }}, items.item_id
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
    left join earlier on {{ rankwh.same_day('earlier', 'today') }} and earlier.item_id = today.item_id
)

select 'sampled' as histogram, {{ day }}, model, sampled_impressions as times, count(*) as items, cast(0 as bigint) as impressions
from today
group by {{ day }}, model, sampled_impressions

union all

select 'shown', {{ day }}, model, cast(coalesce(times, 0) as bigint), count(*), cast(sum(impressions) as bigint)
from shown
group by {{ day }}, model, times

union all

select 'earlier', {{ day }}, null, cast(times as bigint), count(*), 0 from earlier group by {{ day }}, times

union all

{% if 'items' in columns -%}
select 'size', {{ day }}, null, 0, count(*), 0
from days
inner join listed on coalesce(listed.since <= days.dt, true)
group by {{ day }}

union all

select 'size', {{ day }}, null, 0, count(distinct item_id), 0
from today
where not exists (
    select 1 from listed
    where listed.item_id = today.item_id and coalesce(listed.since <= today.dt, true)
)
group by {{ day }}
{%- else -%}
select 'size', {{ day }}, null, 0, count(*), 0 from earlier group by {{ day }}

union all

select 'size', {{ day }}, null, 0, count(distinct item_id), 0 from shown where times is null group by {{ day }}
{%- endif %}
