{# The `ranked` items, for the judged queries and within the cutoff, and whether each item has a judgment.
   A row that is merely there twice counts once. A tie that runs past the cutoff stays whole. #}
select {{ 'distinct ' if not by_score }}ranked.*, judged.item_id is not null as is_judged, null::boolean as is_filled
from {{ ranked }} as ranked
left join judged using (query_id, item_id)
{%- if not by_score %}
where query_id in (select query_id from queries)
{%- endif %}
