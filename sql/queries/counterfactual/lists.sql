{# The published requests whose lists the logs still hold. #}
select requests.*, coalesce(logged.last_position > logged.shown, false) as has_gaps
from requests
inner join int_rankwh__requests as logged using (dt, request_id, shown)
anti join misplaced using (dt, request_id)
where logged.problem is null
