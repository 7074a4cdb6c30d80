{# An item's gain for each look, as if it had also had `prior` looks that earned the mean. #}
select query, item_id, round((gain + {{ prior * mean }}) / (looks + {{ prior }}), 6) as grade, impressions
from exposures
order by query, grade desc, item_id
