{# A table as BI tools see it: each day's latest committed run, or an error that names the remedy.

   A query lists the data files first and the markers later. Markers from after its start, `now()`,
   are ignored, because it may not have listed their files. #}
with recursive markers as materialized (
    select parse_filename(filename) as name, content
    from read_text({{ rankwh.literal(folder ~ '/commits/[0-9]*') }})
),

sweeps as (
    select
        coalesce(max(try_cast(split_part(name, '_', 1) as bigint)), 0) as visible,
        coalesce(max(left(split_part(name, '_', 2), 10)), '') as first_day
    from markers
    where name like '%.sweep'
),

commits as (
    select
        split_part(name, '_', 1) as day,
        try_cast(split_part(name, '_', 2) as bigint) as run,
        try_cast(split_part(split_part(name, '_', 3), '.', 1) as bigint) as visible,
        content
    from markers
    where name like '%.ok'
),

published as materialized (
    select day, 'dt=' || day || '/run=' || max(run) as run_folder, arg_max(content, run) as content
    from commits
    where visible <= epoch_ms(now()) and day >= (select first_day from sweeps)
    group by day
),

listed as (
    select day, run_folder || unnest(regexp_extract_all(content, '(?m)^{{ table }}(/.*)$', 1)) as file_and_size
    from published
),

stored as (
    select regexp_extract(filename, 'dt=[^/]+/run=[0-9]+/[^/]+$') || ' ' || size as file_and_size
    from read_blob({{ rankwh.literal(files) }})
),

{# DuckDB 1.4 leaves "." and ".." in the path that it was given. #}
opened (path) as (
    select path from duckdb_databases()
    union
    select regexp_replace(path, '/([.]?|[^/]+/[.][.])/', '/') from opened
),

problem as (
    select
        case
            when not exists (select 1 from opened where path = {{ rankwh.literal(catalog) }})
                then {{ rankwh.literal(
                    'This is a copy of ' ~ catalog ~ ', and would show the data of the original. '
                    ~ 'Run `rankwh repair` on the copy, then reconnect. If it is a link, open it by that path.'
                ) }}
            when (select visible from sweeps) > epoch_ms(now())
                then 'rankwh deleted files after this query or its transaction began. Run it again.'
            else
                'Files of {{ table }} are missing or cut short. Restore them, or rebuild ' || min(day)
                || '. `rankwh repair` lists every damaged day, with the command that rebuilds it.'
        end as message
    from listed
    where file_and_size not in (select file_and_size from stored)
)

select {{ columns }}
from {{ scan }}
where regexp_extract(rankwh_file, '(dt=[^/]+/run=[0-9]+)/[^/]+$', 1) in (
    select run_folder from published
    union all
    select error(message) from problem where message is not null
)
