{# One row per judged query, with its id as text, and its segment. #}
{%- if is_split %}
select queries.query_id::text as query_id, coalesce(given.segment, '(none)') as segment
from judged_queries as queries
left join given_segments as given on given.query_id = queries.query_id::text
{%- else %}
select query_id::text as query_id, '' as segment from judged_queries
{%- endif %}
