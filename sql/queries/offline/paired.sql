{# What a paired test needs of the differences. #}
select
    favg(difference) as mean,
    stddev_samp(difference) as deviation,
    {{ rankwh.count_if('difference > 0') }} as wins,
    {{ rankwh.count_if('difference = 0') }} as ties,
    {{ rankwh.count_if('difference < 0') }} as losses
from differences
