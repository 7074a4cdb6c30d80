{# The rows whose time is unknown, each given that of the line before it, or else of the line after
   it, or else its file's first. So each is counted on one day, whichever days are built together. #}
with undated as (
    select * from ({{ source }}) as typed where ts is null
),

dated as (
    select file, line, ts from ({{ source }}) as typed where ts is not null
),

neighbours as (
    select undated.file, undated.line, min_by(dated.ts, dated.line) as ts
    from (
        select file, line, line - 1 as beside from undated
        union all
        select file, line, line + 1 from undated
    ) as undated
    inner join dated on dated.file = undated.file and dated.line = undated.beside
    group by undated.file, undated.line
),

files as (
    select file, min(ts) as ts from dated group by file
)

select
    undated.*,
    coalesce(neighbours.ts, files.ts) as borrowed_ts
from undated
left join neighbours on neighbours.file = undated.file and neighbours.line = undated.line
left join files on files.file = undated.file
