{# Each file with undated lines that has rows near the days being built, or no readable row at all. #}
with bad as (
    select
        file,
        count(distinct line) as unreadable,
        min(line) as line,
        min_by(coalesce(problem, 'no ts'), line) as reason,
        min_by(detail, line) as detail
    from undated_{{ name }}
    group by file
),

files as (
    select
        file,
        count(distinct line) as lines,
        coalesce(bool_or({{ rankwh.is_built(rankwh.local_day('ts')) if name == 'impressions' else rankwh.is_nearby(rankwh.local_day('ts')) }}), true) as matters
    from ({{ source }}) as typed
    where file in (select file from bad)
    group by file
)

select bad.*, files.lines
from bad
inner join files on files.file = bad.file
where files.matters
order by bad.file
