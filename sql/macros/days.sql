{# The days being built: those named by vars or, in dbt, all up to tomorrow that are not yet final.
   With `days`, the day so much later than the first or the last of them. #}
{% macro first_day(days=0) -%}
{%- set day = rankwh.first_day_in_dbt() if invocation_id is defined else rankwh.variable('first_day') -%}
{{ rankwh.add_days('date ' ~ rankwh.literal(day), days) }}
{%- endmacro %}


{% macro last_day(days=0) -%}
{%- if invocation_id is defined and not rankwh.variable('last_day') -%}
{{ rankwh.days_from_now(1 + days) }}
{%- else -%}
{{ rankwh.add_days('date ' ~ rankwh.literal(rankwh.variable('last_day', '2200-01-01')), days) }}
{%- endif -%}
{%- endmacro %}


{# The latest day for which no more events can arrive. #}
{% macro last_final_day() -%}
{%- if rankwh.variable('last_final_day', none) -%}
date {{ rankwh.literal(rankwh.variable('last_final_day')) }}
{%- else -%}
{%- set wait = rankwh.hours(rankwh.setting('attribution_hours') + rankwh.setting('lateness_hours')) -%}
{%- set started_at = run_started_at if invocation_id is defined else rankwh.variable('started_at') -%}
{%- set now = rankwh.timestamp(rankwh.literal(started_at.strftime('%Y-%m-%d %H:%M:%S'))) -%}
{{ rankwh.add_days(rankwh.local_day(now ~ ' - ' ~ wait), -1) }}
{%- endif -%}
{%- endmacro %}


{# Whether the day `dt` is final, given the relation of daily_health. #}
{% macro is_final(health) -%}
dt <= {{ rankwh.last_final_day() }} and dt not in (select dt from {{ health }} where status in ('open', 'refused'))
{%- endmacro %}


{% macro is_built(day) -%}
{{ day }} between {{ rankwh.first_day() }} and {{ rankwh.last_day() }}
{%- endmacro %}


{# A staged row of the days being built; or of those from `first` to `last`; and of so many hours `before`
   and `after` them. In UTC the test is on the time, which lets a scan skip the rest, as a test on the
   time's day does not. Elsewhere the hours round up to whole days. #}
{% macro is_logged(first=none, last=none, before=0, after=0) -%}
{%- set first, last = first or rankwh.first_day(), last or rankwh.last_day() -%}
{%- if rankwh.setting('timezone') == 'UTC' -%}
ts >= {{ rankwh.timestamp(first) }}{{ ' - ' ~ rankwh.hours(before) if before }}
{{- ' ' }}and ts < {{ rankwh.timestamp(rankwh.add_days(last, 1)) }}{{ ' + ' ~ rankwh.hours(after) if after }}
{%- else -%}
day between {{ rankwh.add_days(first, -rankwh.whole_days(before)) }} and {{ rankwh.add_days(last, rankwh.whole_days(after)) }}
{%- endif -%}
{%- endmacro %}


{# A row of the days whose rows can change the days being built. Earlier impressions compete for their
   events; later events credit their requests, and later impressions compete for those. #}
{% macro is_nearby() -%}
{%- set reach = rankwh.reach() -%}
{{ rankwh.is_logged(rankwh.first_day(-reach.before), rankwh.last_day(reach.after)) }}
{%- endmacro %}


{# How many days before and after that is. A list can run past midnight, so we read one more day back to
   see where it began. Two more hours at the end cover our own lists that run late, and clocks that differ. #}
{% macro reach() %}
{% set hours = rankwh.setting('attribution_hours') %}
{{ return({'before': (hours / 24) | round(0, 'ceil') | int + 1, 'after': rankwh.whole_days(hours + 2)}) }}
{% endmacro %}


{# How many days cover so many hours. Outside UTC, one of them may have 23. #}
{% macro whole_days(hours) %}
{% set short_day = 1 if hours and rankwh.setting('timezone') != 'UTC' else 0 %}
{{ return(((hours + short_day) / 24) | round(0, 'ceil') | int) }}
{% endmacro %}


{# An impression of a request being built. The second test lets a scan skip what cannot be one. #}
{% macro is_built_row() -%}
{{ rankwh.is_built('dt') }} and {{ rankwh.is_logged(after=1) }}
{%- endmacro %}


{# An event that can credit such an impression by its request id, as clocks may differ by an hour. #}
{% macro may_credit() -%}
{{ rankwh.is_logged(before=1, after=rankwh.setting('attribution_hours') + 1) }}
{%- endmacro %}


{# An impression that such an event may credit instead, so the two compete. It may come an hour after the event. #}
{% macro may_compete() -%}
{{ rankwh.is_logged(first=rankwh.first_day(-rankwh.reach().before), after=rankwh.setting('attribution_hours') + 2) }}
{%- endmacro %}


{% macro attribution_window() -%}
{{ rankwh.hours(rankwh.setting('attribution_hours')) }}
{%- endmacro %}


{# Within an hour of a midnight. The runner names the midnights, so that a scan can skip the rest. #}
{% macro is_near_midnight() -%}
{%- set hour = rankwh.hours(1) -%}
{%- if rankwh.variable('midnights', none) -%}
(
    {%- for midnight in rankwh.variable('midnights') %}
    {%- set midnight = rankwh.timestamp(rankwh.literal(midnight)) %}
    {{ 'or ' if not loop.first }}ts between {{ midnight }} - {{ hour }} and {{ midnight }} + {{ hour }}
    {%- endfor %}
)
{%- else -%}
{{ rankwh.local_day('ts - ' ~ hour) }} < {{ rankwh.local_day('ts + ' ~ hour) }}
{%- endif -%}
{%- endmacro %}


{# How many earlier days decide which items are the long tail. #}
{% macro history_days() %}
{{ return(7) }}
{% endmacro %}


{# Each day being built that a relation has, beside itself and each day of its history.
   Joining on these is ten times as fast as joining on a range. #}
{% macro weeks_before(relation) %}
select dt, {{ rankwh.spell('days_before', ['dt', 'days_ago']) }} as earlier_dt
from (select distinct dt from {{ relation }} where {{ rankwh.is_built('dt') }}) as built
cross join (select 0 as days_ago{% for days in range(1, rankwh.history_days() + 1) %} union all select {{ days }}{% endfor %}) as week
{% endmacro %}
