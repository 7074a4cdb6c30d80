{# recommendation_metrics as it stood at the cutoffs. #}
select *
from requests_by_then
anti join int_rankwh__requests using (dt, request_id)

union all by name

select * from ({{ rescored }})
