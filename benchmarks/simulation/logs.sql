-- The requests from `first` up to `stop`, spread evenly over the days, and what people did with them.
create view requests as
select
    n,
    case when n = 0 then getvariable('longest_list') else 20 end as length,
    case when chance(n, 2) < getvariable('heavy_user_share') then 0 else 1 + pick(n, 3, getvariable('users')) end as person,
    'r-' || lower(hex(hash(n))) as request_id,
    if(getvariable('devices') and n % 3 = 0, null, 'u-' || lower(hex(hash(-person - 1)))) as user_id,
    'd-' || lower(hex(hash(-person - 1, 1))) as device_id,
    ['v1', 'v2'][1 + person % 2] as model,
    ['books', 'beauty', 'electronics', 'fashion', 'food', 'home', 'sports', 'toys'][1 + pick(n, 4, 8)] as category,
    getvariable('first_day')::timestamp
        + to_milliseconds(n * 86400000 // getvariable('requests')) as ts
from range(getvariable('first'), getvariable('stop')) as numbers (n);

create view slots as
select *, n * 131072 + position as slot, 'sku-' || item_at(n, position, length, 200000) as item_id
from (select *, unnest(range(1, length + 1))::integer as position from requests);

create view impressions as
select columns(lambda name: name != 'device_id' or getvariable('devices'))
from (select request_id, user_id, device_id, model, category, item_id, position, ts from slots);

-- 1.6 clicks a request, each with a dwell; with carts and purchases, 3.5 events.
create table clicks as
select
    request_id,
    user_id,
    device_id,
    item_id,
    position,
    ts + to_seconds(2 + pick(slot, 6, 60)) as ts,
    case when getvariable('all_relevant') then 5 else 1 end + pick(slot, 7, 60) as seconds,
    chance(slot, 8) < 0.135 as carted,
    chance(slot, 8) < 0.058 as purchased,
    (500 + pick(slot, 9, 10000)) / 100 as price
from slots
where getvariable('all_relevant') or chance(slot, 5) * sqrt(position) < 0.2 + 0.02 * (person % 2);

create view events as
with happenings as (
    select ts, request_id, user_id, device_id, item_id, 'click' as event_type, null::double as value from clicks
    union all
    select ts + to_seconds(seconds), request_id, user_id, device_id, item_id, 'dwell', seconds from clicks
    union all
    select ts + interval 90 seconds, request_id, user_id, device_id, item_id, 'cart', null from clicks where carted
    union all
    select ts + interval 10 minutes, request_id, user_id, device_id, item_id, 'purchase', price from clicks where purchased
)
select columns(lambda name: (name != 'request_id' or getvariable('event_request_ids')) and (name != 'device_id' or getvariable('devices')))
from happenings
order by ts, user_id, item_id, event_type, value;

-- Sums over the requests, from what was simulated and the default grades. No SQL of rankwh's has a part in them.
create view truth as
with graded as (
    select
        *,
        case when purchased then 3 when carted or seconds > 30 then 2 when seconds >= 5 then 1 else 0 end as grade,
        row_number() over (partition by request_id order by grade desc) as ideal,
        count_if(grade > 0) over (partition by request_id order by position) as hits
    from clicks
),
scored as (
    select
        sum(if(position <= 10, grade / log2(position + 1), 0)) as dcg,
        sum(if(ideal <= 10, grade / log2(ideal + 1), 0)) as best,
        avg(hits / position) filter (grade > 0) as ap,
        sum(if(purchased, price, 0)) as revenue
    from graded
    group by request_id
)
select
    coalesce(fsum(dcg / nullif(best, 0)), 0) as ndcg,
    coalesce(fsum(ap), 0) as ap,
    coalesce(fsum(revenue), 0) as revenue
from scored;
