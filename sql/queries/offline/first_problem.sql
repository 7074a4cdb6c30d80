{# The first row of a table that cannot be used, and how many there are. #}
select min((file, line, problem)) as first, count(*) as problems
from {{ relation }}
where is_faulty
