{# The first row of a table that cannot be used, and how many there are; and how many rows have no grade. #}
select
    min((file, line, problem)) filter (problem <> 'unrated') as first,
    count(*) filter (problem <> 'unrated') as problems,
    count(*) filter (problem = 'unrated') as unrated
from {{ relation }}
where is_faulty
