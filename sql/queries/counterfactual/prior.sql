{# What the prior is fitted from. An item's gain strays from what its query's mean would give it by chance, with a
   variance of `chance` times that expected gain, and because items differ, by `between_items` times its square. #}
with items as (
    select *, mean * looks as expected from exposures inner join means using (query_key)
),

by_query as (
    select count(*) - 1 as freedom, sum((gain - expected) ^ 2 / expected) as strays, sum(expected) - sum(expected ^ 2) / sum(expected) as weight
    from items
    where mean > 0
    group by query_key
),

overall as (
    select
        count(*) as pairs,
        sum(gain) / sum(looks) as mean_gain,
        greatest({{ rankwh.ratio('sum(gain_squares) - sum(mean * mean * look_squares)', 'sum(gain)') }}, 0) as chance
    from items
)

select
    pairs,
    mean_gain,
    chance,
    (select {{ rankwh.ratio('sum(strays) - overall.chance * sum(freedom)', 'sum(weight) filter (where freedom > 0)') }} from by_query) as between_items
from overall
