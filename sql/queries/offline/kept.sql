{# The run without the items that are dropped. As in trec_eval, a negative grade is no judgment.
   By position, an item moves up by the dropped ones before it, and other gaps stay. #}
with marked as (
    select
        {{ 'distinct' if not by_score }} run.*,
        {{ 'run.query_id::text = run.item_id::text' if dropping.self_hits else 'false' }}
            {{- ' or coalesce(judged.grade, -1) < 0' if dropping.unjudged }}
            {{- ' or position > min(position) over (partition by run.query_id, run.item_id)' if dropping.repeats and not by_score }} as is_dropped
    from run
    {%- if dropping.unjudged %}
    left join judged using (query_id, item_id)
    {%- endif %}
)

{% if by_score and dropping.repeats -%}
select query_id, item_id, max(score) as score from marked where not is_dropped group by query_id, item_id
{%- elif by_score -%}
select query_id, item_id, score from marked where not is_dropped
{%- else -%}
select query_id, item_id, position - count(*) filter (is_dropped) over (partition by query_id order by position) as position
from marked
qualify not is_dropped
{%- endif %}
