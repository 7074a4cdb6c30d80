select query, item_id, grade
from stg_rankwh__judgments
where query in (select query from sample_impressions)
