{# The positions of a run's rows, for its judged queries. With a cutoff, the rows below it are not sorted. #}
select
    query_id,
    item_id,
    {{ rankwh.position_by_score() }} as position,
    rank() over by_score as first_tied,
    count(*) over by_score as last_tied
from run
{%- if cutoff %}
join lists using (query_id)
{%- endif %}
where query_id in (select query_id from queries){{ ' and score >= cutoff_score' if cutoff }}
window by_score as (partition by query_id order by score desc nulls last)
