{# For each file, the first day after the `horizon` that comes more than `gap` days after the rest of that file.
   A simulated log that lies in the future as a whole, or runs on into it, has no such day. #}
with days as (
    select distinct file, cast(ts as date) as day
    from ({{ source }}) as typed
    where ts >= timestamp '{{ earliest }}'
),

steps as (
    select file, day, lag(day) over (partition by file order by day) as day_before from days
)

select file, min(day) as first_day
from steps
where day > date '{{ horizon }}' and day > day_before + {{ gap }}
group by file
