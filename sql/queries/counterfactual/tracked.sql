{# The items that one half clicked often enough to judge them on their own. A hash is quicker to look up than an id. #}
select query_key, half, hash(item_id) as item_key, item_id
from earned
group by query_key, half, item_id
having sum(clicks) >= {{ fewest }}
