{# One impression whose `column` is in the catalogue or the judgments. #}
select 1 as found
from stg_rankwh__impressions
where {{ column }} in (select {{ column }} from stg_rankwh__{{ name }})
limit 1
