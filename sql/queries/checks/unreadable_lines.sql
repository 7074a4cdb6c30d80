{# Each file with undated lines: how many, the first of them, and the days of its other rows. If only its last line
   is undated, the file was cut there, and `cut_on` is the day that it had reached.
   A line with a list has many rows, and the rows of a Spark table have no line. #}
{%- set lines = 'count(distinct line) + count(*) - count(line)' %}
with bad as (
    select
        file,
        {{ lines }} as unreadable,
        min(line) as line,
        {{ rankwh.local_day('max(borrowed_ts)') }} as borrowed_day,
        min_by(coalesce(problem, 'no_ts'), coalesce(line, 0)) as code,
        min_by(detail, coalesce(line, 0)) as detail
    from undated_{{ name }}
    group by file
),

files as (
    select
        file,
        {{ lines }} as lines,
        max(line) as last_line,
        {{ rankwh.local_day('min(ts)') }} as first_day,
        {{ rankwh.local_day('max(ts)') }} as last_day
    from ({{ source }}) as typed
    where file in (select file from bad)
    group by file
)

select
    bad.*,
    {{ rankwh.reason('bad.code') }} as reason,
    files.lines,
    files.first_day,
    files.last_day,
    case when bad.line = files.last_line and bad.borrowed_day = files.last_day then files.last_day end as cut_on
from bad
inner join files on files.file = bad.file
order by bad.file
