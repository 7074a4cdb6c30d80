{# What all the segments add up to. #}
select
    any_value(total) as total,
    any_value(total_before) as total_before,
    {{ rankwh.whole_sum('volume') }} as volume,
    {{ rankwh.whole_sum('volume_before') }} as volume_before,
    count(*) as segments,
    fsum(mix) as mix,
    fsum(quality) as quality
from segments
