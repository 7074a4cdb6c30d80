{# How many of the rows repeat an item of their list. One that is merely there twice, in one position, does not. #}
select {{ 'count(*)' if by_score else 'count(distinct (query_id, item_id, position))' }} - count(distinct (query_id, item_id))
from {{ rows }}
