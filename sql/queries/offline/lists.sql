{# One row per query of the run.
   By score: nothing below `cutoff_score` is within the cutoff.
   By position: only a list that `is_crowded` can have a position filled twice. #}
select
    query_id,
    {%- if by_score %}
    {%- if cutoff %}
    max(score, {{ cutoff }})[-1] as cutoff_score,
    {%- endif %}
    count(*) as length
    {%- else %}
    {{ rankwh.is_crowded('position') }} as is_crowded
    {%- endif %}
from run
group by query_id
