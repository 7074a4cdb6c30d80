{# Which days a dbt command builds. The runner names its days itself. #}

{# The date so many days after today's in UTC. #}
{% macro days_from_now(days) -%}
{{ rankwh.add_days('date ' ~ rankwh.literal(run_started_at.strftime('%Y-%m-%d')), days) }}
{%- endmacro %}


{# It is read into the SQL as a constant, since a subquery would keep most warehouses from skipping partitions.
   Before the first run, as under `dbt compile`, all days are open. #}
{% macro first_day_in_dbt() %}
{% set days = ref('int_rankwh__logged_days') %}
{% set asked = rankwh.variable('first_day') %}
{% if not execute %}
    {{ return(asked or '1970-01-01') }}
{% elif 'first_day' not in rankwh.answers() %}
    {% set day = rankwh.choose_first_day(days, asked) if load_relation(days) else asked or '1970-01-01' %}
    {% do rankwh.answers().update({'first_day': day}) %}
{% endif %}
{{ return(rankwh.answers()['first_day']) }}
{% endmacro %}


{# A built day is never replaced by less of it. A plain run starts after such days, and any other run is refused. #}
{% macro choose_first_day(days, asked) %}
{% set is_lost = 'has_lost_rows' %}
{% if not flags.FULL_REFRESH %}
    {% set is_lost = is_lost ~ ' and dt <= ' ~ rankwh.last_day() ~ ' and dt >= '
        ~ ('date ' ~ rankwh.literal(asked) if asked else 'first_open') %}
{% endif %}
{% set sql %}
with days as (
    select *, min(case when is_open then dt end) over () as first_open from {{ days }}
),

losses as (
    select min(dt) as first_lost, max(dt) as last_lost from days where {{ is_lost }}
)

select
    {{ rankwh.text('min(case when last_lost is null or dt > last_lost then case when is_open then dt end end)') }} as first_day,
    {{ rankwh.text('min(first_lost)') }} as first_lost,
    {{ rankwh.text('min(last_lost)') }} as last_lost,
    {{ rankwh.text(rankwh.add_days('min(last_lost)', 1)) }} as first_whole,
    {{ rankwh.text('min(case when dt > ' ~ rankwh.days_from_now(30) ~ ' and dt > ' ~ rankwh.last_day() ~ ' then dt end)') }} as far_ahead
from days
cross join losses
{% endset %}
{% set found = [] %}
{% for day in run_query(sql).rows[0] %}
    {% do found.append((day | string)[:10] if day else none) %}
{% endfor %}
{% set first_day, first_lost, last_lost, first_whole, far_ahead = found %}
{% if far_ahead %}
    {% do exceptions.warn('rankwh: impressions dated ' ~ far_ahead ~ ' or later lie far in the future, and are left out. '
        ~ 'Mend the clock or the export that wrote these times.') %}
{% endif %}
{% if first_lost %}
    {% set loss = 'rankwh: the logs have lost rows of ' ~ (first_lost if first_lost == last_lost else 'days from ' ~ first_lost ~ ' to ' ~ last_lost) %}
    {% set later = "--vars '{first_day: " ~ first_whole ~ "}'" %}
    {% set force = 'If the logs are right as they are, list those days in the var forced_days.' %}
    {% if flags.FULL_REFRESH %}
        {{ exceptions.raise_compiler_error(loss ~ ', so a full refresh would lose what was built from them. To keep those days '
            ~ 'and rebuild the later ones, run: dbt build ' ~ later ~ '. To give them up, drop the table rankwh_built_days first.') }}
    {% elif asked %}
        {{ exceptions.raise_compiler_error(loss ~ ', so nothing was rebuilt. Restore the logs, or start later: ' ~ later ~ '. ' ~ force) }}
    {% endif %}
    {% do log(loss ~ ', so the days before ' ~ first_whole ~ ' stay as they are. ' ~ force, info=true) %}
{% endif %}
{{ return(asked or first_day or '2200-01-01') }}
{% endmacro %}
