{# What the `matched` ranked lists would lose by shuffling, under each of the `curves`: a click at a position looked at
   θ of the time would be worth mean(θ) / θ. Curve 0 is from all users, and curve 1 + b leaves out bucket b. #}
with clicks as (
    select length, position, bucket, sum(weight) as weight
    from noticed
    inner join matched using (list_key)
    group by length, position, bucket
),

means as (
    select curve, context as length, weighted_avg(propensity, impressions) as mean
    from cells
    inner join curves using (position)
    group by curve, context
)

select curve, coalesce(sum(weight * (1 - mean / propensity)) filter (where curve <> 1 + bucket), 0)
from clicks
inner join curves using (position)
inner join means using (curve, length)
group by curve
order by curve
