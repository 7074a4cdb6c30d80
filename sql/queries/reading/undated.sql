{# The rows whose time is unknown, each given that of the line before its run of such lines, or else of the line after
   it, or else its file's first. So each is counted on one day, whichever days are built together. #}
with undated as (
    select * from ({{ source }}) as typed where ts is null
),

dated as (
    select file, line, ts from ({{ source }}) as typed where ts is not null
),

numbered as (
    select file, line, line - row_number() over (partition by file order by line) as run
    from (select distinct file, line from undated) as lines
),

runs as (
    select file, run, min(line) as first_line, max(line) as last_line from numbered group by file, run
),

neighbours as (
    select runs.file, runs.run, min_by(dated.ts, dated.line) as ts
    from (
        select file, run, first_line - 1 as beside from runs
        union all
        select file, run, last_line + 1 from runs
    ) as runs
    inner join dated on dated.file = runs.file and dated.line = runs.beside
    group by runs.file, runs.run
),

files as (
    select file, min(ts) as ts from dated group by file
)

select
    undated.*,
    coalesce(neighbours.ts, files.ts) as borrowed_ts
from undated
left join numbered on numbered.file = undated.file and numbered.line = undated.line
left join neighbours on neighbours.file = numbered.file and neighbours.run = numbered.run
left join files on files.file = undated.file
