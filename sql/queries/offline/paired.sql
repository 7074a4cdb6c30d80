{# What a paired test needs of the differences, in each segment. #}
select
    segment,
    favg(difference) as mean,
    stddev_samp(difference) as deviation,
    {{ rankwh.count_if('difference > 0') }} as wins,
    {{ rankwh.count_if('difference = 0') }} as ties,
    {{ rankwh.count_if('difference < 0') }} as losses,
    {{ 'list(difference) filter (difference <> 0)' if test == 'randomisation' else 'null' }} as moves
from ({{ differences }})
group by segment
