{# The requests that had been made by their day's cutoff, on one `surface` or on all. #}
select requests.*
from recommendation_metrics as requests
inner join cutoffs on cutoffs.dt = requests.dt and cutoffs.kind = 'impression'
where requests.ts <= cutoffs.until{{ ' and requests.surface = ' ~ rankwh.literal(surface) if surface }}
