{# Whether a tenth of the run's first queries return their own id. #}
select 10 * count(distinct query_id) filter (query_id::text = item_id::text) >= count(distinct query_id) and count(*) > 0
from (select query_id, item_id from run limit 20000)
