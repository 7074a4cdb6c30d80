{# The requests that had been made by their day's cutoff. #}
select requests.*
from recommendation_metrics as requests
inner join cutoffs on cutoffs.dt = requests.dt and cutoffs.kind = 'impression'
where requests.ts <= cutoffs.until
