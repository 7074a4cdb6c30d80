{# The mean gain of one look; its variance by chance; and the variance between the true grades of queries' items,
   which is what chance leaves unexplained. #}
with overall as (
    select
        sum(gain) / sum(looks) as mean,
        (sum(gain_squares) - mean * mean * sum(look_squares)) / sum(looks) as chance
    from exposures
)

select mean, chance, (sum((gain - mean * looks) ^ 2 / looks) - chance * count(*)) / sum(looks) as between_items
from exposures
cross join overall
group by mean, chance
