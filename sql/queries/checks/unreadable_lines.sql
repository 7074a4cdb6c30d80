{# Each file with undated lines that has rows near the days being built, or no readable row at all.
   A line with a list has many rows, and the rows of a Spark table have no line. #}
{%- set hours = rankwh.setting('attribution_hours') -%}
{%- set lines = 'count(distinct line) + count(*) - count(line)' %}
with bad as (
    select
        file,
        {{ lines }} as unreadable,
        min(line) as line,
        min_by(coalesce(problem, 'no_ts'), coalesce(line, 0)) as code,
        min_by(detail, coalesce(line, 0)) as detail
    from undated_{{ name }}
    group by file
),

files as (
    select
        file,
        {{ lines }} as lines,
        coalesce(bool_or({{ rankwh.is_logged() if name == 'impressions' else rankwh.is_logged(before=hours, after=hours + 2) }}), true) as matters
    from (select *, {{ rankwh.local_day('ts') }} as day from ({{ source }}) as typed) as dated
    where file in (select file from bad)
    group by file
)

select bad.*, {{ rankwh.reason('bad.code') }} as reason, files.lines
from bad
inner join files on files.file = bad.file
where files.matters
order by bad.file
