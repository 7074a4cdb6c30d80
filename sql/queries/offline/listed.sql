{# The judged queries' lists, with ids as text. A row that is merely there twice counts once. #}
select distinct query_id::text as query_id, item_id::text as item_id, position
from ({{ ranked | indent(4) }})
where query_id in (select query_id from queries)
