{# int_rankwh__graded_items, as far as behaviour alone gives it. #}
select request_key, position, grade, seconds as weight, last_event_at as ts
from int_rankwh__behaviour
