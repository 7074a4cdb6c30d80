{# The `sampled` lists, in strata within which the ranked ones and the shuffled ones are alike: one day, segment, length
   and common query, and either all with a user's id or all without. A ranked list's weight is its stratum's share of
   shuffled lists. Over all lists, `loss` adds up to the clicks that shuffling took from the ranked ones, so weighted. #}
with common as (
    select query from sampled group by query having count(*) >= 100 * count(distinct dt)
),

lists as (
    select
        list_key,
        bucket,
        length,
        is_shuffled::integer as shuffled,
        coalesce(clicks, 0) as clicks,
        hash(dt, segment, length, common.query, person < 0) as stratum
    from sampled
    left join (select list_key, count(*) as clicks from noticed group by list_key) using (list_key)
    left join common on common.query = sampled.query
    where is_shuffled or is_judged
),

strata as (
    select stratum, avg(shuffled) as share, avg(clicks) as mean from lists group by stratum having count(*) >= 10
)

select list_key, bucket, length, clicks, share * (1 - shuffled) as weight, (share - shuffled) * (clicks - mean) as loss
from lists
inner join strata using (stratum)
where share > 0 and share < 1
