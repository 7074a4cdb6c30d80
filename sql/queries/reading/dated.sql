{# The rows of a log that can matter to the days being built, with their day; and those with no time.
   With `bounds`, so are those whose time lies outside them, to be looked at.
   Earlier events stay if they have ids, so that a late copy of one is known for a copy.
   The test on `ts` is wider than any time zone's day, and lets a scan skip whole files. #}
{%- set reach = rankwh.reach() %}
select *, {{ rankwh.local_day('ts') }} as day
from ({{ source }}) as typed
where ts is null
{%- if bounds %} or ts < timestamp '{{ bounds[0] }}' or ts > timestamp '{{ bounds[1] }}'{% endif %} or (
    ts < cast(date '{{ var('last_day') }}' + {{ reach.after + 2 }} as timestamp)
    {%- if not keeps_history %}
    and ts >= cast(date '{{ var('first_day') }}' - {{ reach.before + 1 }} as timestamp)
    {%- endif %}
)
