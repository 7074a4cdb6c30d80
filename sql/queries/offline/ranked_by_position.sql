{# The rows of a run that are within the cutoff, with positions from 1. #}
select query_id, item_id, cast(position as integer) + {{ 1 - first_position }} as position
from run
{%- if cutoff %}
where run.position < {{ cutoff + first_position }}
{%- endif %}
